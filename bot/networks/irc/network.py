"""An IRC network: connects, reconnects, and moves lines between the socket and the session."""

import asyncio
import logging
import socket
import ssl
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from time import monotonic

from rarm.bot.backoff import back_off
from rarm.bot.values import Place, Post, Recipient
from rarm.chat.errors import RarmError

from ..audience import Audience
from ..events import Dispatch, Event, Reply
from ..interface import Inbox
from ..queue import SendQueue
from .config import IrcConfig
from .connection import Connection, Line
from .login import Login
from .refusals import INVALID_NICK, Refusals
from .replies import Replies
from .sender import Sender
from .session import TICK_SECONDS, Session

logger = logging.getLogger(__name__)

CONNECT_SECONDS = 30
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
        self._sender = Sender(self._queue, self._session)
        self.sending = self._queue.health
        self._unstored: list[Event] = []
        self._failure: Exception | None = None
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
        try:
            await self._connect_once(only_log_in=True)
        except OSError as error:
            raise RarmError(self._explain(error)) from None
        if any(words.startswith(INVALID_NICK) for words in self.refusals):
            raise RarmError(f"the server does not allow the nick {self.config.nick}: change nick")
        return [] if self.config.start_server else self._session.untold()

    async def run(self, inbox: Inbox) -> None:
        connecting = asyncio.create_task(self._stay_connected())
        connecting.add_done_callback(self._changes.notify)
        self._connecting = connecting
        sending = asyncio.create_task(self._sender.run())
        try:
            while self._unstored or not connecting.done():
                if self._unstored:
                    await self._store_a_batch(inbox)
                else:
                    await self._changes.wait()
            if not connecting.cancelled():
                connecting.result()
        finally:
            connecting.cancel()
            sending.cancel()

    def send(self, dispatch: Dispatch) -> None:
        self._queue.add(dispatch)

    def typing(self, place: Place) -> AbstractContextManager[None]:
        return nullcontext()

    def notify(self, place: Place, person: str, text: str) -> None:
        self._sender.notices.append((place, person, text))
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

    async def _store_a_batch(self, inbox: Inbox) -> None:
        batch = self._unstored[:STORED_AT_ONCE]
        await inbox.deliver(batch, None)
        del self._unstored[: len(batch)]
        self._changes.notify()
        if len(batch) < STORED_AT_ONCE:
            await asyncio.sleep(min(len(batch) * GATHER_SECONDS_A_LINE, LONGEST_GATHER))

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
                if monotonic() - started > STABLE_SECONDS:
                    waits = back_off()
                wait = next(waits)
                problem = self._explain(error)
                logger.warning("%s: %s. Connecting again in %.0f s", self.name, problem, wait)
                await asyncio.sleep(wait)

    async def _connect_once(self, only_log_in: bool = False) -> None:
        self._session = self._new_session()
        self._failure = None
        config = self.config
        connection = Connection(self._on_line, config.fallback_encoding)
        login = {"password": self._password, "username": "rarm", "ircname": self.realname}
        closing = asyncio.create_task(connection.closed.wait())
        closing.add_done_callback(self._changes.notify)
        self._sender.session = self._session
        self._sender.connection = connection
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                await connection.open(config.address, self._tls, config.nick, **login)
            while not (only_log_in and self.connected):
                await self._serve(connection)
                if self._failure or connection.closed.is_set():
                    raise self._failure or ConnectionError("the server closed the connection")
        finally:
            closing.cancel()
            self._unstored += self._session.close()
            connection.disconnect("Goodbye")
            self._changes.notify()

    async def _serve(self, connection: Connection) -> None:
        """Do what is due, and then sleep until something may be."""
        now = monotonic()
        if len(self._unstored) > MAX_UNSTORED:
            connection.transport.pause_reading()
        else:
            connection.transport.resume_reading()
            self._session.tick(now)
        self._unstored += self._session.accounts.release(now)
        self._sender.flush(now)
        self._changes.notify()  # it may be a reply's turn now
        tick = min(TICK_SECONDS, self.config.ping_seconds)
        await self._changes.wait(min(self._sender.pace.wait(now) or tick, tick))

    def _on_line(self, line: Line) -> None:
        if self._failure:
            return
        try:
            self._unstored += self._session.handle(line, monotonic())
        except (RarmError, ConnectionError) as error:
            self._failure = error
        self._changes.notify()

    def _explain(self, error: OSError) -> str:
        host, port = self.config.address
        where = f"{host}:{port}"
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
