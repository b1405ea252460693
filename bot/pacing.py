"""Keeps the bot from talking too much: a rate limit for each person, and a guard against loops."""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice
from time import monotonic

from .config import BotConfig
from .store.tables import Record

MINUTE = timedelta(minutes=1)
EXCHANGE_ENDS = timedelta(minutes=3)
REPEATS_IN_A_LOOP = 3
NOTICES_PER_MINUTE = 10


@dataclass
class _Exchange:
    last: datetime
    answered: deque[datetime]
    texts: list[str] = field(default_factory=list)


class Pacing:
    """An exchange is one person's run of lines to the bot in one channel. A pause ends it."""

    def __init__(self, config: BotConfig) -> None:
        self.config = config
        self._exchanges: dict[tuple[int, str], _Exchange] = {}

    def rate_limited(self, message: Record) -> bool:
        answered = self._exchange(message).answered
        return (
            sum(message.time - time < MINUTE for time in answered) >= self.config.answers_per_minute
        )

    def looping(self, message: Record) -> bool:
        """Bots soon repeat themselves. Those that do not still meet the cap."""
        texts = self._exchange(message).texts
        repeats = texts.count(message.text)
        return repeats >= REPEATS_IN_A_LOOP or len(texts) >= self.config.max_exchanges

    def note(self, message: Record, answered: bool) -> None:
        """Count a line to the bot. Unanswered, it still prolongs the exchange and its silence."""
        exchange, key = self._exchange(message), (message.channel_id, message.person)
        exchange.last = message.time
        if answered:
            exchange.answered.append(message.time)
            while message.time - exchange.answered[0] > MINUTE:
                exchange.answered.popleft()
            exchange.texts += [] if message.aside else [message.text]
        self._exchanges.pop(key, None)
        self._exchanges[key] = exchange
        for oldest in list(islice(self._exchanges, 2)):
            if message.time - self._exchanges[oldest].last > EXCHANGE_ENDS:
                del self._exchanges[oldest]

    def _exchange(self, message: Record) -> _Exchange:
        exchange = self._exchanges.get((message.channel_id, message.person))
        if exchange and message.time - exchange.last <= EXCHANGE_ENDS:
            return exchange
        return _Exchange(message.time, deque())


class Notices:
    """Keeps a wave of joins from crowding out the answers."""

    def __init__(self) -> None:
        self._sent: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=NOTICES_PER_MINUTE))

    def allow(self, network: str) -> bool:
        sent = self._sent[network]
        if len(sent) == sent.maxlen and monotonic() - sent[0] < MINUTE.seconds:
            return False
        sent.append(monotonic())
        return True
