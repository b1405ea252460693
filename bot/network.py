"""What the bot needs of a chat network. IRC and Matrix differ only in how they provide it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from random import uniform
from typing import Protocol

from rarm.model.message import Change

from .config import Config
from .config.networks import ChannelConfig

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
    nick: str | None = None  # on IRC, the id that the person would get after a reconnection
    account: str | None = None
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


@dataclass(frozen=True, kw_only=True)
class Happened:
    """A change in who is there."""

    place: Place
    event_id: str
    time: datetime
    kind: Change
    person: str | None  # none for a ban's mask
    name: str
    nick: str | None = None
    account: str | None = None
    other_person: str | None = None
    other: str | None = None  # their new name, or who did it
    reason: str | None = None
    history: bool = False


Event = Heard | Edited | Redacted | Happened


@dataclass(frozen=True, kw_only=True)
class Reply:
    """Plain text for the author of a message. `items` are its lines, or the entries of a list."""

    place: Place
    event_id: str  # empty where it answers no message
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

    @property
    def connected(self) -> bool: ...

    @property
    def backlog(self) -> int:
        """How many events wait to be stored, and replies to be sent."""

    async def check(self) -> None:
        """Log in and leave again, without joining anything. Raises RarmError."""

    async def run(self, inbox: Inbox) -> None:
        """Stay connected until stopped. Raises RarmError where trying again cannot help."""

    def send(self, reply: Reply) -> None:
        """Queue a reply. Once sent, it is heard like any other message."""

    def notify(self, place: Place, person: str, text: str) -> None:
        """Queue a notice for someone there, as quietly as the network allows."""

    async def hand_over(self, place: Place, person: str, file: Path, text: str) -> None:
        """Privately send someone there a file, or where files cannot go, just the text."""

    async def drain(self) -> None:
        """Return once nothing waits to be sent or delivered."""

    def stop(self) -> None:
        """Make `run` hang up, deliver what it has heard, and return."""

    def settings(self, place: Place, config: Config) -> ChannelConfig:
        """The place's own table in a config, which may be newer than the connection."""

    def members(self, place: Place) -> Mapping[str, str]:
        """The name of each person who is there now."""


def back_off(first: float = 1, longest: float = 120) -> Iterator[float]:
    """Ever longer waits, in seconds, with jitter so that bots do not retry in step."""
    while True:
        yield first * uniform(0.8, 1.2)
        first = min(2 * first, longest)
