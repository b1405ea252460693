"""Copies a site from its address, by its sitemap or else by its links."""

import asyncio
import json
import logging
import mimetypes
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from html import unescape
from http import HTTPStatus
from itertools import islice
from secrets import token_hex
from zipfile import ZipFile

from protego import Protego
from yarl import URL

from rarm.chat.errors import RarmError
from rarm.chat.files import replacing
from rarm.chat.progress import Progress

from ..markup.content import parse_html
from ..markup.parts import MAX_HTML_BYTES
from .copy import add_page, copy_age, copy_path, pages_in, site_root
from .editions import current_pages
from .fetching import AGENT, Fetcher, Unreachable, fetcher, joined, same_origin
from .page import without_index

logger = logging.getLogger(__name__)

MAX_PAGES = 2000
MAX_KNOWN = 100_000  # addresses, of which most may be translations
MAX_SITE_BYTES = 300_000_000
MAX_SECONDS = 1800
MAX_SITEMAPS = 20
MAX_FAILURES = 4  # in a row
LOCATION = re.compile(r"<loc>\s*+(?:<!\[CDATA\[)?([^<\]]{1,2000})")
REFRESH = re.compile(r"url=['\"]?([^'\"]+)", re.IGNORECASE)


async def copy_site(address: str) -> None:
    """If it raises RarmError, the copy that there was stays as it is."""
    path = copy_path(address)
    has_copy = await asyncio.to_thread(copy_age, address) is not None
    own = path.with_suffix(f".{token_hex(4)}")  # so that it waits for no other process
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with replacing(own) as partial, ExitStack() as stack:
            old = stack.enter_context(ZipFile(path)) if has_copy else None
            new = stack.enter_context(ZipFile(partial, "w"))
            async with fetcher() as client:
                await Crawl(address, client, old, new).run()
        own.replace(path)
    except OSError as error:
        raise RarmError(
            f"docs: cannot keep a copy of the site in {path.parent} ({error.strerror}): "
            "set XDG_CACHE_HOME to a writable folder"
        ) from None
    except RarmError as error:
        raise RarmError(f"docs: {error}") from None


