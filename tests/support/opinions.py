"""A scripted language model behind a real chat endpoint, and a tracker with doubts to order."""

import asyncio
import json
import socket
from contextlib import asynccontextmanager
from dataclasses import replace

import uvicorn
from aiohttp import ClientSession, web
from aiohttp.test_utils import TestServer

from .running import table


class ScriptedModel:
    """Its `reply` is a text, an HTTP status, or a function from the excerpt to either."""

    def __init__(self):
        self.url = None
        self.reply = "Yes."
        self.requests = []
        self.may_reply = asyncio.Event()
        self.may_reply.set()

    def tables(self, **keys):
        responder = table("[responders.big]", kind="openai", url=self.url, model="m", **keys)
        return table("[model]", second_opinion="big"), responder

    def shown(self):
        """The latest request's excerpt."""
        return json.JSONDecoder().raw_decode(self.requests[-1]["messages"][-1]["content"])[0]

    async def complete(self, request):
        self.requests.append(await request.json())
        reply = self.reply(self.shown()) if callable(self.reply) else self.reply
        await self.may_reply.wait()
        if isinstance(reply, int):
            return web.Response(status=reply)
        return web.json_response({"choices": [{"message": {"content": reply}}]})


@asynccontextmanager
async def scripted_model():
    model = ScriptedModel()
    app = web.Application()
    app.router.add_post("/chat/completions", model.complete)
    async with TestServer(app) as server:
        model.url = str(server.make_url(""))
        yield model
        model.may_reply.set()


@asynccontextmanager
async def client_of(app):
    """Serves it in this process, so that it can share the test's tracker."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        serving = asyncio.create_task(server.serve([listening]))
        try:
            async with ClientSession(f"http://127.0.0.1:{listening.getsockname()[1]}") as client:
                yield client
        finally:
            server.should_exit = True
            await serving


def doubt(monkeypatch, tracker, verdicts):
    """Makes lines doubtful by their text, with these fields, whatever the weights make of them."""
    observe = tracker.observe_channels

    def changed(verdict):
        return replace(verdict, doubtful=verdict.text in verdicts, **verdicts.get(verdict.text, {}))

    def observe_channels(waiting):
        return {name: list(map(changed, own)) for name, own in observe(waiting).items()}

    monkeypatch.setattr(tracker, "observe_channels", observe_channels)
