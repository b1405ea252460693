"""Standing orders not to speak, from `!quiet`, `!ignore` and `!notyou`."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal

from .store.tables import Record, Restraint

Kind = Literal["quiet", "ignored", "dismissed"]
EVERYONE = ""


class Restraints:
    def __init__(self, stored: Iterable[Restraint]) -> None:
        self._until = {(r.channel_id, r.kind, r.person): r.until for r in stored}
        self._unsaved: list[Restraint] = []

    def holds(self, kind: Kind, message: Record) -> bool:
        key = message.channel_id, kind, EVERYONE if kind == "quiet" else message.person
        if key not in self._until:
            return False
        until = self._until[key]
        return until is None or datetime.now(UTC) < until

    def impose(self, kind: Kind, channel_id: int, person: str, until: datetime | None) -> None:
        self._until[channel_id, kind, person] = until
        self._unsaved.append(
            Restraint(channel_id=channel_id, kind=kind, person=person, until=until)
        )

    def lift(self, kind: Kind, channel_id: int, person: str) -> None:
        self.impose(kind, channel_id, person, datetime.now(UTC))

    def take_unsaved(self) -> list[Restraint]:
        unsaved, self._unsaved = self._unsaved, []
        return unsaved
