"""Follows a homeserver's stream, so that each event is delivered once and in order."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from cachetools import FIFOCache, LRUCache
from nio import EncryptionError, MegolmEvent, MessageDirection, RoomMessage, SyncResponse
from nio import Event as NioEvent

from rarm.chat.logs.matrix_events import RoomEvent, at, text_at

from ..events import Event, Redacted, Upgraded
from ..interface import Inbox
from .client import Client
from .config import MatrixConfig
from .errors import RequestError, checked
from .parsing import MessageParser
from .rooms import Room

logger = logging.getLogger(__name__)

SYNC_MILLISECONDS = 30_000
PAGE = 50
NOTHING = {"not_types": ["*"]}
FILTER = {"room": {"timeline": {"limit": PAGE}, "ephemeral": NOTHING}, "presence": NOTHING}
MAX_UNDECRYPTED = 200


class Timeline:
    def __init__(self, client: Client, config: MatrixConfig, inbox: Inbox) -> None:
        self.client = client
        self.config = config
        self.inbox = inbox
        self.rooms: dict[str, Room] = {}
        self.configured: dict[str, str] = {}  # each room id's name in the config
        self.direct: set[str] = set()  # room ids
        self.synced = False
        self._authors: LRUCache[str, str] = LRUCache(10_000)
        self._undecrypted: FIFOCache[str, tuple[Room, Any]] = FIFOCache(MAX_UNDECRYPTED)

    async def advance(self) -> SyncResponse:
        """Sync once. The cursor moves only with the stored events, so a crash loses none."""
        since = await self.inbox.cursor()
        timeout = SYNC_MILLISECONDS if self.synced else 0
        self.client.next_batch = since
        full_state = None if self.synced else True
        response = checked(await self.client.sync(timeout, FILTER, since, full_state))
        if not self.synced and response.next_batch == since:
            self.client.next_batch = None  # nio skips a response that brings no new position
            await self.client.receive_response(response)

        for room_id, joined in response.rooms.join.items():
            room = self._room(room_id)
            changes = filter(_may_be_state, joined.timeline.events)
            for event in chain(joined.state, changes):
                room.note_state(RoomEvent(event.source))
        if upgrades := self._link_upgrades():
            await self.inbox.deliver(upgrades, None)

        events = await self._retry_undecrypted()
        for room_id, joined in response.rooms.join.items():
            room = self.rooms[room_id]
            if since and joined.timeline.limited:
                await self._fill_gap(room, since, joined.timeline.prev_batch)
            events += await self._hear(room, joined.timeline.events, history=since is None)
        for room_id, left in response.rooms.leave.items():
            if gone := self.rooms.pop(room_id, None):
                events += await self._hear(gone, left.timeline.events, history=True)
                logger.warning("%s: no longer in %s", self.config.name, gone.place.alias or room_id)
            self.client.rooms.pop(room_id, None)
        await self.inbox.deliver(events, response.next_batch)
        self.synced = True
        return response

    def _room(self, room_id: str) -> Room:
        if room_id not in self.rooms:
            self.rooms[room_id] = Room(self.client.rooms[room_id], self.config.moderator_level)
        room = self.rooms[room_id]
        room.configured_as = self.configured.get(room_id)
        room.access.direct |= room_id in self.direct
        return room

    def _link_upgrades(self) -> list[Upgraded]:
        """Oldest first. The two rooms must name each other, or anyone could claim a history."""
        upgrades = []
        closed_at = {
            room: room.tombstone.milliseconds
            for room in self.rooms.values()
            if room.tombstone and not room.successor
        }
        for old in sorted(closed_at, key=lambda room: closed_at[room]):
            new = self.rooms.get(old.replacement or "")
            if new and new.predecessor == old.id and new.place.name != old.id:
                if name := new.configured_as or old.configured_as:
                    new.configured_as = self.configured[new.id] = name
                new.access.direct |= old.access.direct
                old.successor = new
                upgrades.append(Upgraded(new.place, old.id))
        return upgrades

    async def _fill_gap(self, room: Room, start: str | None, end: str) -> None:
        """Fetch what a `limited` timeline skipped."""
        while start:
            request = self.client.room_messages(room.id, start, end, MessageDirection.front, PAGE)
            try:
                page = checked(await request)
            except RequestError as error:
                if not error.is_final:
                    raise
                logger.warning("%s: cannot fetch missed messages: %s", self.config.name, error)
                return
            await self.inbox.deliver(await self._hear(room, page.chunk, history=False), None)
            start = page.end if page.end != start else None

    async def _hear(self, room: Room, events: Sequence[Any], history: bool) -> list[Event]:
        heard = []
        parser = MessageParser(self.config, room, self._authors)
        for received in events:
            if isinstance(received, MegolmEvent):
                self._keep_undecrypted(room, received, history)
                continue
            if not _is_as_sent(received) and not isinstance(received, RoomMessage):
                continue
            event = RoomEvent(received.source)
            if event.id and event.sender:
                self._authors[event.id] = event.sender
            reply_to = text_at(event.content, "m.relates_to", "m.in_reply_to", "event_id")
            await self._look_up_author(room, reply_to)
            if found := parser.hear(event, history):
                heard.append(found)
            if isinstance(found, Redacted):
                self._undecrypted.pop(found.event_id, None)
        return heard

    async def _look_up_author(self, room: Room, event_id: str | None) -> None:
        if not event_id or event_id in self._authors or not event_id.isprintable():
            return
        # Without it the reply has no explicit addressee, which is no reason to stall the room.
        with suppress(RequestError):
            found = checked(await self.client.room_get_event(room.id, event_id[:255]))
            if sender := text_at(found.event.source, "sender"):
                self._authors[event_id] = sender

    def _keep_undecrypted(self, room: Room, event: Any, history: bool) -> None:
        if not history and not room.is_history(event.server_timestamp):
            logger.warning("%s: no key yet for a message in %s", self.config.name, room.id)
            event.room_id = room.id
            event.source.pop("unsigned", None)  # its age will be out of date
            self._undecrypted[event.event_id] = room, event

    async def _retry_undecrypted(self) -> list[Event]:
        """A key can arrive after its message."""
        heard = []
        for room, event in list(self._undecrypted.values()):
            with suppress(EncryptionError):
                heard += await self._hear(room, [self.client.decrypt_event(event)], history=False)
                del self._undecrypted[event.event_id]
        return heard


def _may_be_state(event: Any) -> bool:
    """nio rejects the create event of an upgrade to version 12. `Room` heeds only the first."""
    return _is_as_sent(event) or at(event.source, "type") == "m.room.create"


def _is_as_sent(event: Any) -> bool:
    """Whether the server vouches for an event's type. Inside encryption, anyone can claim any."""
    return isinstance(event, NioEvent) and not event.decrypted
