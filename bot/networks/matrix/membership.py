"""Gets the bot into its rooms: those configured, those it is invited to, and their upgrades."""

import logging
from collections.abc import Iterator
from time import monotonic

from nio import InviteMemberEvent, SyncResponse

from rarm.bot.backoff import back_off

from .errors import RequestError, checked
from .timeline import Timeline

logger = logging.getLogger(__name__)


class Membership:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.client = timeline.client
        self.config = timeline.config
        self.refusals: dict[str, str] = {}  # by room
        self._invites: dict[str, InviteMemberEvent] = {}
        self._retries: dict[str, tuple[float, Iterator[float]]] = {}  # when, and the later waits

    def note_invites(self, response: SyncResponse) -> None:
        for room_id, invite in response.rooms.invite.items():
            members = (e for e in invite.invite_state if isinstance(e, InviteMemberEvent))
            # The state also holds the inviter's own membership.
            own = [event for event in members if event.state_key == self.config.user_id]
            inviters = {event.sender for event in own}
            if room_id in self.timeline.configured or room_id in self._replacements():
                self._retries.pop(self.timeline.configured.get(room_id, room_id), None)
            elif inviters and inviters <= set(self.config.invites_from):
                self._invites[room_id] = own[-1]
                self._retries.pop(room_id, None)
            else:
                logger.info("%s: ignored an invite from %s", self.config.name, ascii(inviters))

    async def join(self) -> None:
        """Try each room that the bot should be in but is not, with a back-off for each."""
        timeline = self.timeline
        if not timeline.synced:
            await self._read_direct_chats()
        joined = {name for room, name in timeline.configured.items() if room in timeline.rooms}
        wanted = {name: "" for name in self.config.rooms if name not in joined}
        wanted |= self._replacements()
        wanted |= {room_id: invite.sender for room_id, invite in self._invites.items()}
        self.refusals = {name: why for name, why in self.refusals.items() if name in wanted}
        for name, member in wanted.items():
            due, waits = self._retries.get(name, (0, back_off(30, 900)))
            if monotonic() >= due:
                self._retries[name] = monotonic() + next(waits), waits
                await self._join(name, member)

    def _replacements(self) -> dict[str, str]:
        """The upgraded rooms that are still to be joined, each with the user who made it."""
        rooms = self.timeline.rooms
        return {
            room.replacement: room.tombstone.sender
            for room in rooms.values()
            if room.tombstone and room.replacement and room.replacement not in rooms
        }

    async def _join(self, name: str, member: str) -> None:
        """`member` is a user in the room, if one is known, whose server can let the bot in."""
        try:
            if name in self.config.rooms:
                room_id = name
                if name.startswith("#"):
                    room_id = checked(await self.client.room_resolve_alias(name)).room_id
                # Known before joining, so that an invite to a closed room is recognised.
                self.timeline.configured[room_id] = name
            if (invite := self._invites.get(name)) and invite.content.get("is_direct") is True:
                await self._note_direct_chat(name, invite.sender)
            servers = [*self.config.via, member.partition(":")[2], name.partition(":")[2]]
            await self.client.join_via(name, list(filter(None, servers)))
        except RequestError as error:
            logger.warning("%s: cannot join %s: %s", self.config.name, name, error)
            self.refusals[name] = f"cannot join {name}: {error}"
            if not error.is_final:
                return
        else:
            logger.info("%s: joined %s", self.config.name, name)
        self._invites.pop(name, None)

    async def _read_direct_chats(self) -> dict[str, list[str]]:
        """The account's `m.direct`, which lists the direct chats with each user."""
        try:
            listed = checked(await self.client.list_direct_rooms()).rooms
        except RequestError as error:
            if not error.is_final:
                raise
            listed = {}
        direct = {user: rooms for user, rooms in listed.items() if isinstance(rooms, list)}
        self.timeline.direct |= {str(room) for rooms in direct.values() for room in rooms}
        return direct

    async def _note_direct_chat(self, room_id: str, user: str) -> None:
        """Only the invite says that a room is a direct chat, so the account must remember it."""
        direct = await self._read_direct_chats()
        if room_id not in direct.setdefault(user, []):
            direct[user].append(room_id)
            await self.client.set_direct_rooms(direct)
        self.timeline.direct.add(room_id)
