"""matrix-nio's client, mended where it falls short of the spec."""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from typing import Any
from urllib.parse import urlencode
from uuid import uuid4

from aiohttp import ClientConnectionError, ClientPayloadError, ClientResponse
from nio import Api, AsyncClient, ErrorResponse, MatrixRoom, responses

from ..changes import Changes
from .encryption import Devices, Encryption, Json, with_deprecated_fields
from .errors import checked

LONGEST_WAIT = 3600  # seconds, whatever the server asks
GATEWAY_ERRORS = 502, 503, 504
RETRY_SECONDS = 0.2


class Client(AsyncClient):  # type: ignore[misc]
    """`renew` replaces a refused access token. It is told whether the logout was soft."""

    olm: Encryption

    def __init__(self, renew: Callable[["Client", bool], Awaitable[None]], **options: Any) -> None:
        super().__init__(**options)
        self._renew = renew
        self._renewing = asyncio.Lock()
        self._not_before: dict[type, float] = {}  # for each kind of request
        self._room_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._closed = False
        self.changes = Changes()  # notified after each response

    async def send_message(
        self, room_id: str, content: Json, transaction: str | None = None
    ) -> None:
        """Raises if it is refused, or if its key could not be shared."""
        async with self._room_locks[room_id]:
            room = self.rooms.get(room_id)
            if room and room.encrypted:
                await self._share_room_key(room)
            checked(await self.room_send(room_id, "m.room.message", content, transaction, True))

    async def close(self) -> None:
        self._closed = True
        await super().close()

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
        """The account's keys, with the cross-signing ones, which nio's own query drops."""
        query: Json = {"device_keys": {self.user_id: []}}
        return checked(await self.request("keys/query", query, self.access_token))

    async def join_via(self, room: str, servers: list[str]) -> None:
        """nio's `join` names no servers. Those before Matrix 1.12 know `via` as `server_name`."""
        method, path = Api.join(self.access_token, room)
        query = urlencode({"via": servers, "server_name": servers}, doseq=True)
        checked(await self._send(responses.JoinResponse, method, f"{path}&{query}", "{}"))

    async def set_direct_rooms(self, rooms: dict[str, list[str]]) -> None:
        _, path = Api.direct_room_list(self.access_token, self.user_id)
        checked(await self._send(responses.DirectRoomsResponse, "PUT", path, json.dumps(rooms)))

    def load_store(self) -> None:
        if not self.store:
            super().load_store()
            self.olm = Encryption(self.user_id, self.device_id, self.store)

    async def create_matrix_response(
        self, response_class: type, transport_response: ClientResponse, **options: Any
    ) -> Any:
        """Some of nio's error classes cannot be built, such as that of `/keys/claim`."""
        if not transport_response.ok:
            return await super().create_matrix_response(ErrorResponse, transport_response)
        return await super().create_matrix_response(response_class, transport_response, **options)

    async def parse_body(self, response: ClientResponse) -> Json:
        body: Json = {}
        with suppress(ValueError, TypeError):  # a proxy's error page
            body |= json.loads(await response.read(), object_hook=with_deprecated_fields)
        if not response.ok:
            body = {"error": response.reason or "error", "errcode": ""} | body
            if (seconds := _retry_after(response)) is not None:
                body["retry_after_ms"] = round(1000 * seconds)
        elif response.url.path.endswith("/sync"):
            self.olm.note_key_counts(body)
        return body

    async def receive_response(self, response: Any) -> None:
        """After a soft logout nio forgets the token, and then refuses to make any request."""
        if not (isinstance(response, ErrorResponse) and response.soft_logout):
            await super().receive_response(response)
        self.changes.notify()

    async def _share_room_key(self, room: MatrixRoom) -> None:
        """After an error, nio's own keeps its lock for ever, or takes the key for shared."""
        room_id = room.room_id
        if not room.members_synced:
            checked(await self.joined_members(room_id))
        if self.users_for_key_query & room.users.keys():
            checked(await self.keys_query())
        while self.olm.should_share_group_session(room_id):
            if missing := self.get_missing_sessions(room_id):
                checked(await self.keys_claim(missing))
            batches = self.olm.room_key_batches(room)
            requests = (self._send_room_key(room_id, *batch) for batch in batches)
            for response in await asyncio.gather(*requests, return_exceptions=True):
                if isinstance(response, BaseException):
                    raise response
                checked(response)

    async def _send_room_key(self, room_id: str, devices: Devices, messages: Json) -> Any:
        request = Api.to_device(self.access_token, "m.room.encrypted", messages, uuid4())
        kind = responses.ShareGroupSessionResponse
        return await self._send(kind, *request, response_data=(room_id, devices))

    async def _send(self, kind: type, *arguments: Any, **options: Any) -> Any:
        """Each of nio's requests honours Retry-After, and outlives an expired token."""
        if (wait := self._not_before.get(kind, 0) - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        token = self.access_token
        send = partial(self._send_once, kind, *arguments, **options)
        may_repeat = kind is not responses.RoomCreateResponse  # that would make a second room
        response = await (_with_one_retry(send) if may_repeat else send())
        if isinstance(response, ErrorResponse) and response.status_code == "M_UNKNOWN_TOKEN":
            async with self._renewing:
                if self.access_token == token:  # or another request has renewed it
                    await self._renew(self, response.soft_logout)
            response = await send()
        if isinstance(response, ErrorResponse) and response.retry_after_ms:
            self._not_before[kind] = time.monotonic() + response.retry_after_ms / 1000
        return response

    async def _send_once(self, *arguments: Any, **options: Any) -> Any:
        if self._closed:  # nio would reopen it, and it would share its keys' store with the next
            raise ConnectionError("the connection was closed")
        return await super()._send(*arguments, **options)


async def _with_one_retry(send: Callable[[], Awaitable[Any]]) -> Any:
    """A single failure at a gateway is common, and not worth a fresh start."""
    with suppress(ClientConnectionError, ClientPayloadError):
        response = await send()
        failed = isinstance(response, ErrorResponse) and not response.retry_after_ms
        if not (failed and response.transport_response.status in GATEWAY_ERRORS):
            return response
    await asyncio.sleep(RETRY_SECONDS)
    return await send()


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
