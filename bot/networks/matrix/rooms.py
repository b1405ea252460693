"""A joined room: nio's view of it, and what nio leaves out."""

import re
from math import inf
from typing import Any

from nio import MatrixRoom

from rarm.bot.values import ME, Place
from rarm.chat.calls import NICK
from rarm.chat.logs.matrix_events import RoomEvent, at, strings_at, text_at, user_name

from ..audience import BEGINNING, Audience
from .access import Access
from .bridges import seems_bridged


class Room:
    def __init__(self, state: MatrixRoom, moderator_level: int) -> None:
        self.state = state
        self.id: str = state.room_id
        self.me: str = state.own_user_id
        self.moderator_level = moderator_level
        self.configured_as: str | None = None
        self.access = Access()
        self.predecessor: str | None = None  # what it claims to be an upgrade of
        self.tombstone: RoomEvent | None = None  # the event that closed it for an upgrade
        self.successor: Room | None = None  # its upgrade, once each room names the other
        self._bridges: dict[tuple[str, str], bool] = {}  # whether each announced one is still on
        self._bots: set[str] = set()  # those whose last message was a notice, or relayed
        self._joined_at = 0  # the server's time, in milliseconds
        self._creators: set[str] | None = None
        self._power_levels: Any = None

    @property
    def place(self) -> Place:
        return self.place_at(inf)

    def place_at(self, milliseconds: float) -> Place:
        """A room that has been upgraded is one place with its successor."""
        private = not self.configured_as and self.access.was_private(milliseconds)
        latest = self
        while latest.successor:
            latest = latest.successor
        alias = latest.configured_as
        if alias in (None, latest.id):
            alias = latest.state.canonical_alias
        return Place(latest.id, alias, private)

    @property
    def replacement(self) -> str | None:
        return text_at(self.tombstone.content, "replacement_room") if self.tombstone else None

    def is_history(self, milliseconds: int) -> bool:
        """Whether an event is only context. A direct chat's first lines can precede the join."""
        before_joining = milliseconds < self._joined_at and not self.place_at(milliseconds).private
        return before_joining or self.tombstone is not None

    @property
    def my_name(self) -> str:
        """The bot's display name if that is one word, or else its user name."""
        shown = self.name(self.me)
        return shown if re.fullmatch(NICK, shown) else user_name(self.me)

    @property
    def members(self) -> dict[str, str]:
        return {self.person(user): self.name(user) for user in self.state.users}

    @property
    def audience(self) -> Audience:
        """In a private room, the store gives each person only their own conversation."""
        return Audience(
            members=self.members,
            bots=frozenset(self._bots),
            arrived=BEGINNING if self.place.private else self.access.arrived,
            hidden_until=self.access.hidden_until,
        )

    def note_sender(self, user: str, is_bot: bool) -> None:
        if is_bot:
            self._bots.add(user)
        else:
            self._bots.discard(user)

    def person(self, user: str) -> str:
        return ME if user == self.me else user

    def name(self, user: str) -> str:
        """A display name, with the user id added where two people share it."""
        name: str = self.state.user_name(user) or user
        return " ".join(name.split()) or user

    def users_by_name(self) -> dict[str, list[str]]:
        """Who each typed name could mean: by display name, or failing that by user name."""
        names: dict[str, list[str]] = {}
        for user in self.state.users:
            names.setdefault(user_name(user).casefold(), []).append(user)
        shown: dict[str, list[str]] = {}
        for user, member in self.state.users.items():
            shown.setdefault(member.name.casefold(), []).append(user)
        return names | shown

    def is_moderator(self, user: str) -> bool:
        levels = at(self._power_levels, "users", user), at(self._power_levels, "users_default")
        level = next((level for level in levels if isinstance(level, int)), 0)
        return user in (self._creators or ()) or level >= self.moderator_level

    def is_bridged_for(self, person: str) -> bool:
        return any(self._bridges.values()) or seems_bridged(person, self.state.users)

    def note_state(self, event: RoomEvent) -> None:
        self.access.note(event)
        match event.type, event.state_key:
            case "m.room.member", self.me if event.membership_change == "join":
                self._joined_at = event.milliseconds
                self.access.direct |= at(event.prev_content, "is_direct") is True
            case "m.room.create", "" if self._creators is None:
                self.predecessor = text_at(event.content, "predecessor", "room_id")
                self._creators = _creators(event)
            case "m.room.power_levels", "":
                self._power_levels = event.content
            case "m.room.tombstone", "":
                self.tombstone = event if text_at(event.content, "replacement_room") else None
            case "m.bridge" | "uk.half-shot.bridge" as kind, str(key):
                self._bridges[kind, key] = bool(event.content)


def _creators(create: RoomEvent) -> set[str]:
    """From room version 12, creators outrank everyone, but have no power level."""
    version = text_at(create.content, "room_version") or "1"
    if version.isdecimal() and int(version) >= 12:
        return {create.sender, *strings_at(create.content, "additional_creators")}
    return set()
