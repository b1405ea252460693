"""Lets an adapter's tasks sleep until its state has changed."""

import asyncio
from collections.abc import Callable
from contextlib import suppress


class Changes:
    """Unlike an `asyncio.Condition`, it takes no lock, so that a plain callback can notify."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def notify(self, _task: object = None) -> None:
        self._event.set()
        self._event.clear()

    async def wait(self, seconds: float | None = None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._event.wait()

    async def until(self, condition: Callable[[], object], seconds: float | None = None) -> bool:
        """False if the time ran out."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not condition():
                    await self._event.wait()
        return bool(condition())
