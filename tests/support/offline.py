"""The whole bot, with its real store and weights, on a network that is only a list."""

from contextlib import asynccontextmanager, closing, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from rarm.bot.app import Bot
from rarm.bot.config import StoreConfig, read_config
from rarm.bot.networks.audience import BEGINNING, Audience
from rarm.bot.operations.startup import Prepared
from rarm.bot.store import Store
from rarm.bot.values import ME
from rarm.chat.calls import find_call

from .records import heard
from .running import flat, irc_table, write_config

PEOPLE = {ME: "rarm", "alice": "alice", "bob": "bob", "amy": "amy"}


class ListNetwork:
    name = "net"

    def __init__(self):
        self.sent, self.waiting, self.blocked = [], [], False
        self.last_arrival = BEGINNING
        self.is_typing = False

    def my_name(self, _):
        return "rarm"

    def send(self, dispatch):
        self.waiting.append(dispatch)

    @contextmanager
    def typing(self, _):
        self.is_typing = True
        yield
        self.is_typing = False

    def members(self, _):
        return PEOPLE

    def audience(self, _):
        return Audience(members=PEOPLE, arrived=self.last_arrival)

    def moderates(self, _, post):
        return post.moderator

    def configured_as(self, place, _):
        return place.name

    async def drain(self):
        while self.waiting and not self.blocked:
            dispatch = self.waiting.pop(0)
            if wanted := await dispatch.still_wanted():
                self.sent.append(dispatch.reply)
            dispatch.done(wanted)


class OfflineBot:
    def __init__(self, prepared, tracker):
        self.bot, self.sent, self.decided = Bot(prepared, tracker), prepared.networks[0].sent, []
        self.bot.pipeline.listeners.append(lambda record: self.decided.append(flat(record)))
        self.store, self.network, self._echoed = prepared.store, prepared.networks[0], 0

    async def receive(self, text, speaker="alice", **fields):
        people = {name: person for person, name in PEOPLE.items()}
        if call := find_call(text, people):
            fields = {"called_person": people[call.name], "called_name": call.name, **fields}
        await self.bot.receive("net", [event := heard(text, speaker, **fields)], None)
        return event

    async def says(self, text, speaker="alice", **fields):
        """What the bot decided, once it has heard its own answer too."""
        event = await self.receive(text, speaker, **fields)
        await self.settle()
        return next((d for d in self.decided if d.event_id == event.event_id), None)

    async def settle(self):
        await self.bot.settle()
        for reply in self.sent[self._echoed :]:
            called = {"called_person": reply.person, "called_name": reply.speaker}
            text = f"{reply.speaker}: {' | '.join(reply.items)}"
            called |= {"place": reply.place, "thread": reply.thread}
            await self.receive(text, "rarm", person=ME, reply_to_event=reply.event_id, **called)
        self._echoed = len(self.sent)
        await self.bot.settle()

    def answers(self):
        return [" | ".join(reply.items) for reply in self.sent]


@cache
def _empty_database():
    """The migrations take longer than most tests, so they run once."""
    with TemporaryDirectory() as folder:
        Store(StoreConfig(url=f"sqlite:///{folder}/rarm.db")).close()
        return Path(folder, "rarm.db").read_bytes()


@cache
def _vectors(encoder, texts, *options):
    return type(encoder).embed(encoder, texts, *options)


def _embedding_once(encoder):
    """Nearly every bot starts by encoding the same FAQs."""

    def embed(texts, *options):
        return _vectors(encoder, tuple(texts), *options).copy()

    return patch.object(encoder, "embed", embed)


@asynccontextmanager
async def offline(folder, tracker, *tables, responders=None, **files):
    config = read_config(write_config(folder, *tables, irc_table(1, "#help", name="net"), **files))
    database = folder / "rarm.db"
    if not database.exists():
        database.touch(0o600)
        database.write_bytes(_empty_database())
    with closing(Store(config.store)) as store:
        with _embedding_once(tracker.encoder):
            bot = OfflineBot(Prepared(config, responders or {}, store, [ListNetwork()]), tracker)
        await bot.bot.indexer.catch_up()
        yield bot
