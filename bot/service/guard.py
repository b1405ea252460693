"""Turns away a request that lacks the token or is too large, before it is parsed."""

import secrets
from ipaddress import ip_address

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 128 * 1024
OPEN_PATHS = "/health", "/openapi.json"


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app = app
        self.token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES:
                raise HTTPException(413, f"the body is over the limit of {MAX_BODY_BYTES} bytes")
            return message

        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        respond = refusal or self.app
        await respond(scope, receive_within_limit, send)

    def _refusal(self, request: Request) -> JSONResponse | None:
        if request.scope["path"] in OPEN_PATHS:
            return None
        if self.token:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            matches = secrets.compare_digest(given.encode(), self.token.encode())
            if scheme.lower() == "bearer" and matches:
                return None
            detail = "send the token in the header Authorization: Bearer TOKEN"
            return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        # A web page can point a name of its own at loopback, and so reach the service.
        host = request.headers.get("host", "")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if is_loopback(name):
            return None
        return JSONResponse({"detail": "without a token, the Host must be a loopback address"}, 403)
