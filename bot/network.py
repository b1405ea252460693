"""What the bot needs of a chat network. IRC and Matrix differ only in how they provide it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from random import uniform
from typing import Protocol

from .config import Manners

ME = "*"  # the bot's own person id, whatever name it goes by


@dataclass(frozen=True)
class Place:
    """A channel, a room or a private conversation."""

    name: str
    alias: str | None = None
    private: bool = False


@dataclass(frozen=True, kw_only=True)
class Heard:
    """A chat message. A `person` is an id that outlasts a change of name."""

    place: Place
    event_id: str
    time: datetime
    person: str
    speaker: str
    text: str
    called_person: str | None = None
    called_name: str | None = None
    reply_to_event: str | None = None
    thread: str | None = None
    automated: bool = False  # a notice, or from a flagged bot
    history: bool = False  # replayed from before the bot joined
    moderator: bool = False


@dataclass(frozen=True)
class Edited:
    place: Place
    event_id: str
    edit_id: str
    person: str
    text: str


@dataclass(frozen=True)
class Redacted:
    place: Place
    event_id: str


Event = Heard | Edited | Redacted


@dataclass(frozen=True, kw_only=True)
class Reply:
    """Plain text for the author of a message. `items` are its lines, or the entries of a list."""

    place: Place
    event_id: str
    thread: str | None
    person: str
    speaker: str
    items: Sequence[str]


class Inbox(Protocol):
    """Where a network leaves what it hears."""

    async def deliver(self, events: Sequence[Event], cursor: str | None = None) -> None:
        """Return once the events are stored, together with the point to resume from."""

    async def cursor(self) -> str | None: ...


class Network(Protocol):
    name: str

    @property
    def my_name(self) -> str: ...

    async def run(self, inbox: Inbox) -> None:
        """Stay connected until stopped. Raises RarmError where trying again cannot help."""

    def send(self, reply: Reply) -> None:
        """Queue a reply. Once sent, it is heard like any other message."""

    async def drain(self) -> None:
        """Return once nothing waits to be sent or delivered."""

    def stop(self) -> None:
        """Make `run` hang up, deliver what it has heard, and return."""

    def manners(self, place: Place) -> Manners: ...

    def members(self, place: Place) -> Mapping[str, str]:
        """The name of each person who is there now."""


def back_off(first: float = 1, longest: float = 120) -> Iterator[float]:
    """Ever longer waits, in seconds, with jitter so that bots do not retry in step."""
    while True:
        yield first * uniform(0.8, 1.2)
        first = min(2 * first, longest)
