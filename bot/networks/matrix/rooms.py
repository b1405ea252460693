"""Turns a room's events into what the bot hears."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from math import inf
from typing import Any

from nio import MatrixRoom

from rarm.bot.policy.privacy import without_nolog
from rarm.bot.values import ME, Place
from rarm.model.features.calls import NICK, find_call
from rarm.model.logs.matrix_events import Content, at, membership_change, read_content, text_at
from rarm.model.message import Change, Movement

from ..events import Edited, Event, Heard, Moved, Redacted
from .privacy import Privacy

TOLERATED_SECONDS = 5


class Room:
    """A joined room: nio's view of it, and what nio leaves out."""

    def __init__(self, state: MatrixRoom, moderator_level: int) -> None:
        self.state = state
        self.moderator_level = moderator_level
        self.configured_as: str | None = None
        self.joined_at = 0  # the server's time, in milliseconds
        self._creators: set[str] = set()
        self._power_levels: Any = None
        self._privacy = Privacy()

    @property
    def place(self) -> Place:
        return self.place_at(inf)

    def place_at(self, milliseconds: float) -> Place:
        state, configured = self.state, self.configured_as
        alias = configured if configured and configured.startswith("#") else state.canonical_alias
        private = not configured and self._privacy.held_at(milliseconds)
        return Place(state.room_id, alias, private)

    @property
    def my_name(self) -> str:
        """The bot's display name if that is one word, or else its user name."""
        shown = self.name(self.state.own_user_id)
        return shown if re.fullmatch(NICK, shown) else user_name(self.state.own_user_id)

    def person(self, user: str) -> str:
        return ME if user == self.state.own_user_id else user

    def name(self, user: str) -> str:
        """A display name, with the user id added where two people share it."""
        name: str = self.state.user_name(user) or user
        return " ".join(name.split()) or user

    def note_state(self, event: Any) -> None:
        sender, kind, content = text_at(event, "sender"), at(event, "type"), at(event, "content")
        self._privacy.note(event, _milliseconds(event))
        if kind == "m.room.create" and at(event, "state_key") == "" and sender:
            # From room version 12, creators outrank everyone, but have no power level.
            version, others = (
                text_at(content, "room_version") or "1",
                at(content, "additional_creators"),
            )
            if version.isdecimal() and int(version) >= 12:
                self._creators = {sender, *map(str, others if isinstance(others, list) else [])}
        if kind == "m.room.power_levels" and at(event, "state_key") == "":
            self._power_levels = content
        if membership_change(event) == "join" and event["state_key"] == self.state.own_user_id:
            self.joined_at = _milliseconds(event)

    def hear(self, event: Any, authors: Mapping[str, str], history: bool) -> Event | None:
        """`authors` has the sender of the message that this one replies to, where that is known."""
        sender, event_id = text_at(event, "sender"), text_at(event, "event_id")
        if not sender or not event_id:
            return None
        place = self.place_at(_milliseconds(event))
        if change := membership_change(event):
            return self._moved(event, change, history)
        if at(event, "type") == "m.room.redaction":
            target = text_at(event, "redacts") or text_at(event, "content", "redacts")
            return Redacted(place, target) if target else None
        content = (
            read_content(at(event, "content")) if at(event, "type") == "m.room.message" else None
        )
        if not content or not content.text:
            return None
        if content.replaces:
            return Edited(
                place, content.replaces, event_id, self.person(sender), content.text, _time(event)
            )
        called = self._called(place, sender, content, authors.get(content.reply_to or ""))
        return Heard(
            place=place,
            event_id=event_id,
            time=_time(event),
            person=self.person(sender),
            speaker=self.name(sender),
            text=content.text,
            called_person=called and self.person(called),
            called_name=called and self.name(called),
            reply_to_event=content.reply_to,
            thread=content.thread,
            automated=content.notice,
            history=history or _milliseconds(event) < self.joined_at,
            moderator=sender in self._creators or self._level(sender) >= self.moderator_level,
        )

    def _moved(self, event: Any, kind: Change, history: bool) -> Moved:
        user, sender = event["state_key"], event["sender"]
        before = text_at(event, "unsigned", "prev_content", "displayname")
        after = text_at(event, "content", "displayname")
        renamed, moderated = kind == "rename", user != sender
        movement = Movement(
            time=_time(event),
            kind=kind,
            person=self.person(user),
            name=(after if kind == "join" else before) or user,
            other_person=self.person(sender) if moderated else None,
            other=(after or user) if renamed else self.name(sender) if moderated else None,
            reason=text_at(event, "content", "reason"),
        )
        history = history or _milliseconds(event) < self.joined_at
        place = self.place_at(_milliseconds(event))
        return Moved(place=place, event_id=event["event_id"], movement=movement, history=history)

    def _called(
        self, place: Place, sender: str, content: Content, replied_to: str | None
    ) -> str | None:
        me: str = self.state.own_user_id
        if sender == me:
            return next(iter(content.mentions), replied_to)
        if place.private:
            return me
        names = self._names()
        call = find_call(without_nolog(content.text), names, self.my_name.casefold())
        # Pills and replies say exactly who is meant, so they settle a name that two people share.
        typed = names.get(call.name, []) if call else []
        marked = [*content.mentions, *filter(None, [replied_to])]
        candidates = [
            *(user for user in typed if user in marked),
            *(typed if len(typed) == 1 else []),
            *(user for user in marked if user == me),
            *marked,
        ]
        return next((user for user in candidates if user != sender), None)

    def _names(self) -> dict[str, list[str]]:
        """Who each typed name could mean: by display name, or failing that by user name."""
        names: dict[str, list[str]] = {}
        for user in self.state.users:
            names.setdefault(user_name(user).casefold(), []).append(user)
        shown: dict[str, list[str]] = {}
        for user, member in self.state.users.items():
            shown.setdefault(member.name.casefold(), []).append(user)
        return names | shown

    def _level(self, user: str) -> int:
        levels = at(self._power_levels, "users", user), at(self._power_levels, "users_default")
        return next((level for level in levels if isinstance(level, int)), 0)


def user_name(user: str) -> str:
    return user[1:].partition(":")[0]


def _milliseconds(event: Any) -> int:
    stamp = at(event, "origin_server_ts")
    return stamp if isinstance(stamp, int) else 0


def _time(event: Any) -> datetime:
    """By the bot's clock. Where the server's is off, the event's age tells."""
    now, seconds = datetime.now(UTC).timestamp(), _milliseconds(event) / 1000
    age = at(event, "unsigned", "age")
    if isinstance(age, int) and abs(now - age / 1000 - seconds) > TOLERATED_SECONDS:
        seconds = now - age / 1000
    return datetime.fromtimestamp(max(0, min(seconds, now)), UTC)
