"""A Matrix homeserver: logs in, keeps syncing, and sends replies."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import AbstractContextManager, suppress
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from nio import ErrorResponse

from rarm.bot.backoff import back_off
from rarm.bot.schema.settings import BotConfig
from rarm.bot.values import Place, Post
from rarm.chat.errors import RarmError
from rarm.chat.logs.matrix_events import user_name

from ..audience import Audience
from ..events import Dispatch, Reply
from ..interface import Inbox
from ..queue import SendQueue
from .client import Client
from .config import MatrixConfig
from .content import as_text, write_content
from .errors import CONNECTION_ERRORS, RequestError, checked
from .files import room_of_two, send_file
from .login import Account
from .membership import Membership
from .rooms import Room
from .signing import cross_sign
from .timeline import Timeline
from .typing_notices import TypingNotices

logger = logging.getLogger(__name__)
logging.getLogger("nio").setLevel(logging.CRITICAL)  # its warnings quote whole events

ROOMS_AT_ONCE = 32  # that replies are being sent to
CHECK_SECONDS = 30


class MatrixNetwork:
    def __init__(self, config: MatrixConfig, bot: BotConfig) -> None:
        self.name = config.name
        self.config = config
        self._user_name = user_name(config.user_id)
        self._profile = f"{self._user_name} ({bot.label})" if bot.contact else None
        self._account = Account(config)
        self._timeline: Timeline | None = None  # from a connection's first sync until it fails
        self._membership: Membership | None = None
        self._queue = SendQueue(config.name)
        self.sending = self._queue.health
        self._typing = TypingNotices(self._set_typing)
        self._stopped = asyncio.Event()

    def my_name(self, place: Place) -> str:
        room = self._room(place)
        return room.my_name if room else self._user_name

    @property
    def connected(self) -> bool:
        return self._timeline is not None

    @property
    def backlog(self) -> int:
        return len(self._queue)

    @property
    def refusals(self) -> list[str]:
        return list(self._membership.refusals.values()) if self._membership else []

    async def check(self) -> None:
        client = self._account.client()
        try:
            async with asyncio.timeout(CHECK_SECONDS):
                await self._account.log_in(client)
                for alias in (room for room in self.config.rooms if room.startswith("#")):
                    if isinstance(await client.room_resolve_alias(alias), ErrorResponse):
                        raise RarmError(f"there is no room {alias}: check rooms")
        except CONNECTION_ERRORS as error:
            suspect = "homeserver" if self.config.homeserver else "user_id, or set homeserver"
            raise RarmError(f"{str(error) or 'no answer'}: check {suspect}") from None
        finally:
            await client.close()

    async def run(self, inbox: Inbox) -> None:
        """Stopping cancels the sync. What it had not stored is fetched again next time."""
        # Only after a full sync does the client know which rooms are encrypted.
        senders = [
            self._queue.run(lambda _: self.connected, self._send) for _ in range(ROOMS_AT_ONCE)
        ]
        work = self._stay_synced(inbox), *senders, self._stopped.wait()
        tasks = [asyncio.create_task(coroutine) for coroutine in work]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            tasks += self._typing.tasks.values()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def send(self, dispatch: Dispatch) -> None:
        self._queue.add(dispatch)

    def typing(self, place: Place) -> AbstractContextManager[None]:
        return self._typing.shown(place.name)

    def notify(self, place: Place, person: str, text: str) -> None:
        """In the room, since an invitation to a private one would be far more intrusive."""
        name = self.members(place).get(person, person)
        items = [f"{name}: {text}"]
        reply = Reply(place=place, person=person, speaker=name, items=items, listing=True)
        self.send(Dispatch(reply))

    async def hand_over(self, request: Post, file: Path, text: str) -> None:
        if not self._timeline:
            raise ConnectionError("not connected")
        await send_file(self._timeline.client, request.person, file, text)

    async def drain(self) -> None:
        await self._queue.changes.until(lambda: not (self._queue and self.connected))

    def stop(self) -> None:
        self._stopped.set()

    def configured_as(self, place: Place, names: Collection[str]) -> str:
        joined_as = self._timeline.configured.get(place.name) if self._timeline else None
        candidates = joined_as or place.name, place.alias or ""
        return next((name for name in candidates if name in names), place.name)

    def members(self, place: Place) -> dict[str, str]:
        room = self._room(place)
        return room.members if room else {}

    def moderates(self, place: Place, post: Post) -> bool:
        room = self._room(place)
        return room.is_moderator(post.person) if room else False

    def audience(self, place: Place) -> Audience:
        room = self._room(place)
        return room.audience if room else Audience()

    async def _stay_synced(self, inbox: Inbox) -> None:
        """After any failure it starts afresh, so that no room's state can be half known."""
        waits = back_off()
        while True:
            client = self._account.client()
            timeline = Timeline(client, self.config, inbox)
            try:
                await self._sync(timeline)
            except RarmError:
                raise
            except Exception as error:
                waits = back_off() if timeline.synced else waits
                asked = error.wait_seconds if isinstance(error, RequestError) else 0
                wait = max(next(waits), asked)
                problem = str(error) or type(error).__name__
                unforeseen = not isinstance(error, CONNECTION_ERRORS)
                message = "%s: %s. Connecting again in %.0f s"
                logger.warning(message, self.name, problem, wait, exc_info=unforeseen)
            finally:
                self._timeline = None
                self._queue.changes.notify()
                await client.close()
            await asyncio.sleep(wait)

    async def _sync(self, timeline: Timeline) -> None:
        client = timeline.client
        self._membership = Membership(timeline)
        await self._account.log_in(client)
        logger.info("%s: connected as %s, device %s", self.name, client.user_id, client.device_id)
        await self._set_profile(client)
        await self._account.maintain_keys(client)
        await cross_sign(client, self._account.state, self.name)
        while True:
            await self._membership.join()
            self._membership.note_invites(await timeline.advance())
            self._timeline = timeline
            self._queue.changes.notify()
            await self._account.maintain_keys(client)

    async def _set_profile(self, client: Client) -> None:
        if not self._profile:
            return
        try:
            if checked(await client.get_displayname()).displayname != self._profile:
                checked(await client.set_displayname(self._profile))
        except RequestError as error:
            logger.warning("%s: cannot put the contact in the profile: %s", self.name, error)

    async def _send(self, dispatch: Dispatch) -> bool:
        reply = dispatch.reply
        waits = back_off(0.5, 15)
        # The server ignores a transaction id that it has seen, so a retry cannot answer twice.
        transaction = sha256((reply.event_id or uuid4().hex).encode(errors="replace")).hexdigest()
        content = write_content(reply, self.audience(reply.place))
        room = self._room(reply.place)
        if not self.config.notices or (room and room.is_bridged_for(reply.person)):
            content = as_text(content)
        while await dispatch.still_wanted() and not self._has_opened(reply.place):
            try:
                if self._timeline:
                    client = self._timeline.client
                    room_id = reply.place.name
                    if reply.whisper:
                        room_id = await room_of_two(client, reply.person)
                    await client.send_message(room_id, content, transaction)
                    return True
            except RequestError as error:
                if error.is_final:
                    raise
                logger.warning("%s: sending a reply again after: %s", self.name, error)
                await asyncio.sleep(error.wait_seconds)
            except CONNECTION_ERRORS as error:
                logger.warning("%s: sending a reply again after: %r", self.name, error)
            await asyncio.sleep(next(waits))
        return False

    async def _set_typing(self, room_id: str, typing: bool) -> None:
        """It is only a courtesy, so a failure does not matter."""
        if self._timeline:
            with suppress(*CONNECTION_ERRORS, RarmError):
                await self._timeline.client.room_typing(room_id, typing)

    def _room(self, place: Place) -> Room | None:
        return self._timeline.rooms.get(place.name) if self._timeline else None

    def _has_opened(self, place: Place) -> bool:
        """Whether a room that was private has let others in."""
        room = self._room(place)
        return bool(room and place.private and not room.place.private)