class Crawl:
    """Pages go by their paths below the site's root.

    The comment on a page's entry holds the headers that ask for it again only if it has changed.
    """

    def __init__(self, address: str, client: Fetcher, old: ZipFile | None, new: ZipFile) -> None:
        self._root = URL(site_root(address))
        self._start = URL(address).name if address.endswith((".html", ".htm")) else ""
        self._client = client
        self._old = pages_in(old) if old else {}
        self._old_copy = old
        self._new = new
        self._robots = Protego.parse("")
        # These three go by the path without index.html, so that a page is fetched only once.
        self._known = {without_index(self._start): self._start}
        self._tried: set[str] = set()
        self._kept: set[str] = set()
        self._refused: list[URL] = []
        self._bytes = 0
        self._failures = 0

    async def run(self) -> None:
        finished = False
        with suppress(TimeoutError):
            async with asyncio.timeout(MAX_SECONDS):
                await self._read_robots()
                listed = await self._read_sitemaps()
                await asyncio.to_thread(self._add, listed)
                finished = await self._read_pages(follow_links=len(self._known) == 1)
        if not finished:
            logger.warning(
                f"Read only a part of {self._root}, as a site may take {MAX_PAGES} pages, "
                f"{MAX_SITE_BYTES // 1_000_000} MB and {MAX_SECONDS // 60:.0f} minutes. "
                "Give the address of a part of it, or its built folder"
            )
            for path in self._old:
                if self._is_new(path) and len(self._kept) < MAX_PAGES:
                    self._keep_old(path)
        if not self._kept:
            raise RarmError(f"found no page at {self._root}: correct the address")
        if self._refused:
            logger.warning(
                f"Left out {len(self._refused)} of the pages, such as {self._refused[0]}, "
                "which need a login or redirect elsewhere"
            )

    async def _read_robots(self) -> None:
        url = self._root.with_path("/robots.txt")
        response = await self._client.get(url, lambda target: same_origin(target, url))
        if response.status == HTTPStatus.OK:
            self._robots = Protego.parse(response.text or "")
        self._client.pause = max(self._client.pause, self._robots.crawl_delay(AGENT) or 0)
        if not self._allowed(self._url(self._start)):
            raise RarmError(f"{url} forbids reading the site: allow {AGENT}, or give a folder")

    async def _read_sitemaps(self) -> list[URL]:
        named = _resolved(self._root, self._robots.sitemaps)
        sitemaps = list(dict.fromkeys([*filter(self._allowed, named), self._root / "sitemap.xml"]))
        pages: list[URL] = []
        for _ in range(MAX_SITEMAPS):
            if not sitemaps:
                break
            url = sitemaps.pop(0)
            if self._allowed(url):
                text = (await self._client.get(url, self._allowed)).text or ""
                listed = _resolved(url, map(unescape, LOCATION.findall(text)))
                found = sitemaps if "<sitemapindex" in text else pages
                found += await asyncio.to_thread(list, islice(listed, MAX_KNOWN - len(found)))
        return pages

    async def _read_pages(self, *, follow_links: bool) -> bool:
        """Reads the pages nearest to the start first. Returns False if it stops at a limit."""
        progress = Progress(f"Copying {self._root}")
        while waiting := await asyncio.to_thread(self._waiting):
            for number, path in enumerate(waiting):
                if len(self._tried) >= MAX_PAGES or self._bytes >= MAX_SITE_BYTES:
                    return False
                progress.note(len(self._tried), len(self._tried) + len(waiting) - number)
                page = await self._read_page(path) if self._is_new(path) else None
                if page and follow_links:
                    await asyncio.to_thread(self._add, _links(*page))
        return True

    async def _read_page(self, path: str) -> tuple[URL, str] | None:
        """Keeps the page, and returns its address after redirects, and its text."""
        url = self._url(path)
        conditions = json.loads(self._old[path].comment or "{}") if path in self._old else None
        try:
            response = await self._client.get(url, self._allowed, conditions)
        except Unreachable as error:
            self._failures += 1
            if self._failures >= MAX_FAILURES:
                raise
            if self._failures == 1:  # the first failure in a row gets a second try
                return await self._read_page(path)
            if path == self._start:
                raise
            logger.warning("Could not read a page of the docs: %s", error)
            return self._keep_old(path)
        self._failures = 0
        if response.status == HTTPStatus.NOT_MODIFIED:
            return self._keep_old(path)
        self._tried.add(without_index(path))
        if path == self._start and response.leads_to:
            raise RarmError(
                f"{url} leads to {response.leads_to}: give that address, if it is right"
            )
        if response.leads_to or response.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            self._refused.append(url)
        if response.status != HTTPStatus.OK or not response.is_html:
            return None
        if response.text is None:
            logger.warning("Left out %s: a page can have at most %d bytes", url, MAX_HTML_BYTES)
            return None
        comment = json.dumps(response.conditions).encode()
        self._keep(self._path(response.url), response.text, comment)
        return response.url, response.text

    def _keep_old(self, path: str) -> tuple[URL, str] | None:
        self._tried.add(without_index(path))
        if path not in self._old:
            path += "/"  # where it would have been redirected
        if not self._old_copy or path not in self._old:
            return None
        text = self._old_copy.read(self._old[path]).decode()
        self._keep(path, text, self._old[path].comment)
        return self._url(path), text

    def _keep(self, path: str, text: str, comment: bytes) -> None:
        page = without_index(path)
        if page not in self._kept:
            self._kept.add(page)
            self._tried.add(page)
            self._bytes += len(text)
            add_page(self._new, path, text, comment)

    def _add(self, urls: Iterable[URL]) -> None:
        for url in urls:
            kind, _ = mimetypes.guess_type(url.path)
            may_be_page = not kind or "html" in kind or url.suffix[1:].isdigit()
            if may_be_page and len(self._known) < MAX_KNOWN and self._allowed(url):
                path = self._path(url)
                self._known.setdefault(without_index(path), path)

    def _allowed(self, url: URL) -> bool:
        if not same_origin(url, self._root) or url.query_string or len(url.path) > 1000:
            return False
        climbs = re.search(r"(?:^|/)\.\.(?:[/;]|$)|\\", url.path)
        inside = url.path.startswith(self._root.path) and not climbs
        return inside and bool(self._robots.can_fetch(str(url), AGENT))

    def _waiting(self) -> list[str]:
        return list(filter(self._is_new, current_pages(self._known.values())))

    def _is_new(self, path: str) -> bool:
        return without_index(path) not in self._tried

    def _path(self, url: URL) -> str:
        return url.path.removeprefix(self._root.path)

    def _url(self, path: str) -> URL:
        return self._root.with_path(self._root.path + path)


def _links(url: URL, text: str) -> Iterator[URL]:
    try:
        page = parse_html(text)
    except RecursionError:
        return
    base = next(_resolved(url, page.xpath("//base/@href")), url)
    redirects = REFRESH.findall(" ".join(page.xpath("//meta[@http-equiv]/@content")))
    hrefs = (href.partition("#")[0] for href in [*redirects, *page.xpath("//a/@href")])
    yield from _resolved(base, dict.fromkeys(hrefs))


def _resolved(base: URL, hrefs: Iterable[str]) -> Iterator[URL]:
    return filter(None, (joined(base, href) for href in hrefs))
