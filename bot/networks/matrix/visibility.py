"""Since when everyone in a room has been able to read it."""

from datetime import datetime
from typing import Any, NamedTuple

from rarm.chat.logs.matrix_events import at, text_at

from ..audience import BEGINNING, END
from .clock import TOLERATED_SECONDS, time_of
from .privacy import PRESENT

OPEN = "shared", "world_readable"


class _Member(NamedTuple):
    event_id: str | None
    membership: str
    arrived: datetime


class Visibility:
    def __init__(self) -> None:
        self._members: dict[str, _Member] = {}
        self._hidden_until = BEGINNING
        self._encrypted = False  # then a newcomer has no keys for earlier messages

    @property
    def arrived(self) -> datetime:
        return max((member.arrived for member in self._members.values()), default=END)

    @property
    def hidden_until(self) -> datetime:
        return END if self._encrypted else self._hidden_until

    def note(self, event: Any) -> None:
        # Cut off at the present, a change could seem earlier than a message that it followed.
        time = time_of(event, TOLERATED_SECONDS)
        match at(event, "type"), at(event, "state_key"):
            case "m.room.encryption", "":
                self._encrypted = True
            case "m.room.history_visibility", "":
                # Each message keeps the visibility that it was sent under.
                is_open = text_at(event, "content", "history_visibility") in OPEN
                self._hidden_until = time if is_open else END
            case "m.room.member", str(user):
                self._note_member(user, event, time)

    def _note_member(self, user: str, event: Any, time: datetime) -> None:
        """A new name or avatar is no arrival, unless events were missed before it."""
        known = self._members.pop(user, None)
        membership = text_at(event, "content", "membership")
        if not membership or membership not in PRESENT:
            return
        event_id = text_at(event, "event_id")
        follows = event_id, text_at(event, "unsigned", "replaces_state")
        if known and known.membership == membership and known.event_id in follows:
            time = known.arrived
        self._members[user] = _Member(event_id, membership, time)
