"""Where each person's talk with the bot stands, so that their next line can reply to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from cachetools import LRUCache

from ..values import ME, Post

LAPSES = timedelta(minutes=5)
MAX_PEOPLE = 5000


@dataclass(frozen=True)
class Topic:
    """An answer that the bot has given, or could give."""

    title: str  # empty for one from another responder than the FAQ
    text: str
    source: str | None = None
    link: str | None = None
    rest: Sequence[str] = ()  # what follows in its section, an answer's length at a time


@dataclass(frozen=True, kw_only=True)
class Exchange:
    """A question, and what the bot last said to it."""

    question: Post  # without its text, which only the store may keep
    given: Topic | None = None
    given_to: int | None = None  # the line that got it
    choices: Sequence[Topic] = ()  # an offer's, or an answer's runners-up
    numbered: bool = False  # the choices have been shown
    tried: Sequence[Topic] = ()  # those that were picked

    @property
    def offers(self) -> bool:
        return self.numbered and not self.given


@dataclass
class Open:
    """An exchange that has not lapsed."""

    exchange: Exchange
    time: datetime
    line: int | None  # what the bot replied to
    conversation: int | None
    events: set[str] = field(default_factory=set)  # of that line and the reply
    fresh: bool = True  # they have said nothing since, and nobody has called them


class Exchanges:
    """One for each person in each thread."""

    def __init__(self) -> None:
        self._open: LRUCache[tuple[int, str | None, str], Open] = LRUCache(MAX_PEOPLE)

    def of(self, post: Post) -> Open | None:
        """A thread that starts from the question or the reply goes on with the exchange."""
        found = self._open.get(_key(post, post.person))
        if not found and post.thread:
            outside = self._open.get((post.channel.id, None, post.person))
            found = outside if outside and post.thread in outside.events else None
        if not found or post.time - found.time > LAPSES:
            return None
        return found if found.exchange.question.channel == post.channel else None

    def open(self, post: Post, person: str, exchange: Exchange, conversation: int | None) -> None:
        time = post.edited or post.time
        self._open[_key(post, person)] = Open(
            exchange, time, post.id, conversation, events={post.event_id}
        )

    def close(self, post: Post, person: str) -> None:
        """With the one outside a thread, if the thread went on with it."""
        self._open.pop(_key(post, person), None)
        outside = self._open.get((post.channel.id, None, person))
        if outside and post.thread in outside.events:
            del self._open[post.channel.id, None, person]

    def hear(self, post: Post) -> None:
        if post.is_command:
            return
        called = self._open.get(_key(post, post.called_person or ""))
        if called and post.person == ME:
            called.events.add(post.event_id)
        elif called:
            called.fresh = False
        if own := self.of(post):
            own.fresh = False


def _key(post: Post, person: str) -> tuple[int, str | None, str]:
    """In private, IRC makes a thread of each line from someone who shares no channel."""
    return post.channel.id, None if post.channel.private else post.thread, person
