"""Builds the index of each of the docs that a config names, and keeps it up to date."""

import asyncio
import logging
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from rarm.bot.schema.settings import Sources
from rarm.chat.errors import RarmError
from rarm.model.runtime.interface import Floats

from .docs import index_pages
from .index import Embed, Index
from .pages import read_pages
from .sites import require_pages
from .sites.copy import copy_age, copy_checksums

logger = logging.getLogger(__name__)

DAY = 86400


class Docs(NamedTuple):
    source: Path | str  # a folder, or a site's address
    url: str | None


class DocsIndexes:
    """An index is absent until it is first built, and then answers until it is replaced."""

    def __init__(self, sources: Iterable[Sources], embed: Embed) -> None:
        self.named = _docs_of(sources)
        for docs in self.named:
            if isinstance(docs.source, Path):
                require_pages(docs.source)
        self.ready: dict[Docs, Index] = {}
        self._embed = embed
        self._built_from: dict[Docs, object] = {}

    def of(self, sources: Sources) -> Index | None:
        return self.ready.get(Docs(sources.docs, sources.docs_url)) if sources.docs else None

    def take_over(self, earlier: "DocsIndexes") -> None:
        """Answer from the earlier indexes until these are built. The encoder must be the same."""
        self.ready = {docs: earlier.ready[docs] for docs in self.named if docs in earlier.ready}

    async def update_all(self, max_age: float = DAY) -> None:
        for docs in self.named:
            await self.update(docs, max_age)

    async def update_for(self, sources: Iterable[Sources]) -> None:
        for docs in _docs_of(sources):
            await self.update(docs, DAY)

    async def update(self, docs: Docs, max_age: float) -> None:
        """A folder is read once. A site is copied again if its copy is older than `max_age`."""
        if isinstance(docs.source, Path):
            await self._build(docs, "the folder")
            return
        from .sites.crawl import copy_site  # slow to import

        age = await asyncio.to_thread(copy_age, docs.source)
        if age is not None and docs not in self.ready:
            await self._build(docs, copy_checksums(docs.source))
        if age is None or age >= max_age:
            try:
                await copy_site(docs.source)
            except RarmError as error:
                if age is None or not max_age:
                    raise
                logger.warning("%s. Going on with the copy", error)
        await self._build(docs, copy_checksums(docs.source))

    async def _build(self, docs: Docs, version: object) -> None:
        if self._built_from.get(docs) == version:
            return
        abandoned = threading.Event()

        def embed(texts: Sequence[str]) -> Floats:
            if abandoned.is_set():  # a thread cannot be cancelled from outside
                raise asyncio.CancelledError
            return self._embed(texts)

        def build() -> Index:
            return index_pages(read_pages(docs.source, embed, docs.url))

        try:
            self.ready[docs] = await asyncio.to_thread(build)
        finally:
            abandoned.set()
        self._built_from[docs] = version


def _docs_of(sources: Iterable[Sources]) -> list[Docs]:
    """Each of them once, and folders before sites."""
    named = {Docs(own.docs, own.docs_url) for own in sources if own.docs}
    return sorted(named, key=lambda docs: isinstance(docs.source, str))
