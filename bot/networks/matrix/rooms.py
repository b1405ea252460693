"""A joined room: nio's view of it, and what nio leaves out."""

import re
from math import inf
from typing import Any

from nio import MatrixRoom

from rarm.bot.values import ME, Place
from rarm.chat.calls import NICK
from rarm.chat.logs.matrix_events import at, membership_change, text_at, user_name

from ..audience import BEGINNING, Audience
from .bridges import Bridges
from .clock import milliseconds
from .privacy import Privacy
from .visibility import Visibility


class Room:
    def __init__(self, state: MatrixRoom, moderator_level: int) -> None:
        self.state = state
        self.moderator_level = moderator_level
        self.configured_as: str | None = None
        self.privacy = Privacy()
        self.bridges = Bridges()
        self.predecessor: str | None = None  # what it claims to be an upgrade of
        self.tombstone: Any = None
        self.successor: Room | None = None  # once both rooms agree
        self._visibility = Visibility()
        self._bots: set[str] = set()  # those whose last message was a notice, or relayed
        self._joined_at = 0  # the server's time, in milliseconds
        self._creators: set[str] | None = None
        self._power_levels: Any = None

    @property
    def place(self) -> Place:
        return self.place_at(inf)

    def place_at(self, milliseconds: float) -> Place:
        """A room that has been upgraded is one place with its successor."""
        private = not self.configured_as and self.privacy.held_at(milliseconds)
        latest = self
        while latest.successor:
            latest = latest.successor
        state = latest.state
        configured = latest.configured_as
        alias = configured if configured not in (None, state.room_id) else state.canonical_alias
        return Place(state.room_id, alias, private)

    @property
    def replacement(self) -> str | None:
        return text_at(self.tombstone, "content", "replacement_room")

    def is_history(self, milliseconds: int) -> bool:
        """Whoever opens a direct chat may write before the bot has come."""
        before_joining = milliseconds < self._joined_at and not self.place_at(milliseconds).private
        return before_joining or self.tombstone is not None

    @property
    def my_name(self) -> str:
        """The bot's display name if that is one word, or else its user name."""
        shown = self.name(self.state.own_user_id)
        return shown if re.fullmatch(NICK, shown) else user_name(self.state.own_user_id)

    @property
    def members(self) -> dict[str, str]:
        return {self.person(user): self.name(user) for user in self.state.users}

    @property
    def audience(self) -> Audience:
        """In a private room, the store gives each person only their own conversation."""
        return Audience(
            members=self.members,
            bots=frozenset(self._bots),
            arrived=BEGINNING if self.place.private else self._visibility.arrived,
            hidden_until=self._visibility.hidden_until,
        )

    def note_sender(self, user: str, is_bot: bool) -> None:
        if is_bot:
            self._bots.add(user)
        else:
            self._bots.discard(user)

    def person(self, user: str) -> str:
        return ME if user == self.state.own_user_id else user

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

    def note_state(self, event: Any) -> None:
        self.privacy.note(event, milliseconds(event))
        self._visibility.note(event)
        self.bridges.note(event)
        content = at(event, "content")
        match at(event, "type"), at(event, "state_key"):
            case "m.room.create", "" if self._creators is None:
                self.predecessor = text_at(content, "predecessor", "room_id")
                self._creators = _creators(event)
            case "m.room.power_levels", "":
                self._power_levels = content
            case "m.room.tombstone", "":
                self.tombstone = event if text_at(content, "replacement_room") else None
            case _, self.state.own_user_id if membership_change(event) == "join":
                self._joined_at = milliseconds(event)
                self.privacy.direct |= at(event, "unsigned", "prev_content", "is_direct") is True


def _creators(create: Any) -> set[str]:
    """From room version 12, creators outrank everyone, but have no power level."""
    version = text_at(create, "content", "room_version") or "1"
    others = at(create, "content", "additional_creators")
    if not (version.isdecimal() and int(version) >= 12):
        return set()
    return set(map(str, [at(create, "sender"), *(others if isinstance(others, list) else [])]))
