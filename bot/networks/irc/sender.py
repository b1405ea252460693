"""Writes to the server: the session's own commands, replies and notices, within flood limits."""

import asyncio
from collections import deque
from dataclasses import replace
from datetime import UTC, datetime
from time import monotonic
from uuid import uuid4

from rarm.bot.values import ME, Place, Recipient

from ..events import Dispatch, Heard, Reply
from ..queue import SendQueue
from .connection import Connection
from .outbox import Pace, lines_of
from .session import Session

USERHOST_SECONDS = 10
DELIVERY_SECONDS = 15
MAX_NOTICES = 100


class Sender:
    """It outlasts a connection. The network gives it each new `session` and `connection`."""

    connection: Connection

    def __init__(self, queue: SendQueue, session: Session) -> None:
        self.session = session
        self.pace = Pace(session.config.send_seconds)
        self.notices: deque[tuple[Place, str, str]] = deque(maxlen=MAX_NOTICES)
        self._queue = queue
        self._changes = queue.changes
        self._replies_turn = False

    async def run(self) -> None:
        await self._queue.run(self._may_send, self._send)

    def flush(self, now: float) -> None:
        """Send the session's commands that may go now, and queue a notice if there is room."""
        session = self.session
        while session.urgent:
            self.connection.send_raw(session.urgent.pop(0))
        # Joins take turns with replies, so that neither can keep the other waiting.
        while session.paced and not self.pace.wait(now) and not self._reply_is_due():
            self.connection.send_raw(session.paced.popleft())
            self.pace.count_line(now)
            self._replies_turn = True
        if session.ready and not self._queue:
            self._queue_a_notice(now)

    def _queue_a_notice(self, now: float) -> None:
        """The newest that the server has room for."""
        for notice in reversed(self.notices.copy()):
            place, person, text = notice
            if not self.session.targets.can_spare(place.name, now):
                continue
            self.notices.remove(notice)
            if nick := self.session.roster.nicks(place.name).get(person):
                event_id = uuid4().hex
                self.session.parser.private.note(event_id, nick)
                reply = Reply.whispered(event_id, Recipient(person, nick), [text])
                self._queue.add(Dispatch(replace(reply, quiet=True)))
                return

    def _reply_is_due(self) -> bool:
        return self._replies_turn and self._queue.has_any(self._reachable)

    def _may_send(self, reply: Reply) -> bool:
        its_turn = self._replies_turn or not self.session.paced
        return its_turn and not self.pace.wait(monotonic()) and self._reachable(reply)

    def _reachable(self, reply: Reply) -> bool:
        joined = reply.place.name in self.session.roster.channels
        return self.session.ready and (joined or reply.place.private)

    async def _send(self, dispatch: Dispatch) -> bool:
        reply = dispatch.reply
        connection = self.connection  # the rest of a reply is not sent on a later one
        sent = False
        for text in lines_of(reply, self.session.audience(reply.place)):
            await asyncio.sleep(self.pace.wait(monotonic()))
            if reply.place.private and self.session.parser.private.is_unseen(reply.event_id):
                await self._look_up(reply.speaker)
            target = self._target(reply) if await dispatch.still_wanted() else None
            if not target:
                break
            if connection.closed.is_set():
                raise ConnectionError("the connection was lost")
            self._write(reply, target, text)
            if not await self._was_taken():
                return False
            sent = True
        return sent

    async def _look_up(self, nick: str) -> None:
        private = self.session.parser.private
        self.connection.send_raw(private.look_up(nick))
        self.pace.count_line(monotonic())
        if not await self._changes.until(lambda: private.looked_up, USERHOST_SECONDS):
            raise ConnectionError("the server did not say who has the asker's nick")

    def _target(self, reply: Reply) -> str | None:
        if reply.place.private:
            return self.session.parser.private.nick_of(reply.event_id, reply.speaker)
        return reply.place.name

    def _write(self, reply: Reply, target: str, text: str) -> None:
        session = self.session
        to_its_author = not (reply.whisper or reply.redirected)
        tags = session.replies.tags_for(reply.event_id, session.roster) if to_its_author else ""
        command = "NOTICE" if reply.quiet else "PRIVMSG"
        self.connection.send_raw(f"{tags}{command} {target} :{text}")
        own = None if reply.whisper else self._own_line(reply, text)
        session.expect_delivery(target, own, monotonic())
        self.pace.count_line(monotonic())
        self._replies_turn = False
        self._changes.notify()

    async def _was_taken(self) -> bool:
        """Whether the server took the line. Only then is it stored."""
        session = self.session
        delivery = session.delivery

        def is_over() -> bool:
            return delivery.settled or not session.ready

        await self._changes.until(lambda: is_over() or delivery.needs_ison, DELIVERY_SECONDS)
        if delivery.needs_ison and not is_over():
            self.connection.send_raw(f"ISON {session.roster.nick}")
            self.pace.count_ison(monotonic())
            await self._changes.until(is_over, DELIVERY_SECONDS)
        if not delivery.settled:
            raise ConnectionError("the server did not confirm it")
        return not delivery.refused

    def _own_line(self, reply: Reply, text: str) -> Heard:
        return Heard(
            place=reply.place,
            thread=reply.thread,
            event_id=uuid4().hex,
            time=datetime.now(UTC),
            person=ME,
            speaker=self.session.roster.nick,
            text=text,
            called_person=reply.person,
            called_name=reply.speaker,
            reply_to_event=reply.event_id,
            closed=self.session.modes.is_closed(reply.place.name),
        )
