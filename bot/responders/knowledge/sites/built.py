"""The pages of a built site, in a folder or in its copy."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote
from zipfile import ZipFile

from ..markup import HTML, RENDERERS
from .copy import pages_in, site_root
from .editions import current_pages
from .folder import page_text
from .page import PageFile, suffix_of, without_index

logger = logging.getLogger(__name__)

LANGUAGE = re.compile(r"""<html\b[^<>]{0,500}?\blang=["']?([a-zA-Z]+)""")
REDIRECT = re.compile(r"""http-equiv=["']?refresh""", re.IGNORECASE)


def is_built(paths: Sequence[str]) -> bool:
    """Sources may hold a few templates, and a site a few files of text."""
    built = sum(suffix_of(path) in HTML for path in paths)
    sources = sum(suffix_of(path) in RENDERERS for path in paths)
    return built >= sources if "index.html" in paths else built > 2 * sources


def html_pages(folder: Path, paths: Sequence[str], url: str | None) -> list[PageFile]:
    pages = (path for path in paths if suffix_of(path) in HTML)
    addresses = {path: url and site_root(url) + quote(without_index(path)) for path in pages}
    return _pages(addresses, lambda path: page_text(folder / path))


def copied_pages(copy: ZipFile, url: str) -> list[PageFile]:
    entries = pages_in(copy)
    addresses = {path: site_root(url) + quote(path) for path in sorted(entries)}
    return _pages(addresses, lambda path: copy.read(entries[path]).decode())


def _pages(
    addresses: Mapping[str, str | None], read: Callable[[str], str | None]
) -> list[PageFile]:
    """Leaves out other editions, and the pages whose language is not that of the home page."""
    current = current_pages(addresses)
    if others := len(addresses) - len(current):
        logger.info("Left out %d search pages, listings, translations and other versions", others)
    home = next((read(path) for path in current if path in ("", "index.html")), None)
    language = _language(home) if home and not REDIRECT.search(home) else None

    def text(path: str) -> str | None:
        page = read(path)
        is_translation = page and language and _language(page) not in (None, language)
        return None if is_translation else page

    return [PageFile(path, ".html", addresses[path], partial(text, path)) for path in current]


def _language(page: str) -> str | None:
    found = LANGUAGE.search(page, 0, 2000)
    return found[1].lower() if found else None
