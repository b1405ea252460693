"""An IRC network: connects, reconnects, and moves lines between the socket and the session."""

import asyncio
import logging
import math
import socket
import ssl
from collections import deque
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic
from uuid import uuid4

from rarm.bot.backoff import back_off
from rarm.bot.values import ME, Place, Post, Recipient
from rarm.chat.errors import RarmError

from ..audience import Audience
from ..events import Dispatch, Event, Heard, Reply
from ..interface import Inbox
from ..queue import SendQueue
from .config import IrcConfig
from .connection import Connection, Line
from .login import Login
from .outbox import Pace, lines_of
from .refusals import INVALID_NICK, Refusals
from .replies import Replies
from .session import Session

logger = logging.getLogger(__name__)

TICK_SECONDS = 1  # for the session's timers: pings, rejoins and a WHO that is never answered
CONNECT_SECONDS = 30
USERHOST_SECONDS = 10
DELIVERY_SECONDS = 15
MAX_NOTICES = 100
STABLE_SECONDS = 60  # a connection that lasts this long resets the back-off
MAX_UNSTORED = 20_000  # beyond this, lines wait in the socket
STORED_AT_ONCE = 250
# A transaction costs as much as several verdicts, so the more lines come, the longer they gather.
GATHER_SECONDS_A_LINE = 0.02
LONGEST_GATHER = 0.25


