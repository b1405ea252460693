"""Stands before a homeserver, to fail requests, or show a client what Synapse never sends."""

import json
from contextlib import asynccontextmanager
from enum import Enum, auto
from random import Random

from aiohttp import ClientError, ClientSession, web

from .servers import HOST, free_port


class Fault(Enum):
    BAD_GATEWAY = auto()  # a 502, with a page that is no JSON
    DROPPED = auto()  # the connection ends before the server has the request
    UNANSWERED = auto()  # it ends after the server has acted on the request


def one_in(count, seed=0):
    """For `Proxy(fault=one_in(50))`, which fails one request in fifty, in any of the ways."""
    random = Random(seed)
    return lambda _: random.choice(list(Fault)) if random.randrange(count) == 0 else None


class Proxy:
    """`fault(request)` may give a Fault, and `refuse(request)` a response in the server's place.

    `rewrite` changes each JSON object. `failed` lists the path and the Fault of each failure.
    """

    def __init__(self, fault=lambda request: None):
        self.port = free_port()
        self.url = f"http://{HOST}:{self.port}"
        self.fault = fault
        self.refuse = lambda request: None
        self.rewrite = lambda found: found
        self.failed = []

    @asynccontextmanager
    async def before(self, server):
        async with ClientSession(server.url) as self._session:
            app = web.Application()
            app.router.add_route("*", "/{path:.*}", self._handle)
            runner = web.AppRunner(app, handler_cancellation=True, access_log=None)
            await runner.setup()
            await web.TCPSite(runner, HOST, self.port).start()
            try:
                yield self
            finally:
                await runner.cleanup()

    async def _handle(self, request):
        await request.read()
        if (refusal := self.refuse(request)) is not None:
            return refusal
        fault = self.fault(request)
        if not fault:
            return await self._forward(request)
        self.failed.append((request.path, fault))
        if fault is Fault.UNANSWERED:
            await self._forward(request)
        if fault is not Fault.BAD_GATEWAY:
            request.transport.abort()
        return _bad_gateway()

    async def _forward(self, request):
        headers = {k: v for k, v in request.headers.items() if k == "Authorization"}
        options = {"headers": headers, "data": await request.read()}
        try:
            async with self._session.request(request.method, request.rel_url, **options) as reply:
                body = await reply.read()
        except ClientError:  # the server is down
            return _bad_gateway()
        if reply.content_type == "application/json":
            body = json.dumps(json.loads(body, object_hook=self.rewrite))
        return web.Response(body=body, status=reply.status, content_type=reply.content_type)


def _bad_gateway():
    return web.Response(status=502, text="<h1>Bad Gateway</h1>", content_type="text/html")
