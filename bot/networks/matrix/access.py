"""Who can read a room, and since when."""

from datetime import datetime
from itertools import islice
from typing import NamedTuple

from rarm.chat.logs.matrix_events import RoomEvent, at, text_at

from ..audience import BEGINNING, END
from .clock import TOLERATED_SECONDS, time_of

PRESENT = "join", "invite"
OPEN = "shared", "world_readable"


class _Member(NamedTuple):
    """The time of arrival can be uncertain. Each use takes the bound that reveals less."""

    event_id: str
    membership: str
    earliest_arrival: int  # in the server's milliseconds
    latest_arrival: datetime


class Access:
    def __init__(self) -> None:
        self.direct = False  # a direct chat stays private though it has a name
        self._members: dict[str, _Member] = {}
        self._labels: dict[str, int] = {}  # when the room got its name, and its alias
        self._hidden_until = BEGINNING
        self._encrypted = False  # then a newcomer has no keys for earlier messages

    @property
    def arrived(self) -> datetime:
        return max((member.latest_arrival for member in self._members.values()), default=END)

    @property
    def hidden_until(self) -> datetime:
        return END if self._encrypted else self._hidden_until

    def was_private(self, milliseconds: float) -> bool:
        """One sync can bring a private line, and after it the change that opens its room."""
        present = (m for m in self._members.values() if m.earliest_arrival <= milliseconds)
        crowded = len(list(islice(present, 3))) > 2
        labelled = any(since <= milliseconds for since in self._labels.values())
        return not crowded and (self.direct or not labelled)

    def note(self, event: RoomEvent) -> None:
        # Cut off at the present, a change could seem earlier than a message that it followed.
        time = time_of(event, TOLERATED_SECONDS)
        match event.type, event.state_key:
            case "m.room.member", str(user):
                self._note_member(user, event, time)
            case "m.room.name", "":
                self._note_label("name", event)
            case "m.room.canonical_alias", "":
                self._note_label("alias", event)
            case "m.room.encryption", "":
                self._encrypted = True
            case "m.room.history_visibility", "":
                # Each message keeps the visibility that it was sent under.
                is_open = at(event.content, "history_visibility") in OPEN
                self._hidden_until = time if is_open else END

    def _note_member(self, user: str, event: RoomEvent, time: datetime) -> None:
        known = self._members.pop(user, None)
        membership = at(event.content, "membership")
        if membership not in PRESENT:
            return
        joined_before = at(event.prev_content, "membership") == "join"
        earliest = 0 if joined_before else event.milliseconds
        if known:
            earliest = known.earliest_arrival
            # A new name or avatar is no arrival, unless events were missed before it.
            replaced = text_at(event.source, "unsigned", "replaces_state") or ""
            if known.membership == membership and known.event_id in (event.id, replaced):
                time = known.latest_arrival
        self._members[user] = _Member(event.id, membership, earliest, time)

    def _note_label(self, field: str, event: RoomEvent) -> None:
        if text_at(event.content, field):
            had_one = text_at(event.prev_content, field)
            self._labels.setdefault(field, 0 if had_one else event.milliseconds)
        else:
            self._labels.pop(field, None)
