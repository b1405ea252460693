"""matrix-nio's client, mended where it falls short of the spec. Every workaround is here."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from aiohttp import ClientResponse
from nio import AsyncClient, ErrorResponse, MegolmEvent
from nio.crypto import Olm

Json = dict[str, Any]
KEY_TYPE = "signed_curve25519"
LONGEST_WAIT = 3600  # seconds, whatever the server asks


class Client(AsyncClient):  # type: ignore[misc]
    """`renew` replaces a refused access token. It is told whether the logout was soft."""

    olm: "Encryption"

    def __init__(self, renew: Callable[["Client", bool], Awaitable[None]], **options: Any) -> None:
        super().__init__(**options)
        self._renew = renew
        self._renewing = asyncio.Lock()
        self._not_before: dict[type, float] = {}  # for each kind of request

    async def request(self, path: str, body: Json | None = None, token: str | None = None) -> Any:
        """For endpoints that nio lacks. Gives the JSON or an ErrorResponse, and renews nothing."""
        headers = {"Content-Type": "application/json"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        method = "GET" if body is None else "POST"
        data = None if body is None else json.dumps(body)
        response = await self.send(method, f"/_matrix/client/v3/{path}", data, headers)
        if response.ok:
            return await self.parse_body(response)
        return await self.create_matrix_response(ErrorResponse, response)

    async def own_keys(self) -> Any:
        """With the cross-signing keys, which nio's own query drops."""
        query: Json = {"device_keys": {self.user_id: []}}
        return await self.request("keys/query", query, self.access_token)

    def load_store(self) -> None:
        if not self.store:
            super().load_store()
            self.olm = Encryption(self.user_id, self.device_id, self.store)

    async def parse_body(self, response: ClientResponse) -> Json:
        body: Json = {}
        with suppress(ValueError, TypeError):  # a proxy's error page
            body |= json.loads(await response.read(), object_hook=_with_deprecated_fields)
        if not response.ok:
            body = {"error": response.reason or "error", "errcode": ""} | body
            if (seconds := _retry_after(response)) is not None:
                body["retry_after_ms"] = round(1000 * seconds)
        elif response.url.path.endswith("/sync"):
            self.olm.note_stock(body)
        return body

    async def receive_response(self, response: Any) -> None:
        """After a soft logout nio forgets the token, and then refuses to make any request."""
        if not (isinstance(response, ErrorResponse) and response.soft_logout):
            await super().receive_response(response)

    async def _send(self, kind: type, *arguments: Any, **options: Any) -> Any:
        if (wait := self._not_before.get(kind, 0) - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        token = self.access_token
        response = await super()._send(kind, *arguments, **options)
        if isinstance(response, ErrorResponse) and response.status_code == "M_UNKNOWN_TOKEN":
            async with self._renewing:
                if self.access_token == token:  # or another request has renewed it
                    await self._renew(self, response.soft_logout)
            response = await super()._send(kind, *arguments, **options)
        if isinstance(response, ErrorResponse) and response.retry_after_ms:
            self._not_before[kind] = time.monotonic() + response.retry_after_ms / 1000
        return response


class Encryption(Olm):  # type: ignore[misc]
    _lacks_fallback_key = False

    def note_stock(self, sync: Json) -> None:
        """A missing count means zero. A missing list means a server without fallback keys."""
        self.uploaded_key_count = sync.get("device_one_time_keys_count", {}).get(KEY_TYPE, 0)
        unused = sync.get("device_unused_fallback_key_types")
        self._lacks_fallback_key = unused is not None and KEY_TYPE not in unused

    @property
    def should_upload_keys(self) -> bool:
        return self._lacks_fallback_key or super().should_upload_keys

    def share_keys(self) -> Json:
        fallback = {"fallback_keys": self._fallback_keys()} if self._lacks_fallback_key else {}
        return fallback | (super().share_keys() if super().should_upload_keys else {})

    def decrypt_megolm_event(self, event: MegolmEvent, room_id: str | None = None) -> Any:
        """nio finds a session by the event's `sender_key`, but its id is enough."""
        by_sender = self.inbound_group_store[room_id or event.room_id]
        holders = [key for key, sessions in by_sender.items() if event.session_id in sessions]
        if holders and event.sender_key not in holders:
            event.sender_key = holders[0]
        if device := self.device_store.device_from_sender_key(event.sender, event.sender_key):
            event.device_id = device.id
        return super().decrypt_megolm_event(event, room_id)

    def _fallback_keys(self) -> Json:
        """The account keeps the previous key too, for messages that are still on their way."""
        account = self.account._account
        if not account.fallback_key:  # it lists only one that is not yet published
            account.generate_fallback_key()
            self.save_account()
        [(key_id, public)] = account.fallback_key.items()
        key = {"key": public.to_base64(), "fallback": True}
        signatures = {self.user_id: {f"ed25519:{self.device_id}": self.sign_json(key)}}
        return {f"{KEY_TYPE}:{key_id}": key | {"signatures": signatures}}


def _with_deprecated_fields(content: Json) -> Json:
    """nio discards a Megolm event that lacks them."""
    if content.get("algorithm") == "m.megolm.v1.aes-sha2" and "ciphertext" in content:
        return {"sender_key": "unknown", "device_id": "unknown"} | content
    return content


def _retry_after(response: ClientResponse) -> float | None:
    """The header holds seconds or a date. A date is read by the server's clock."""
    value = response.headers.get("Retry-After", "").strip()
    if value.isdecimal():
        return min(float(value), LONGEST_WAIT)
    if then := _timestamp(value):
        now = _timestamp(response.headers.get("Date", "")) or time.time()
        return min(max(then - now, 0), LONGEST_WAIT)
    return None


def _timestamp(date: str) -> float | None:
    with suppress(ValueError, OverflowError):
        if parts := parsedate_tz(date):
            return mktime_tz(parts)
    return None
