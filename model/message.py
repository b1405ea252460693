"""What goes into the tracker, and what comes out."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

Basis = Literal["explicit", "inferred", "room", "noise"]
Change = Literal["join", "leave", "rename", "kick", "ban", "unban"]


@dataclass(frozen=True, kw_only=True)
class Message:
    """One chat message. `addressee` and `reply_to` hold what the platform already knows."""

    line: int
    time: datetime
    speaker: str
    text: str
    addressee: str | None = None
    reply_to: int | None = None


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """Who a message is for. docs/verdicts.md explains each field."""

    line: int
    time: datetime
    speaker: str
    text: str
    addressee: str | None
    basis: Basis
    confidence: float
    actionable: bool
    reply_to: int | None
    conversation: int

    def as_dict(self) -> dict[str, Any]:
        """The verdict as JSON values."""
        return vars(self) | {"time": self.time.isoformat()}
