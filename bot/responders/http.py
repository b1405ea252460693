"""Posts JSON for a responder."""

import asyncio
import json
from collections.abc import Iterable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import monotonic, time
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from aiohttp import ClientError, ClientSession, ClientTimeout

from rarm.chat.errors import RarmError

from ..config import ResponderConfig

MAX_RESPONSE_BYTES = 1 << 20
MAX_REASON_CHARACTERS = 300
SHORTEST_SECRET = 8  # to hide anything shorter would garble the server's words
HINTS = {401: "check token_env", 403: "check token_env", 404: "check url and model"}


class Refused(RarmError):
    def __init__(self, status: int, reason: str, retry_seconds: float | None) -> None:
        message = f"the server answered with status {status}"
        if reason:
            message += f' ("{reason}")'
        if status in HINTS or not reason:
            message += ": " + HINTS.get(status, "see the server's log")
        super().__init__(message)
        self.reason = reason
        self.retry_seconds = retry_seconds


class Endpoint:
    """An address that takes JSON. Its errors leave out the URL and the token.

    One request at a time may stay open for `linger` seconds after its caller has given up.
    A response with an `error` in place of `answer_key` is a refusal, whatever its status.
    """

    def __init__(
        self, url: str, config: ResponderConfig, answer_key: str, linger: float = 0
    ) -> None:
        self._url = url
        self._answer_key = answer_key
        self._token = config.secret("token")
        self._seconds = config.timeout_seconds
        self._linger = linger
        self._lingering: asyncio.Task[Any] | None = None

    async def post(self, body: object, private: Iterable[str]) -> Any:
        """Waits once where the server asks for that. No error repeats the `private` texts."""
        deadline = monotonic() + self._seconds
        hidden = [text for text in [*private, *self._url_parts()] if len(text) >= SHORTEST_SECRET]
        if self._token:
            hidden.append(self._token)
        try:
            return await self._shielded(body, hidden)
        except Refused as refusal:
            wait = refusal.retry_seconds
            if wait is None or not monotonic() + wait < deadline:
                raise
        await asyncio.sleep(wait)
        return await self._shielded(body, hidden)

    async def _shielded(self, body: object, hidden: list[str]) -> Any:
        request = asyncio.create_task(self._request(body, hidden))
        request.add_done_callback(self._forget)
        try:
            await asyncio.wait([request])
        except asyncio.CancelledError:
            if self._lingering or request.done():
                request.cancel()
            else:
                self._lingering = request
                asyncio.get_running_loop().call_later(self._linger, request.cancel)
            raise
        return request.result()

    def _forget(self, request: asyncio.Task[Any]) -> None:
        if request is self._lingering:
            self._lingering = None
        if not request.cancelled():
            request.exception()  # or asyncio would log one that nobody waited for

    async def _request(self, body: object, hidden: list[str]) -> Any:
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        data = b""
        try:
            async with (
                ClientSession(timeout=ClientTimeout(), headers=headers) as session,
                session.post(self._url, json=body, allow_redirects=False) as response,
            ):
                async for chunk in response.content.iter_any():
                    data += chunk
                    if len(data) > MAX_RESPONSE_BYTES:
                        raise RarmError("the response is over a megabyte: check url")
            succeeded = response.status < 300
            content = json.loads(data) if succeeded and data.strip() else None
            if not succeeded or self._is_error(content):
                wait = _seconds(response.headers.get("Retry-After", ""))
                raise Refused(response.status, _for_the_log(_reason(data), hidden), wait)
            return content
        except ClientError as error:
            raise RarmError(
                f"no response ({type(error).__name__}): check url, and that the server runs"
            ) from None
        except ValueError:
            raise RarmError("the response is not JSON: check url") from None
        except RecursionError:
            raise RarmError("the response is nested too deeply: check url") from None

    def _is_error(self, content: object) -> bool:
        return isinstance(content, dict) and "error" in content and self._answer_key not in content

    def _url_parts(self) -> list[str]:
        url = urlsplit(self._url)
        values = [value for _, value in parse_qsl(url.query)]
        return [self._url, url.path, url.password or "", *values]


def _seconds(retry_after: str) -> float | None:
    """The header holds a number or a date."""
    with suppress(ValueError):
        return float(retry_after)
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(retry_after).timestamp() - time()
    return None


def _reason(data: bytes) -> str:
    try:
        return _message(json.loads(data))
    except ValueError:
        text = data.decode(errors="replace")
        return "" if text.lstrip().startswith("<") else text


def _message(error: object) -> str:
    match error:
        case str():
            return error
        case [inner, *_] | {"error": inner} | {"message": inner} | {"detail": inner}:
            return _message(inner)
        case {"msg": inner}:  # an item of FastAPI's detail
            return _message(inner)
    return ""


def _for_the_log(reason: str, hidden: list[str]) -> str:
    for text in sorted(hidden, key=len, reverse=True):
        reason = reason.replace(text, "…")
    line = " ".join(reason.split())[:MAX_REASON_CHARACTERS]
    return "".join(filter(str.isprintable, line))
