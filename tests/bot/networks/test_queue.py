"""Who gets the next turn to be sent."""

import asyncio

from rarm.bot.networks.events import Dispatch, Reply
from rarm.bot.networks.queue import MAX_WAITING, SendQueue
from rarm.bot.values import Place
from support.running import until


class Office:
    def __init__(self):
        self.queue, self.outcomes = SendQueue("net"), []

    def add(self, person, channel=None, **options):
        place = Place(channel or person, private=not channel)
        reply = Reply(place=place, event_id="", thread=None, person=person, speaker="", items=[])
        done = lambda sent: self.outcomes.append((person, sent))  # noqa: E731
        self.queue.add(Dispatch(reply, done=done, **options))

    async def deliver(self, ready=lambda _: True, send=lambda dispatch: dispatch.still_wanted()):
        running = asyncio.create_task(self.queue.run(ready, send))
        await until(lambda: not self.queue)
        running.cancel()
        return [person for person, sent in self.outcomes if sent]


async def test_channels_take_turns_and_so_do_their_people():
    office = Office()
    for number in range(9):
        office.add(f"clone{number}")
        office.add("chatty", "#help")
    office.add("alice", "#help")
    office.add("bob", "#other")
    first = (await office.deliver())[:5]
    assert first == ["clone0", "chatty", "bob", "clone1", "alice"]


async def test_a_full_queue_drops_the_greediest():
    office = Office()
    for _ in range(MAX_WAITING):
        office.add("chatty", "#help")
    office.add("alice", "#help")
    assert office.outcomes == [("chatty", False)]
    assert "alice" in await office.deliver()


async def test_a_reply_waits_for_its_channel_until_it_is_stale():
    office = Office()
    office.add("alice", "#gone", patience_seconds=0.1)
    office.add("bob", "#help")
    await office.deliver(ready=lambda reply: reply.place.name == "#help")
    assert office.outcomes == [("bob", True), ("alice", False)]


async def test_sending_that_keeps_failing_has_stopped():
    async def fail(_):
        raise ConnectionError("refused")

    office = Office()
    for _ in range(3):
        office.add("alice", "#help")
    assert await office.deliver(send=fail) == []
    assert not office.queue.health.alive
    office.add("alice", "#help")
    assert await office.deliver() == ["alice"]
    assert office.queue.health.alive
