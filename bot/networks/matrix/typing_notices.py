"""Shows the bot as typing in a room, for as long as it works on any answer there."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from ..changes import Changes

DELAY_SECONDS = 0.5  # a quick answer needs no notice
RENEW_SECONDS = 20  # nio asks the server to show it for 30


class TypingNotices:
    def __init__(self, set_typing: Callable[[str, bool], Awaitable[None]]) -> None:
        self._set_typing = set_typing
        self._answers: Counter[str] = Counter()  # under way, by room
        self.tasks: dict[str, asyncio.Task[None]] = {}  # by room
        self._changes = Changes()

    @contextmanager
    def shown(self, room: str) -> Iterator[None]:
        self._answers[room] += 1
        if room not in self.tasks:
            self.tasks[room] = asyncio.create_task(self._show(room))
        try:
            yield
        finally:
            self._answers -= Counter([room])
            self._changes.notify()

    async def _show(self, room: str) -> None:
        def is_idle() -> bool:
            return room not in self._answers

        try:
            while not await self._changes.until(is_idle, DELAY_SECONDS):
                while not is_idle():
                    await self._set_typing(room, True)
                    await self._changes.until(is_idle, RENEW_SECONDS)
                await self._set_typing(room, False)
        finally:
            del self.tasks[room]
