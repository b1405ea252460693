"""The index of what moderators have taught in one channel."""

from collections.abc import Sequence

import numpy as np

from rarm.bot.values import Lesson
from rarm.model.runtime.interface import Floats

from .faq import Entry, index_entries
from .index import Embed, Index


class LessonIndex:
    """It keeps the vectors of the present lessons, so that a new one encodes only itself."""

    def __init__(self, embed: Embed, prefix: str) -> None:
        self._embed = embed
        self._prefix = prefix
        self._lessons: list[Lesson] = []
        self._vectors: dict[str, Floats] = {}
        self._index: Index | None = None

    def of(self, lessons: Sequence[Lesson]) -> Index:
        if self._index is None or list(lessons) != self._lessons:
            entries = [Entry(questions=[x.question], answer=x.answer) for x in lessons]
            self._index = index_entries(entries, self._embed_new, self._prefix)
            self._lessons = list(lessons)
        return self._index

    def _embed_new(self, texts: Sequence[str]) -> Floats:
        new = [text for text in texts if text not in self._vectors]
        self._vectors.update(zip(new, self._embed(new), strict=True))
        vectors = np.array([self._vectors[text] for text in texts])
        self._vectors = dict(zip(texts, vectors, strict=True))
        return vectors
