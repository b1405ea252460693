"""Finishes erasures while the bot runs, leaving most of the store's time to everyone else."""

import asyncio
from time import monotonic

from .erasure import PAUSE_SECONDS
from .scrubbing import Files
from .store import Store

REST = 4  # times as long as the work took


class Eraser:
    def __init__(self, store: Store) -> None:
        self._store, self._turn, self._rested_at = store, asyncio.Lock(), 0.0

    async def finish(self) -> Files:
        """Return once the rows are gone, and say what the files still hold."""
        store = self._store
        async with self._turn:
            while await store.run(store.erase_some):
                await asyncio.sleep(PAUSE_SECONDS)
            await asyncio.sleep(self._rested_at - monotonic())
            started = monotonic()
            files = await store.run(store.scrub)
            self._rested_at = monotonic() + min(REST * (monotonic() - started), 5)
            return files
