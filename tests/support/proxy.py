"""Stands before a homeserver, to show a client what Synapse itself never sends."""

import json
from contextlib import asynccontextmanager

from aiohttp import ClientSession, web

from .servers import HOST, free_port


class Proxy:
    """`refuse(request)` may answer in the server's place. `rewrite` changes each JSON object."""

    def __init__(self):
        self.port = free_port()
        self.url = f"http://{HOST}:{self.port}"
        self.refuse, self.rewrite = lambda request: None, lambda found: found

    @asynccontextmanager
    async def before(self, server):
        async with ClientSession(server.url) as self._session:
            app = web.Application()
            app.router.add_route("*", "/{path:.*}", self._forward)
            runner = web.AppRunner(app, handler_cancellation=True, access_log=None)
            await runner.setup()
            await web.TCPSite(runner, HOST, self.port).start()
            try:
                yield self
            finally:
                await runner.cleanup()

    async def _forward(self, request):
        if (refusal := self.refuse(request)) is not None:
            return refusal
        headers = {k: v for k, v in request.headers.items() if k == "Authorization"}
        options = {"headers": headers, "data": await request.read()}
        async with self._session.request(request.method, request.rel_url, **options) as response:
            body = json.loads(await response.read(), object_hook=self.rewrite)
            return web.json_response(body, status=response.status)
