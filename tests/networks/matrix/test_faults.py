"""The bot's Matrix adapter on Synapse, behind a gateway that fails, and behind bridges."""

import asyncio
import json
from contextlib import asynccontextmanager
from functools import partial
from itertools import count, cycle

import pytest
from aiohttp import web

from rarm.bot.config import read_config
from rarm.bot.networks.events import Dispatch, Heard, Reply
from rarm.bot.networks.interface import Inbox
from rarm.bot.networks.matrix import client, typing_notices
from rarm.bot.networks.matrix import network as adapter
from rarm.bot.networks.matrix.discovery import find_homeserver
from rarm.bot.networks.matrix.errors import checked
from rarm.bot.values import ME, Place
from rarm.chat.logs.matrix_events import AUTOMATED
from support.proxy import Fault
from support.running import running, stored, until

pytestmark = pytest.mark.server


class Echo:
    """The adapter alone, which answers each line of a person's."""

    def __init__(self, config):
        config = read_config(config)
        self.network = adapter.MatrixNetwork(config.matrix[0], config.bot)
        self.heard = []
        self.sent = []
        self._cursor = None

    async def deliver(self, events, cursor):
        self._cursor = cursor or self._cursor
        self.heard += [event for event in events if isinstance(event, Heard)]
        for event in events:
            if isinstance(event, Heard) and event.person != ME and not event.automated:
                asker = {"person": event.person, "speaker": event.speaker}
                reply = Reply(
                    place=event.place, event_id=event.event_id, items=[event.text], **asker
                )
                self.network.send(Dispatch(reply, done=self.sent.append))

    async def cursor(self):
        return self._cursor


@pytest.fixture
def echo(configure, proxy, account, monkeypatch):
    monkeypatch.setattr(client, "RETRY_SECONDS", 0)
    monkeypatch.setattr(adapter, "back_off", lambda *_: cycle([0.02]))

    @asynccontextmanager
    async def echo(*people):
        rooms = list({person.room for person in people})
        bot = Echo(configure(*rooms, homeserver=proxy.url))
        task = asyncio.create_task(bot.network.run(Inbox(bot.deliver, bot.cursor)))
        try:
            await until(lambda: all(bot.network.members(Place(room)) for room in rooms))
            for person in people:
                await person.see_join(account)
            yield bot
        finally:
            bot.network.stop()
            await task

    return echo


async def is_answered(person, text="hello"):
    await person.say(text)
    return await person.answer() == text


def has_read(person, author, text):
    events = (event for event in person.events if event.sender == author.user_id)
    return any(getattr(event, "body", None) == text for event in events)


def failing(path, fault, times):
    tries = count()
    return lambda request: fault if path in request.path and next(tries) < times else None


@pytest.mark.parametrize(
    ("fault", "times"), [(Fault.UNANSWERED, 1), (Fault.DROPPED, 4), (Fault.BAD_GATEWAY, 2)]
)
async def test_each_request_of_an_encrypted_exchange_may_fail(
    echo, proxy, synapse, register, account, alice, fault, times
):
    """Someone new joins before each question, so that keys are queried, claimed and shared."""
    paths = "/joined_members", "/keys/query", "/keys/claim", "/sendToDevice", "/send/", "/sync"
    await alice.create_room(encrypted=True)
    async with echo(alice) as bot:
        for path in paths:
            newcomer = await register(synapse, "newcomer")
            proxy.fault = failing(path, fault, times)
            await newcomer.join(alice.room)
            assert await is_answered(alice, path[1:])
            await newcomer.wait_for(partial(has_read, newcomer, account, path[1:]))
            assert path in proxy.failed[-1][0]
        await bot.network.drain()
        assert bot.sent == [True] * len(paths)


async def test_no_room_holds_up_another(echo, proxy, synapse, register, alice):
    bob = await register(synapse, "bob")
    await alice.create_room(encrypted=True)
    await bob.create_room()
    async with echo(alice, bob):
        proxy.fault = failing("/keys/claim", Fault.BAD_GATEWAY, times=10_000)
        await alice.say("first")
        await until(lambda: proxy.failed)
        assert await is_answered(bob)
        proxy.fault = lambda request: None
        assert await alice.answer() == "first"


async def test_a_bridged_room_gets_text_that_the_bot_would_not_answer(echo, alice):
    await alice.create_room()
    async with echo(alice) as bot:
        for state, kind in ({"protocol": {"id": "signal"}}, "m.text"), ({}, "m.notice"):
            checked(await alice.client.room_put_state(alice.room, "m.bridge", state, "signal"))
            await alice.say("hello")
            content = (await alice.next_reply()).source["content"]
            assert content["msgtype"] == kind
            await alice.say(kind, **content | {"body": kind, "m.relates_to": {}})
            heard = await until(lambda: [h for h in bot.heard if h.text == kind])  # noqa: B023
            assert heard[0].automated
            assert content.get(AUTOMATED, False) == (kind == "m.text")


async def test_a_domain_delegates_to_its_homeserver(proxy, synapse):
    def website(request):
        if request.path == "/.well-known/matrix/client":
            return web.Response(text=json.dumps({"m.homeserver": {"base_url": f"{synapse.url}/"}}))
        return web.Response(text="<p>Welcome")

    assert await find_homeserver(proxy.url) == proxy.url
    proxy.refuse = website
    assert await find_homeserver(proxy.url) == synapse.url


async def test_a_refused_answer_stays_unsent(configure, proxy, account, alice):
    await alice.create_room(encrypted=True)
    config = configure(alice.room, homeserver=proxy.url)
    refusals = [("/keys/claim", 404), ("/sendToDevice", 404), ("/send/", 404), ("/send/", 403)]
    async with running(config) as bot:
        await alice.see_join(account)
        await bot.synced()
        for path, status in refusals:

            def refuse(request, path=path, status=status):
                body = {"errcode": "M_NOT_FOUND", "error": "No"}
                return web.json_response(body, status=status) if path in request.path else None

            proxy.refuse = refuse
            await bot.hears(alice, f"rarm: how do I reset my password? {path} {status}")
    assert [row["decision"] for row in stored(config)] == ["unsent"] * len(refusals)


async def test_it_types_until_the_last_answer_is_found(echo, alice, account, monkeypatch):
    monkeypatch.setattr(typing_notices, "DELAY_SECONDS", 0)
    await alice.create_room()
    async with echo(alice) as bot:
        room = alice.client.rooms[alice.room]
        with bot.network.typing(Place(alice.room)):
            with bot.network.typing(Place(alice.room)):
                await alice.wait_for(lambda: room.typing_users == [account.user_id])
            assert await is_answered(alice)
        await alice.wait_for(lambda: not room.typing_users)
