"""Finds a homeserver that a domain delegates to."""

from contextlib import suppress
from http import HTTPStatus
from typing import Any
from urllib.parse import urljoin, urlsplit

from aiohttp import ClientSession, ClientTimeout

from rarm.chat.errors import RarmError
from rarm.chat.logs.matrix_events import at, text_at

TIMEOUT = ClientTimeout(total=20)


async def find_homeserver(url: str) -> str:
    """A homeserver at `url` is used as it is, since it may publish an address for outsiders."""
    async with ClientSession(timeout=TIMEOUT) as session:
        # A login would not survive a redirect.
        versions = await _get(session, f"{url}/_matrix/client/versions", redirects=False)
        if at(versions, "versions"):
            return url
        well_known = await _get(session, urljoin(url, "/.well-known/matrix/client"), redirects=True)
    return delegated(url, well_known)


def delegated(url: str, well_known: Any) -> str:
    base_url = text_at(well_known, "m.homeserver", "base_url") or url
    if not base_url.startswith(("https://", f"{urlsplit(url).scheme}://")):
        raise RarmError(f"{url} delegates to {base_url!r}, which is not https: set homeserver")
    return base_url.rstrip("/")


async def _get(session: ClientSession, url: str, redirects: bool) -> Any:
    """None if no JSON is there. Raises if the server cannot say now."""
    async with session.get(url, allow_redirects=redirects) as response:
        status = response.status
        if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.TOO_MANY_REQUESTS:
            raise ConnectionError(f"{response.reason} ({status})")
        with suppress(ValueError):
            return await response.json(content_type=None) if response.ok else None
    return None
