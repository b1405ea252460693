"""What a reader finds in a log."""

from dataclasses import dataclass

from ..message import Message, Movement


@dataclass(frozen=True)
class NewChannel:
    """The entries that follow are those of another channel."""

    name: str


@dataclass(frozen=True)
class Unreadable:
    line: int


Entry = Message | Movement
Found = Entry | NewChannel | Unreadable
