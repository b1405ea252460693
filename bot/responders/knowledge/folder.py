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

from .markup import MAX_PAGE_BYTES, READERS

logger = logging.getLogger(__name__)

NO_DOCS = re.compile(
    r"\..*|node_modules|_build|site-packages|(requirements.*|CMakeLists|robots)\.txt"
)


def page_files(folder: Path) -> Iterator[Path]:
    """A link counts only if it leads to another page of the folder."""
    root = folder.resolve()
    for path in sorted(folder.rglob("*")):  # it enters no linked folder
        target = Path(os.path.realpath(path))  # Path.resolve raises at a loop
        if path.is_dir():
            if not target.is_relative_to(root) and not _is_hidden(path, folder):
                logger.warning("Left out %s: it links to a folder outside the docs", path)
        elif _is_page(path, folder):
            if _is_page(target, root):
                yield path
            else:
                logger.warning("Left out %s: it links to a file that is no page of the docs", path)


def page_text(path: Path) -> str | None:
    """None for a page that is left out."""
    try:
        size = path.stat().st_size
        with open_text(path) as file:
            text = repaired(file.read(MAX_PAGE_BYTES + 1))
    except (BadGzipFile, EOFError, zlib.error):
        logger.warning("Left out %s: it is a damaged gzip file", path)
        return None
    except OSError as error:
        raise RarmError(f"docs: cannot read {path}: {error.strerror}") from None
    if size > MAX_PAGE_BYTES or len(text) > MAX_PAGE_BYTES:
        logger.warning("Left out %s: a page can have at most %d bytes", path, MAX_PAGE_BYTES)
        return None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _is_page(path: Path, folder: Path) -> bool:
    if not path.is_relative_to(folder) or _is_hidden(path, folder):
        return False
    return path.suffix.lower() in READERS and path.is_file()


def _is_hidden(path: Path, folder: Path) -> bool:
    return any(map(NO_DOCS.fullmatch, path.relative_to(folder).parts))
