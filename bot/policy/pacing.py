"""Keeps the bot from talking too much: a rate limit for each person, and a guard against loops."""

from collections import deque
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from cachetools import LRUCache

from ..values import Post

MINUTE = timedelta(minutes=1)
EXCHANGE_ENDS = timedelta(minutes=3)
REPEATS_IN_A_LOOP = 3
MAX_EXCHANGES = 5000


@dataclass
class _Exchange:
    last: datetime
    answered: deque[datetime] = field(default_factory=deque)
    texts: list[int] = field(default_factory=list)  # hashed


class Pacing:
    """An exchange is one person's run of lines to the bot in one channel. A pause ends it."""

    def __init__(self) -> None:
        self._exchanges: LRUCache[tuple[str, ...], _Exchange] = LRUCache(MAX_EXCHANGES)

    def rate_limited(self, post: Post, answers_per_minute: int) -> bool:
        answered = self._exchange(post).answered
        return sum(post.time - time < MINUTE for time in answered) >= answers_per_minute

    def looping(self, post: Post, max_exchanges: int) -> bool:
        """Bots soon repeat themselves. Those that do not still meet the cap."""
        texts = self._exchange(post).texts
        return texts.count(hash(post.text)) >= REPEATS_IN_A_LOOP or len(texts) >= max_exchanges

    def note(self, post: Post, answered: bool) -> None:
        """Count a line to the bot. Unanswered, it still prolongs the exchange and its silence."""
        exchange = self._exchanges[_key(post)] = self._exchange(post)
        exchange.last = post.time
        if answered:
            exchange.answered.append(post.time)
            while post.time - exchange.answered[0] > MINUTE:
                exchange.answered.popleft()
            exchange.texts += [] if post.is_command else [hash(post.text)]

    def excuse(self, post: Post) -> None:
        """A line like `1`, `more` or `^` gets a new answer each time, so it is no repetition."""
        texts = self._exchange(post).texts
        if hash(post.text) in texts:
            texts[texts.index(hash(post.text))] = hash(post.event_id)

    def _exchange(self, post: Post) -> _Exchange:
        exchange = self._exchanges.get(_key(post))
        if exchange and post.time - exchange.last <= EXCHANGE_ENDS:
            return exchange
        return _Exchange(post.time)


def _key(post: Post) -> tuple[str, ...]:
    """A private conversation is one person's, whatever name they take. Its id can change."""
    channel = post.channel
    return channel.network, channel.name, "" if channel.private else post.person
