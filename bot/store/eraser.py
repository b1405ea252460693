"""Finishes erasures while the bot runs, leaving most of the store's time to everyone else."""

import asyncio
from time import monotonic

from .erasure import PAUSE_SECONDS
from .scrubbing import Files
from .store import Store

REST = 4  # after clearing the files, it waits this many times as long as that took
LONGEST_REST_SECONDS = 5
# Every answer waits while a large database is rewritten, and any edit calls for a rewrite.
REWRITE_SECONDS = 30 * 60
RETRY_SECONDS = 60


class Eraser:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._turn = asyncio.Lock()
        self._rested_at = 0.0
        self._next_rewrite = 0.0
        self._until_then = Files.stray_copies  # what to report until that rewrite

    async def finish(self) -> Files:
        """Return once the rows are gone, and say what the files still hold."""
        store = self._store
        async with self._turn:
            while await store.run(store.erase_some):
                await asyncio.sleep(PAUSE_SECONDS)
            await asyncio.sleep(self._rested_at - monotonic())
            started = monotonic()
            files = await store.run(store.scrub)
            if files is Files.stray_copies:
                files = await self._rewrite_if_due()
            rest = min(REST * (monotonic() - started), LONGEST_REST_SECONDS)
            self._rested_at = monotonic() + rest
            return files

    async def _rewrite_if_due(self) -> Files:
        if monotonic() < self._next_rewrite:
            return self._until_then
        files = await self._store.run(self._store.scrub, at_any_size=True)
        cleared = files is Files.clean
        self._next_rewrite = monotonic() + (REWRITE_SECONDS if cleared else RETRY_SECONDS)
        self._until_then = Files.stray_copies if cleared else files
        return files
