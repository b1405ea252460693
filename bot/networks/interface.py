"""What the bot needs of a chat network. IRC and Matrix differ only in how they provide it."""

import re
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Protocol

from pydantic import field_validator

from rarm.chat.errors import RarmError
from rarm.chat.relays import relay_pattern

from ..health import StageHealth
from ..schema.fields import Table, like
from ..schema.settings import ChannelConfig
from ..values import Place, Post
from .audience import Audience
from .events import Dispatch, Event


@dataclass(frozen=True)
class Inbox:
    """`deliver` returns once the events are stored, with the `cursor` to resume from, if any."""

    deliver: Callable[[Sequence[Event], str | None], Awaitable[None]]
    cursor: Callable[[], Awaitable[str | None]]


class Network(Protocol):
    name: str

    def my_name(self, place: Place) -> str:
        """The one word that people there call the bot."""

    @property
    def connected(self) -> bool: ...

    @property
    def backlog(self) -> int:
        """How many events wait to be stored, and replies to be sent."""

    @property
    def sending(self) -> StageHealth: ...

    @property
    def refusals(self) -> Sequence[str]:
        """What the server has refused and may still refuse, in its own words. It is bounded."""

    async def check(self) -> Sequence[str] | None:
        """Log in and leave, joining nothing. Lists what the server keeps back. Raises RarmError."""

    async def run(self, inbox: Inbox) -> None:
        """Stay connected until stopped. Raises RarmError where trying again cannot help."""

    def send(self, dispatch: Dispatch) -> None:
        """Queue a reply. Once sent, it is heard like any other message."""

    def typing(self, place: Place) -> AbstractContextManager[None]:
        """Show the bot as typing meanwhile, where the network can."""

    def notify(self, place: Place, person: str, text: str) -> None:
        """Queue a notice for someone there, as quietly as the network allows."""

    async def hand_over(self, request: Post, file: Path, text: str) -> None:
        """Privately send a post's author a file, or where files cannot go, just the text."""

    async def drain(self) -> None:
        """Return once nothing waits to be sent or delivered."""

    def stop(self) -> None:
        """Make `run` hang up, deliver what it has heard, and return."""

    def configured_as(self, place: Place, names: Collection[str]) -> str:
        """Which of these names, as an operator wrote them, means the place. Else its own."""

    def members(self, place: Place) -> Mapping[str, str]:
        """The name of each person who is there now."""

    def moderates(self, place: Place, post: Post) -> bool:
        """Whether a post's author is a moderator there, wherever they said it."""

    def audience(self, place: Place) -> Audience:
        """Who would read a line there now. Where that is unknown, it has seen nothing."""


class NetworkConfig(Table):
    """A network's table in the config."""

    name: Annotated[str, like(r"[\w.-]+", "libera")]
    relay_pattern: re.Pattern[str] | None = None

    @field_validator("relay_pattern", mode="before")
    @classmethod
    def _with_both_groups(cls, source: object) -> object:
        try:
            return relay_pattern(source) if isinstance(source, str) else source
        except RarmError as error:
            raise ValueError(error) from None

    @property
    @abstractmethod
    def joins(self) -> Sequence[str]:
        """The names of the channels to join."""

    @property
    @abstractmethod
    def channel_tables(self) -> Mapping[str, ChannelConfig]:
        """The settings of single channels, by name."""

    def own_server(self, announce: bool = True) -> AbstractContextManager[object]:
        """Runs the server too, where the table asks for that."""
        return nullcontext()
