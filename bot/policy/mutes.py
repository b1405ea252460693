"""Standing orders not to speak, from `!quiet`, `!ignore` and `!notyou`."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from ..values import Post

Kind = Literal["quiet", "ignored", "dismissed"]
EVERYONE = ""
LIFTED = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Mute:
    kind: Kind
    channel_id: int
    person: str
    until: datetime | None = None  # none for good


class Mutes:
    def __init__(self, stored: Iterable[Mute]) -> None:
        self._until = {(r.kind, r.channel_id, r.person): r.until for r in stored}
        self._unsaved: list[Mute] = []

    def holds(self, kind: Kind, post: Post, now: datetime) -> bool:
        person = EVERYONE if kind == "quiet" else post.person
        until = self._until.get((kind, post.channel.id, person), LIFTED)
        return until is None or now < until

    def add(self, mute: Mute) -> None:
        self._until[mute.kind, mute.channel_id, mute.person] = mute.until
        self._unsaved.append(mute)

    def lift(self, kind: Kind, channel_id: int, person: str) -> None:
        if self._until.get((kind, channel_id, person), LIFTED) != LIFTED:
            self.add(Mute(kind, channel_id, person, LIFTED))

    def discard(self, ended: Iterable[Mute]) -> None:
        """Those that the store has deleted. One that was imposed again meanwhile stays."""
        for mute in ended:
            key = mute.kind, mute.channel_id, mute.person
            if key in self._until and self._until[key] == mute.until:
                del self._until[key]

    def take_unsaved(self) -> list[Mute]:
        unsaved = self._unsaved
        self._unsaved = []
        return unsaved
