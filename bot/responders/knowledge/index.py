"""Ranks lessons, entries and passages of docs, all by one score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from rarm.bot.policy.exchanges import Topic
from rarm.model.runtime.interface import Floats

from .words import InvertedIndex, coverage

# The score's weights, rounded from a softmax fit. docs/answers.md has the sets.
CLOSEST = 0.4
CENTROID = 0.3
COVERAGE = 0.3

Embed = Callable[[Sequence[str]], Floats]


@dataclass(frozen=True, slots=True, kw_only=True)
class Document(Topic):
    """A lesson, an FAQ entry or a passage of the docs."""

    source: str  # the entry's first question, or the page and its heading
    wordings: Sequence[str]  # the questions that it answers, or its heading
    headings: Sequence[str] = ()  # a passage's, from the page's title down
    opening: "Document | None" = None  # the first passage of its section, if that is another

    @property
    def section(self) -> "Document":
        return self.opening or self


@dataclass(frozen=True)
class Match:
    document: Document
    score: float  # 1 for the same meaning in the same words, and about 0 for nothing in common


class Index:
    """The documents of one source. `rows` says which of the vectors stand for each."""

    def __init__(
        self, documents: Sequence[Document], vectors: Floats, rows: Sequence[Sequence[int]]
    ) -> None:
        self.documents = documents
        self.inverted_index = InvertedIndex(
            "\n".join([*(document.headings or document.wordings), document.text])
            for document in documents
        )
        self._vectors = vectors
        self._rows = np.array([row for own in rows for row in own])
        self._starts = np.cumsum([0, *map(len, rows[:-1])])
        sums = (vectors[list(own)].sum(0) for own in rows)
        self._lengths = np.array([np.linalg.norm(total) for total in sums])

    def closest(self, vector: Floats) -> Match:
        """The document with the closest vector. Its score is that cosine alone."""
        cosines = np.maximum.reduceat(self._cosines(vector), self._starts)
        return Match(self.documents[int(cosines.argmax())], min(float(cosines.max()), 1))

    def meaning(self, vector: Floats) -> Floats:
        """The part of each score that comes from the closest vector and from the centroid."""
        cosines = self._cosines(vector)
        closest = np.maximum.reduceat(cosines, self._starts)
        centroid = np.add.reduceat(cosines, self._starts) / self._lengths
        return np.asarray(CLOSEST * closest + CENTROID * centroid, np.float32)

    def _cosines(self, vector: Floats) -> Floats:
        cosines: Floats = self._vectors @ vector
        return cosines.take(self._rows)


def scores(indexes: Sequence[Index], text: str, vector: Floats) -> Floats:
    """The score of each document. Words are weighted by how rare they are in all the indexes."""
    meaning = np.concatenate([index.meaning(vector) for index in indexes])
    spelling = coverage(text, [index.inverted_index for index in indexes])
    return np.asarray(meaning + COVERAGE * spelling, np.float32)


def ranked(indexes: Sequence[Index], scores: Floats, count: int) -> list[Match]:
    """The best documents, best first."""
    documents = list(chain.from_iterable(index.documents for index in indexes))
    return [Match(documents[row], float(scores[row])) for row in np.argsort(-scores)[:count]]
