"""What a reader finds in a log."""

from dataclasses import dataclass
from datetime import datetime

from ..message import Change, Message


@dataclass(frozen=True, kw_only=True)
class Happening:
    """A change in who is there. It gets no verdict."""

    time: datetime
    kind: Change
    name: str  # whom it happened to, or a ban's mask
    other: str | None = None  # their new name, or who did it
    reason: str | None = None


@dataclass(frozen=True)
class NewChannel:
    """The entries that follow are those of another channel."""

    name: str


@dataclass(frozen=True)
class Unreadable:
    line: int


Entry = Message | Happening
Found = Entry | NewChannel | Unreadable
