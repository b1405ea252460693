"""What every network gives the bot, and what it takes."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from rarm.chat.message import MembershipEvent

from ..policy.gate import Decision
from ..values import Place, Post, Recipient, Utterance


@dataclass(frozen=True, kw_only=True)
class Heard(Utterance):
    place: Place
    nick: str | None = None  # on IRC, the id that the person would get after a reconnection
    host: str | None = None  # on IRC, the sender's user@host
    connection: str | None = None  # on IRC, an id that lasts while the sender shares a channel
    # With a privacy command on IRC: the nick of everyone else who is present, by their id.
    others: Mapping[str, str] = field(default_factory=dict, compare=False)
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
class MembershipChanged:
    place: Place
    event_id: str
    membership: MembershipEvent
    nick: str | None = None
    account: str | None = None
    host: str | None = None
    connection: str | None = None
    history: bool = False
    vacated: str | None = None  # a nick that is now free for someone else


Event = Heard | Edited | Redacted | MembershipChanged | Upgraded


@dataclass(frozen=True, kw_only=True)
class Reply:
    """For the author of a message. `items` are an answer's lines, in light Markdown."""

    place: Place
    event_id: str = ""  # empty where it answers no message
    thread: str | None = None
    person: str
    speaker: str
    items: Sequence[str]
    listing: bool = False  # the items are a command's output: plain text, which may share a line
    redirected: bool = False  # it is for someone other than that message's author
    whisper: bool = False  # to the person alone, wherever they spoke; it is not stored
    quiet: bool = False  # as a notice, where the network tells the two apart

    @staticmethod
    def to(post: Post, decision: Decision) -> "Reply":
        channel = post.channel
        to = decision.recipient or Recipient(post.person, post.speaker)
        listing = post.is_command and not decision.responder
        if decision.privately and not channel.private:
            return replace(Reply.whispered(post.event_id, to, decision.items), listing=listing)
        return Reply(
            place=Place(channel.name, channel.alias, channel.private),
            event_id=post.event_id,
            thread=post.thread,
            person=to.person,
            speaker=to.name,
            items=decision.items,
            listing=listing,
            redirected=to.person != post.person,
        )

    @staticmethod
    def whispered(event_id: str, to: Recipient, items: Sequence[str]) -> "Reply":
        return Reply(
            place=Place(to.person, private=True),
            event_id=event_id,
            person=to.person,
            speaker=to.name,
            items=items,
            whisper=True,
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