class IrcNetwork:
    def __init__(self, config: IrcConfig, realname: str) -> None:
        self.name = config.name
        self.config = config
        self.realname = f"rarm-bot ({realname})"
        self._password = config.secret("password")
        self._sasl_password = config.secret("sasl_password")
        keys = {name.lower(): channel.secret("key") for name, channel in config.channel.items()}
        self._keys = {name: key for name, key in keys.items() if key}
        self._tls = _tls_context(config) if config.tls else None
        self._refusals = Refusals(config.name)
        self._replies = Replies()
        self._session = self._new_session()
        self._queue = SendQueue(config.name)
        self._changes = self._queue.changes
        self._pace = Pace(config.send_seconds)
        self.sending = self._queue.health
        self._replies_turn = False
        self._connection: Connection | None = None
        self._unstored: list[Event] = []
        self._notices: deque[tuple[Place, str, str]] = deque(maxlen=MAX_NOTICES)
        self._failure: Exception | None = None
        self._next_tick = 0.0
        self._connecting: asyncio.Task[None] | None = None

    def my_name(self, place: Place) -> str:
        return self._session.roster.nick

    @property
    def connected(self) -> bool:
        return self._session.ready

    @property
    def backlog(self) -> int:
        return len(self._unstored) + len(self._queue)

    @property
    def refusals(self) -> list[str]:
        return self._refusals.listed()

    async def check(self) -> list[str]:
        self.config = self.config.model_copy(update={"channels": []})
        connecting = asyncio.create_task(self._connect_once())
        connecting.add_done_callback(self._changes.notify)
        await self._changes.until(lambda: connecting.done() or self.connected)
        connecting.cancel()
        try:
            with suppress(asyncio.CancelledError):
                await connecting
        except OSError as error:
            raise RarmError(self._explain(error)) from None
        if any(words.startswith(INVALID_NICK) for words in self.refusals):
            raise RarmError(f"the server does not allow the nick {self.config.nick}: change nick")
        return [] if self.config.start_server else self._session.untold()

    async def run(self, inbox: Inbox) -> None:
        self._connecting = connected = asyncio.create_task(self._stay_connected())
        connected.add_done_callback(self._changes.notify)
        sending = asyncio.create_task(self._queue.run(self._may_send, self._send))
        try:
            while self._unstored or not connected.done():
                if batch := self._unstored[:STORED_AT_ONCE]:
                    await inbox.deliver(batch, None)
                    del self._unstored[: len(batch)]
                    self._changes.notify()
                    if len(batch) < STORED_AT_ONCE:
                        await asyncio.sleep(min(len(batch) * GATHER_SECONDS_A_LINE, LONGEST_GATHER))
                else:
                    await self._changes.wait()
            if not connected.cancelled():
                connected.result()
        finally:
            connected.cancel()
            sending.cancel()

    def send(self, dispatch: Dispatch) -> None:
        self._queue.add(dispatch)

    def typing(self, place: Place) -> AbstractContextManager[None]:
        return nullcontext()

    def notify(self, place: Place, person: str, text: str) -> None:
        self._notices.append((place, person, text))
        self._changes.notify()

    async def hand_over(self, request: Post, file: Path, text: str) -> None:
        to = Recipient(request.person, request.speaker)
        self.send(Dispatch(Reply.whispered(request.event_id, to, [text])))

    async def drain(self) -> None:
        while self._unstored or (self._queue and self.connected):
            await self._changes.wait()

    def stop(self) -> None:
        if self._connecting:
            self._connecting.cancel()

    def configured_as(self, place: Place, names: Collection[str]) -> str:
        fold = self._session.roster.fold
        return next((name for name in names if fold(name) == place.name), place.name)

    def members(self, place: Place) -> dict[str, str]:
        return self._session.roster.nicks(place.name)

    def moderates(self, place: Place, post: Post) -> bool:
        roster = self._session.roster
        if roster.is_among(post.account, self.config.moderators):
            return True
        nick = self.members(place).get(post.person)
        return nick is not None and roster.is_operator(place.name, nick)

    def audience(self, place: Place) -> Audience:
        return self._session.audience(place)

    def _new_session(self) -> Session:
        config = self.config
        login = Login(config.sasl, config.sasl_account or config.nick, self._sasl_password)
        return Session(config, login, self._keys, self._refusals, self._replies, monotonic())

    async def _stay_connected(self) -> None:
        waits = back_off()
        while True:
            started = monotonic()
            try:
                await self._connect_once()
            except OSError as error:
                waits = back_off() if monotonic() - started > STABLE_SECONDS else waits
                wait = next(waits)
                problem = self._explain(error)
                logger.warning("%s: %s. Connecting again in %.0f s", self.name, problem, wait)
                await asyncio.sleep(wait)

    async def _connect_once(self) -> None:
        self._session = self._new_session()
        self._failure = None
        config = self.config
        connection = Connection(self._on_line, config.fallback_encoding)
        login = {"password": self._password, "username": "rarm", "ircname": self.realname}
        closing = asyncio.create_task(connection.closed.wait())
        closing.add_done_callback(self._changes.notify)
        self._connection = connection
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                await connection.open(config.address, self._tls, config.nick, **login)
            await self._serve(connection)
        finally:
            closing.cancel()
            self._keep(*self._session.accounts.release(math.inf))
            self._session.ready = False
            self._session.roster.channels.clear()
            connection.disconnect("Goodbye")
            self._changes.notify()

    async def _serve(self, connection: Connection) -> None:
        while True:
            if self._failure or connection.closed.is_set():
                raise self._failure or ConnectionError("the server closed the connection")
            now = monotonic()
            if len(self._unstored) > MAX_UNSTORED:
                connection.transport.pause_reading()
            else:
                connection.transport.resume_reading()
                self._tick(now)
            self._keep(*self._session.accounts.release(now))
            self._flush(connection, now)
            self._queue_a_notice(now)
            self._changes.notify()  # it may be a reply's turn now
            tick = min(TICK_SECONDS, self.config.ping_seconds)
            await self._changes.wait(min(self._pace.wait(now) or tick, tick))

    def _tick(self, now: float) -> None:
        """A tick looks at every channel, so mere chat does not get one for each line."""
        if now >= self._next_tick:
            self._session.tick(now)
            self._next_tick = 0.0 if self._session.paced else now + TICK_SECONDS / 4

    def _on_line(self, line: Line) -> None:
        if self._failure:
            return
        if line.command != "privmsg":
            self._next_tick = 0.0
        try:
            self._keep(*self._session.handle(line, monotonic()))
        except (RarmError, ConnectionError) as error:
            self._failure = error
        self._changes.notify()

    def _flush(self, connection: Connection, now: float) -> None:
        session = self._session
        while session.urgent:
            connection.send_raw(session.urgent.pop(0))
        # Joins take turns with replies, so that neither can keep the other waiting.
        while session.paced and not self._pace.wait(now) and not self._reply_is_due():
            connection.send_raw(session.paced.popleft())
            self._pace.count_line(now)
            self._replies_turn = True

    def _queue_a_notice(self, now: float) -> None:
        """The newest that the server has room for, once no answer waits."""
        if self._queue or not self.connected:
            return
        for notice in reversed(self._notices.copy()):
            place, person, text = notice
            if not self._session.targets.can_spare(place.name, now):
                continue
            self._notices.remove(notice)
            if nick := self.members(place).get(person):
                event_id = uuid4().hex
                self._session.parser.private.note(event_id, nick)
                reply = Reply.whispered(event_id, Recipient(person, nick), [text])
                self.send(Dispatch(replace(reply, quiet=True)))
                return

    def _reply_is_due(self) -> bool:
        return self._replies_turn and self._queue.has_any(self._reachable)

    def _may_send(self, reply: Reply) -> bool:
        its_turn = self._replies_turn or not self._session.paced
        return its_turn and not self._pace.wait(monotonic()) and self._reachable(reply)

    def _reachable(self, reply: Reply) -> bool:
        joined = reply.place.name in self._session.roster.channels
        return self.connected and (joined or reply.place.private)

    async def _send(self, dispatch: Dispatch) -> bool:
        reply = dispatch.reply
        connection = self._connection
        sent = False
        for text in lines_of(reply, self.audience(reply.place)):
            await asyncio.sleep(self._pace.wait(monotonic()))
            await self._look_up_recipient(reply)
            target = self._target(reply) if await dispatch.still_wanted() else None
            if not target:
                break
            if not connection or connection.closed.is_set():
                raise ConnectionError("the connection was lost")
            if not await self._send_line(connection, reply, target, text):
                return False
            sent = True
        return sent

    async def _send_line(
        self, connection: Connection, reply: Reply, target: str, text: str
    ) -> bool:
        """Whether the server took it. Only then is it stored."""
        session = self._session
        roster = session.roster
        own = self._own_line(reply, text)
        to_its_author = not (reply.whisper or reply.redirected)
        tags = self._replies.tags_for(reply.event_id, roster) if to_its_author else ""
        connection.send_raw(f"{tags}{'NOTICE' if reply.quiet else 'PRIVMSG'} {target} :{text}")
        session.delivery.follow(target, None if reply.whisper else own)
        self._pace.count_line(monotonic())
        session.targets.use(target, monotonic())
        self._refusals.lift(roster.fold(target))  # if it still holds, the server says so again
        if not reply.whisper:
            self._replies.await_echo(text, own.event_id)
        self._replies_turn = False
        self._changes.notify()
        return await self._was_taken(connection, session)

    async def _was_taken(self, connection: Connection, session: Session) -> bool:
        delivery = session.delivery

        def is_over() -> bool:
            return delivery.settled or not session.ready

        await self._changes.until(lambda: is_over() or delivery.needs_ison, DELIVERY_SECONDS)
        if delivery.needs_ison and not is_over():
            connection.send_raw(f"ISON {session.roster.nick}")
            self._pace.count_ison(monotonic())
            await self._changes.until(is_over, DELIVERY_SECONDS)
        if not delivery.settled:
            raise ConnectionError("the server did not confirm it")
        return not delivery.refused

    async def _look_up_recipient(self, reply: Reply) -> None:
        private = self._session.parser.private
        if not (reply.place.private and private.is_unseen(reply.event_id)):
            return
        self._session.urgent.append(private.look_up(reply.speaker))
        self._changes.notify()
        self._pace.count_line(monotonic())
        if not await self._changes.until(lambda: private.looked_up, USERHOST_SECONDS):
            raise ConnectionError("the server did not say who has the asker's nick")

    def _target(self, reply: Reply) -> str | None:
        if reply.place.private:
            return self._session.parser.private.nick_of(reply.event_id, reply.speaker)
        return reply.place.name

    def _keep(self, *events: Event) -> None:
        if events:
            self._unstored += events
            self._changes.notify()

    def _own_line(self, reply: Reply, text: str) -> Heard:
        return Heard(
            place=reply.place,
            thread=reply.thread,
            event_id=uuid4().hex,
            time=datetime.now(UTC),
            person=ME,
            speaker=self._session.roster.nick,
            text=text,
            called_person=reply.person,
            called_name=reply.speaker,
            reply_to_event=reply.event_id,
            closed=self._session.modes.is_closed(reply.place.name),
        )

    def _explain(self, error: OSError) -> str:
        where = "{}:{}".format(*self.config.address)
        if isinstance(error, TimeoutError):
            return f"{where}: no answer"
        if isinstance(error, ssl.SSLCertVerificationError):
            return f"{where}: untrusted certificate ({error.verify_message}); check host or ca_file"
        if isinstance(error, ssl.SSLError):
            return f"{where}: no TLS ({error.reason}); check port, or set tls = false"
        if isinstance(error, ConnectionRefusedError | socket.gaierror):
            return f"{where}: nothing answers there; check host and port"
        return f"{where}: {error.strerror or str(error) or 'connection reset; check port and tls'}"


def _tls_context(config: IrcConfig) -> ssl.SSLContext:
    key = "ca_file"
    try:
        context = ssl.create_default_context(cafile=config.ca_file)
        key = "certificate_file"
        if config.certificate_file:
            context.load_cert_chain(config.certificate_file, password="")
    except OSError:
        path = getattr(config, key)
        raise RarmError(f"{key}: cannot use {path}: give an unencrypted PEM file") from None
    return context
