"""The pages of a folder of sources, with what they include."""

import logging
import posixpath
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from ..markup import RENDERERS
from ..markup.front_matter import is_draft, split_front_matter
from .folder import page_text
from .includes import Includes
from .page import PageFile, suffix_of
from .routes import Routes

logger = logging.getLogger(__name__)

LINK = re.compile(r"(?:(?<=\]\()|(?<=\]: ))([\w./%-]{1,200}\.mdx?)(?=[#)\s])")
TEMPLATE = re.compile(r"(?:^|/)(?:overrides|layouts|templates|themes?|_static)/.*\.html$")
GENERATED = re.compile(
    r"^ *+(?:\.\. +auto\w+::|(?:`{3,}+|:{3,}+)\{auto\w+\}|::: +\w++\.\w)", re.MULTILINE
)


def source_pages(folder: Path, paths: Sequence[str], url: str | None) -> list[PageFile]:
    suffixes = (suffix_of(path) for path in paths if not TEMPLATE.search(path))
    if unread := [suffix for suffix in suffixes if suffix not in RENDERERS]:
        kinds = ", ".join(sorted(set(unread)))
        _advise(
            f"Left out {len(unread)} of the files in {folder}, "
            f"of kinds that cannot be read ({kinds})"
        )
    texts = _published(folder, [path for path in paths if suffix_of(path) in RENDERERS])
    if generated := sum(len(GENERATED.findall(text)) for text in texts.values()):
        _advise(f"Left out {generated} of the sections in {folder}, which are generated from code")
    addresses: dict[str, str | None] = dict.fromkeys(texts)
    if url:
        routes = Routes(folder, texts, url)
        addresses = {path: routes.address(path, _settings(texts[path])) for path in texts}
        if unknown := sum(address is None for address in addresses.values()):
            _advise(
                f"No links for {unknown} of the pages in {folder}, "
                "as their addresses cannot be known"
            )
    return [
        PageFile(path, suffix_of(path), addresses[path], partial(_linked, path, text, addresses))
        for path, text in texts.items()
    ]


def _published(folder: Path, paths: Sequence[str]) -> dict[str, str]:
    """The text of each page that is neither a draft nor a part of another page."""
    texts = {}
    missed = 0
    included: set[Path] = set()
    for path in paths:
        text = page_text(folder / path)
        if text is None:
            continue
        includes = Includes(folder)
        try:
            text = includes.expanded(text, [(folder / path).resolve()])
        except (OverflowError, RecursionError):
            logger.warning("Left out %s: it includes too much", folder / path)
            continue
        included |= includes.files
        missed += includes.missed
        if not is_draft(_settings(text)):
            texts[path] = text
    if missed:
        _advise(
            f"Left out {missed} of the includes in {folder}, "
            "which lead outside it or take part of a file"
        )
    return {path: text for path, text in texts.items() if (folder / path).resolve() not in included}


def _advise(problem: str) -> None:
    logger.warning("%s. Point docs at the built site, which would give them", problem)


def _settings(text: str) -> dict[str, str]:
    return split_front_matter(text)[0]


def _linked(path: str, text: str, addresses: Mapping[str, str | None]) -> str:
    """Replaces each link to another source with the address where that is published."""

    def address(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(link[1])))
        return addresses.get(target) or link[1]

    return LINK.sub(address, text)
