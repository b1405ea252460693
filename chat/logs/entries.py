"""What a reader finds in a log."""

import reprlib
from dataclasses import dataclass

from ..message import MembershipEvent, Message


@dataclass(frozen=True)
class NewChannel:
    """The entries that follow are those of another channel."""

    name: str


@dataclass(frozen=True)
class Unreadable:
    line: int
    text: str

    @staticmethod
    def of(line: int, value: object) -> "Unreadable":
        """For a row or an event that was parsed, but makes no sense."""
        return Unreadable(line, value if isinstance(value, str) else reprlib.repr(value))


Entry = Message | MembershipEvent
Found = Entry | NewChannel | Unreadable
