"""Indexes the docs in the background, while the bot answers from what it has."""

import asyncio
import logging

from rarm.chat.errors import RarmError

from ..responders.asking import Responders
from ..responders.knowledge.indexing import DAY

logger = logging.getLogger(__name__)


class Indexer:
    def __init__(self, responders: Responders) -> None:
        self._responders = responders
        self._task: asyncio.Task[None] | None = None

    async def catch_up(self) -> None:
        """Build what is missing, and look for changes in a site whose copy is a day old."""
        if not self._task or self._task.done():
            await self._run(DAY)

    async def read_again(self) -> None:
        self.stop()
        await self._run(0)

    def stop(self) -> None:
        """The pages that are done stay in the cache."""
        if self._task:
            self._task.cancel()

    async def _run(self, max_age: float) -> None:
        self._task = asyncio.create_task(self._update(max_age))
        await asyncio.wait([self._task])

    async def _update(self, max_age: float) -> None:
        indexes = self._responders.chain.library.docs
        for docs in indexes.named:
            before = indexes.ready.get(docs)
            try:
                await indexes.update(docs, max_age)
            except Exception as error:
                unforeseen = not isinstance(error, RarmError | OSError)
                logger.error("Not indexed: %s", error, exc_info=unforeseen)
            if (index := indexes.ready.get(docs)) and index is not before:
                logger.info("Indexed %s: %d passages", docs.source, len(index.documents))
