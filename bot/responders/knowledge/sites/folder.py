"""Which files of a docs folder may be read. Whatever they hold can be quoted in a channel."""

import logging
import os
import re
import zlib
from collections.abc import Iterator
from gzip import BadGzipFile
from pathlib import Path

from rarm.chat.errors import RarmError
from rarm.chat.logs.files import open_text, repaired

from ..markup import HTML, RENDERERS
from ..markup.parts import MAX_HTML_BYTES, MAX_PAGE_BYTES

logger = logging.getLogger(__name__)

NO_DOCS = re.compile(
    r"\..*|node_modules|site-packages|_(build|drafts|includes|layouts|sources|templates)"
    r"|(requirements.*|CMakeLists|robots)\.txt"
)
UNREAD = {
    ".adoc", ".asciidoc", ".doc", ".docx", ".epub", ".ipynb", ".mediawiki", ".odt", ".org",
    ".pdf", ".pod", ".qmd", ".rmd", ".rtf", ".tex", ".texi", ".textile", ".wiki",
}  # fmt: skip
# Kubernetes keeps a volume's files under a name that starts with two dots, and links to them.
HIDDEN = re.compile(r"\.(?!\.)")


def page_files(folder: Path) -> Iterator[Path]:
    """A link counts only if it stays inside the folder, and leads to nothing hidden."""
    return _pages_in(folder, folder.resolve(), entered=set())


def page_text(path: Path) -> str | None:
    """Returns None for a page that is left out."""
    most = MAX_HTML_BYTES if path.suffix.lower() in HTML else MAX_PAGE_BYTES
    try:
        size = path.stat().st_size
        with open_text(path) as file:
            text = repaired(file.read(most + 1))
    except (BadGzipFile, EOFError, zlib.error):
        logger.warning("Left out %s: it is a damaged gzip file", path)
        return None
    except OSError as error:
        raise RarmError(f"docs: cannot read {path}: {error.strerror}") from None
    if size > most or len(text) > most:
        logger.warning("Left out %s: a page can have at most %d bytes", path, most)
        return None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _pages_in(folder: Path, root: Path, entered: set[Path]) -> Iterator[Path]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        logger.warning("Left out %s: %s", folder, error.strerror)
        return
    for path in paths:
        if NO_DOCS.fullmatch(path.name):
            continue
        target = Path(os.path.realpath(path))  # Path.resolve raises at a loop
        if path.is_dir():
            if not may_read(target, root):
                logger.warning(
                    "Left out %s: it links to a folder outside the docs, or hidden", path
                )
            elif target not in entered and not (path.is_symlink() and _is_listed(target, root)):
                entered.add(target)
                yield from _pages_in(path, root, entered)
        elif _is_page(path):
            if may_read(target, root) and _is_page(target):
                yield path
            else:
                logger.warning("Left out %s: it links to a file that is no page of the docs", path)


def _is_page(path: Path) -> bool:
    return path.suffix.lower() in {*RENDERERS, *HTML, *UNREAD} and path.is_file()


def may_read(target: Path, root: Path) -> bool:
    if not target.is_relative_to(root):
        return False
    return not any(map(HIDDEN.match, target.relative_to(root).parts))


def _is_listed(target: Path, root: Path) -> bool:
    """Whether a folder is read under its own name anyway."""
    return not any(map(NO_DOCS.fullmatch, target.relative_to(root).parts))
