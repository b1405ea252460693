"""Until when a room was a conversation of two."""

from itertools import islice
from typing import Any

from rarm.chat.logs.matrix_events import at, text_at

PRESENT = "join", "invite"
LABELS = {"m.room.name": "name", "m.room.canonical_alias": "alias"}


class Privacy:
    """One sync can bring a private line, and after it the change that opens its room."""

    def __init__(self) -> None:
        self.direct = False  # then a name does not open it
        self._arrivals: dict[str, int] = {}  # each member's, by the server's clock
        self._labels: dict[str, int] = {}  # when the room got its name, and its alias

    def held_at(self, milliseconds: float) -> bool:
        members = (since for since in self._arrivals.values() if since <= milliseconds)
        crowded = len(list(islice(members, 3))) > 2
        labelled = any(since <= milliseconds for since in self._labels.values())
        return not crowded and (self.direct or not labelled)

    def note(self, event: Any, milliseconds: int) -> None:
        kind = text_at(event, "type")
        key = at(event, "state_key")
        now = at(event, "content")
        before = at(event, "unsigned", "prev_content")
        if kind == "m.room.member" and isinstance(key, str):
            joined_before = at(before, "membership") == "join"
            _update(
                self._arrivals,
                key,
                at(now, "membership") in PRESENT,
                0 if joined_before else milliseconds,
            )
        elif kind in LABELS and key == "":
            holds, held = (bool(text_at(content, LABELS[kind])) for content in (now, before))
            _update(self._labels, kind, holds, 0 if held else milliseconds)


def _update(times: dict[str, int], key: str, holds: bool, since: int) -> None:
    if holds:
        times.setdefault(key, since)
    else:
        times.pop(key, None)
