"""The frozen values that every step shares."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from rarm.chat.message import Addressee

ME = "*"  # the bot's own person id, whatever name it goes by
Format = Literal["jsonl", "csv", "text", "html", "links", "raw", "scenes"]


@dataclass(frozen=True)
class Place:
    """A channel, a room or a private conversation, as its network knows it."""

    name: str
    alias: str | None = None
    private: bool = False


@dataclass(frozen=True, kw_only=True)
class Channel(Place):
    """A place that the store knows. In a post, `private` says what it was at that time."""

    id: int
    network: str
    erasures: int = field(default=0, compare=False)  # what was read before the latest is outdated

    @property
    def title(self) -> str:
        return self.alias or self.name


@dataclass(frozen=True, kw_only=True)
class Utterance:
    """What someone said. A `person` is an id that outlasts a change of name."""

    event_id: str
    time: datetime
    person: str
    speaker: str
    text: str
    account: str | None = None
    called_person: str | None = None
    called_name: str | None = None
    also_called: tuple[Addressee, ...] = ()
    thread: str | None = None
    automated: bool = False  # a notice, or from a flagged bot
    history: bool = False  # replayed from before the bot joined
    moderator: bool = False
    closed: bool = False  # said in a secret, invite-only or keyed IRC channel


@dataclass(frozen=True)
class Command:
    name: str
    argument: str = ""


@dataclass(frozen=True, kw_only=True)
class Post(Utterance):
    """A message that has been through the store."""

    id: int | None  # none for one that is off the record, and so was not kept
    channel: Channel
    quoted: int | None = None  # the post that a protocol reply is to
    is_command: bool = False  # a command or its output, which the models do not see
    command: Command | None = None  # until it has been decided on
    partial: bool = False  # an `!optin` or a `!forget` that spared what may be someone else's
    edit_id: str | None = None
    edited: datetime | None = None  # when an edit had it judged again

    @property
    def off_record(self) -> bool:
        """Its author wrote `[nolog]` or has opted out, or it is a choice such as `!forget`."""
        return self.id is None


@dataclass(frozen=True)
class Recipient:
    """Whom the bot was asked to tell something."""

    person: str
    name: str


@dataclass(frozen=True)
class Lesson:
    """What a moderator taught the bot in a channel."""

    question: str
    answer: str
