"""What every network gives the bot, and what it takes."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from rarm.model.message import Movement

from ..values import Place, Post, Recipient, Utterance


@dataclass(frozen=True, kw_only=True)
class Heard(Utterance):
    place: Place
    nick: str | None = None  # on IRC, the id that the person would get after a reconnection
    reply_to_event: str | None = None


@dataclass(frozen=True)
class Edited:
    event_id: str
    edit: Heard  # the new text, under an id of its own

    @property
    def place(self) -> Place:
        return self.edit.place


@dataclass(frozen=True)
class Upgraded:
    """A place goes on under a new name."""

    place: Place
    former_name: str


@dataclass(frozen=True)
class Redacted:
    place: Place
    event_id: str


@dataclass(frozen=True, kw_only=True)
class Moved:
    place: Place
    event_id: str
    movement: Movement
    nick: str | None = None
    account: str | None = None
    history: bool = False
    vacated: str | None = None  # a nick that is now free for someone else


Event = Heard | Edited | Redacted | Moved | Upgraded


@dataclass(frozen=True, kw_only=True)
class Reply:
    """Plain text for the author of a message. `items` are its lines, or the entries of a list."""

    place: Place
    event_id: str  # empty where it answers no message
    thread: str | None
    person: str
    speaker: str
    items: Sequence[str]
    redirected: bool = False  # it is for someone other than that message's author
    whisper: str | None = None  # on IRC, the command for a private line that is not stored

    @staticmethod
    def to(post: Post, items: Sequence[str], recipient: Recipient | None) -> "Reply":
        channel, to = post.channel, recipient or Recipient(post.person, post.speaker)
        return Reply(
            place=Place(channel.name, channel.alias, channel.private),
            event_id=post.event_id,
            thread=post.thread,
            person=to.person,
            speaker=to.name,
            items=items,
            redirected=to.person != post.person,
        )


async def _always() -> bool:
    return True


@dataclass(frozen=True)
class Dispatch:
    """A reply on its way."""

    reply: Reply
    patience_seconds: float = 120
    still_wanted: Callable[[], Awaitable[bool]] = _always  # asked at the last moment
    done: Callable[[bool], None] = lambda _sent: None
