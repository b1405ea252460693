"""Fetches from one site, gently, and from nowhere else."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus

from aiohttp import ClientError, ClientResponse, ClientSession, ClientTimeout, DummyCookieJar
from yarl import URL

from rarm.chat.errors import RarmError
from rarm.chat.text import decode

from ..markup.parts import MAX_HTML_BYTES

AGENT = "rarm-bot"
PAUSE_SECONDS = 0.2
TIMEOUT_SECONDS = 30
MAX_REDIRECTS = 5
REDIRECTS = 301, 302, 303, 307, 308
VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class Unreachable(RarmError):
    """The site cannot answer now, and may later."""


@dataclass(frozen=True)
class Response:
    url: URL  # after redirects
    status: int
    is_html: bool
    text: str | None  # None if it is too long, or no text
    conditions: dict[str, str]  # headers that ask for it again only if it has changed
    leads_to: URL | None  # a redirect that was not followed


@dataclass
class Fetcher:
    session: ClientSession
    pause: float

    async def get(
        self, url: URL, allowed: Callable[[URL], bool], conditions: Mapping[str, str] | None = None
    ) -> Response:
        """Follows only the redirects that `allowed` accepts."""
        response = await self._once(url, conditions)
        for _ in range(MAX_REDIRECTS):
            if not response.leads_to or not allowed(response.leads_to):
                break
            response = await self._once(response.leads_to, None)
        return response

    async def _once(self, url: URL, conditions: Mapping[str, str] | None) -> Response:
        await asyncio.sleep(self.pause)
        try:
            async with self.session.get(url, headers=conditions, allow_redirects=False) as reply:
                if reply.status >= 500 or reply.status == HTTPStatus.TOO_MANY_REQUESTS:
                    self._slow_down(reply)
                    raise Unreachable(f"{url} answered with status {reply.status}")
                location = reply.headers.get("Location") if reply.status in REDIRECTS else None
                target = joined(url, location) if location else None
                is_html = "html" in reply.content_type
                text = await _text(reply)
                return Response(url, reply.status, is_html, text, _conditions(reply), target)
        except (ClientError, TimeoutError) as error:
            raise Unreachable(f"{url} did not answer ({type(error).__name__})") from None

    def _slow_down(self, reply: ClientResponse) -> None:
        if reply.status == HTTPStatus.TOO_MANY_REQUESTS or "Retry-After" in reply.headers:
            self.pause = max(self.pause, min(4 * self.pause, TIMEOUT_SECONDS))


@asynccontextmanager
async def fetcher() -> AsyncIterator[Fetcher]:
    async with ClientSession(
        headers={"User-Agent": AGENT, "Accept-Encoding": "gzip"},
        timeout=ClientTimeout(TIMEOUT_SECONDS),
        cookie_jar=DummyCookieJar(),
    ) as session:
        yield Fetcher(session, PAUSE_SECONDS)


def joined(page: URL, href: str) -> URL | None:
    try:
        return page.join(URL(href.strip())).with_fragment(None)
    except ValueError:
        return None


def same_origin(one: URL, other: URL) -> bool:
    parts = [(url.scheme, url.host, url.port, url.user, url.password) for url in (one, other)]
    return parts[0] == parts[1]


def _conditions(reply: ClientResponse) -> dict[str, str]:
    return {ask: reply.headers[name] for name, ask in VALIDATORS.items() if name in reply.headers}


async def _text(reply: ClientResponse) -> str | None:
    """The limit holds after decompression."""
    if not reply.content_type.startswith("text/") and not reply.content_type.endswith("xml"):
        return None
    data = bytearray()
    async for chunk in reply.content.iter_chunked(1 << 16):
        data += chunk
        if len(data) > MAX_HTML_BYTES:
            return None
    with suppress(LookupError, ValueError):
        return data.decode(reply.charset or "utf-8-sig")
    return decode(bytes(data))
