"""Replies that wait to be sent. Channels take turns, and so do the people within each."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import count
from time import monotonic

from cachetools import LRUCache

from ..health import StageHealth
from ..values import Place
from .changes import Changes
from .events import Dispatch, Reply

logger = logging.getLogger(__name__)

MAX_WAITING = 200
GRACE_SECONDS = 20  # to finish a reply that was begun in time
GRACE_SECONDS_A_LINE = 3
PRIVATE = ""  # all private conversations share the turn of one channel


@dataclass(frozen=True, eq=False)
class _Waiting:
    dispatch: Dispatch
    deadline: float

    @property
    def place(self) -> Place:
        return self.dispatch.reply.place

    @property
    def channel(self) -> str:
        """The channel whose turn it takes."""
        return PRIVATE if self.place.private else self.place.name

    @property
    def asker(self) -> tuple[str, str]:
        """The person whose turn it takes in that channel."""
        return self.channel, self.place.name if self.place.private else self.dispatch.reply.person


class SendQueue:
    def __init__(self, network: str) -> None:
        self.network = network
        self.health = StageHealth()
        self.changes = Changes()  # the network notifies it when a reply may have become ready
        self._waiting: list[_Waiting] = []
        self._sending: set[str] = set()  # the places that a reply is on its way to
        self._served: LRUCache[object, int] = LRUCache(5000)  # the latest turn of each
        self._turns = count(1)

    def __len__(self) -> int:
        return len(self._waiting) + len(self._sending)

    def has_any(self, ready: Callable[[Reply], bool]) -> bool:
        return any(ready(waiting.dispatch.reply) for waiting in self._waiting)

    def add(self, dispatch: Dispatch) -> None:
        """When it is full, whoever has the most waiting loses their newest."""
        self._waiting.append(_Waiting(dispatch, monotonic() + dispatch.patience_seconds))
        self.changes.notify()
        if len(self._waiting) > MAX_WAITING:
            askers = Counter(waiting.asker for waiting in self._waiting)
            channels = Counter(waiting.channel for waiting in self._waiting)
            newest_first = reversed(self._waiting)
            greediest = max(newest_first, key=lambda w: (channels[w.channel], askers[w.asker]))
            self._waiting.remove(greediest)
            self._drop(greediest, "too many are waiting")

    async def run(
        self, ready: Callable[[Reply], bool], send: Callable[[Dispatch], Awaitable[bool]]
    ) -> None:
        """`send` returns False for a reply that is no longer wanted, and raises if it fails.

        Several may run at once. Each then sends to another place.
        """
        while True:
            if waiting := self._take(ready):
                await self._send(waiting, send)
            else:
                patience = (waiting.deadline - monotonic() for waiting in self._waiting)
                await self.changes.wait(min(patience, default=None))

    def _take(self, ready: Callable[[Reply], bool]) -> _Waiting | None:
        for stale in [waiting for waiting in self._waiting if waiting.deadline < monotonic()]:
            self._waiting.remove(stale)
            self._drop(stale, "it came too late")
            self.changes.notify()
        served = self._served
        free = (waiting for waiting in self._waiting if waiting.place.name not in self._sending)
        due = (waiting for waiting in free if ready(waiting.dispatch.reply))
        chosen = min(
            due, key=lambda w: (served.get(w.channel, 0), served.get(w.asker, 0)), default=None
        )
        if chosen:
            self._waiting.remove(chosen)
            served[chosen.channel] = served[chosen.asker] = next(self._turns)
        return chosen

    async def _send(self, waiting: _Waiting, send: Callable[[Dispatch], Awaitable[bool]]) -> None:
        self._sending.add(waiting.place.name)
        grace = GRACE_SECONDS + GRACE_SECONDS_A_LINE * len(waiting.dispatch.reply.items)
        try:
            with self.health.working():
                async with asyncio.timeout(max(waiting.deadline - monotonic(), grace)):
                    sent = await send(waiting.dispatch)
        except Exception as error:
            self.health.note(succeeded=False)
            self._drop(waiting, str(error) or "it came too late")
        else:
            self.health.note(succeeded=True)
            waiting.dispatch.done(sent)
        finally:
            self._sending.remove(waiting.place.name)
            self.changes.notify()

    def _drop(self, waiting: _Waiting, why: str) -> None:
        where = waiting.channel or "private"
        logger.warning("%s: dropped a reply in %s: %s", self.network, where, why)
        waiting.dispatch.done(False)
