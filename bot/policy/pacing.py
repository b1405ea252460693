"""Keeps the bot from talking too much: a rate limit for each person, and a guard against loops."""

from collections import deque
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from cachetools import LRUCache

from ..values import Post

MINUTE = timedelta(minutes=1)
EXCHANGE_ENDS = timedelta(minutes=3)
REPEATS_IN_A_LOOP = 3
MAX_STREAKS = 5000


@dataclass
class _Streak:
    last: datetime
    answered: deque[datetime] = field(default_factory=deque)
    texts: list[int] = field(default_factory=list)  # hashed


class Pacing:
    """A streak is one person's run of lines to the bot in one channel. A pause ends it."""

    def __init__(self) -> None:
        self._streaks: LRUCache[tuple[str, ...], _Streak] = LRUCache(MAX_STREAKS)

    def rate_limited(self, post: Post, answers_per_minute: int) -> bool:
        answered = self._streak(post).answered
        return sum(post.time - time < MINUTE for time in answered) >= answers_per_minute

    def looping(self, post: Post, max_exchanges: int) -> bool:
        """Bots soon repeat themselves. Those that do not still meet the cap."""
        texts = self._streak(post).texts
        return texts.count(hash(post.text)) >= REPEATS_IN_A_LOOP or len(texts) >= max_exchanges

    def note(self, post: Post, answered: bool) -> None:
        """Count a line to the bot. Unanswered, it still prolongs the streak and its silence."""
        streak = self._streak(post)
        streak.last = post.time
        self._streaks[_key(post)] = streak
        if not answered:
            return
        streak.answered.append(post.time)
        while post.time - streak.answered[0] > MINUTE:
            streak.answered.popleft()
        if not post.is_command:
            streak.texts.append(hash(post.text))

    def excuse(self, post: Post) -> None:
        """A line like `1`, `more` or `^` gets a new answer each time, so it is no repetition."""
        texts = self._streak(post).texts
        if hash(post.text) in texts:
            texts[texts.index(hash(post.text))] = hash(post.event_id)

    def _streak(self, post: Post) -> _Streak:
        streak = self._streaks.get(_key(post))
        if streak and post.time - streak.last <= EXCHANGE_ENDS:
            return streak
        return _Streak(post.time)


def _key(post: Post) -> tuple[str, ...]:
    """A private conversation is one person's, whatever name they take. Its id can change."""
    channel = post.channel
    return channel.network, channel.name, "" if channel.private else post.person
