"""What the FAQ and the docs have in common: each gives log-odds, and these become matches.

The weights are a rounded fit of a softmax over the answers and "none". docs/answers.md has the
sets that they were fitted on.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from rarm.model.runtime.interface import Floats

from .words import contradicts, quoted, words

SURE, WORTH_A_GUESS = 0.72, 0.18
SHORTLIST = 30
QUOTE, MOST_QUOTED, CONTRADICTION = 1.5, 3, 7.0

Embed = Callable[[Sequence[str]], Floats]


@dataclass(frozen=True)
class Match:
    text: str
    source: str  # the entry's first question, or the page and its heading
    score: float  # roughly, the probability that it is the right answer
    link: str | None = None


@dataclass(frozen=True)
class Query:
    text: str
    vector: Floats

    @property
    def length(self) -> float:
        """A few words are close to many texts, so they must match better."""
        return math.log(min(len(words(self.text)) + 1, 12))


class Index(Protocol):
    topics: list[int]  # answers on one topic support each other, and do not compete

    def log_odds(self, query: Query) -> Floats:
        """Of each answer, against there being none."""

    def whole_text(self, row: int) -> str: ...

    def match(self, row: int, score: float) -> Match: ...


def weighed(index: Index, query: Query) -> Floats:
    """The index's log-odds, with the likeliest checked word by word."""
    log_odds = index.log_odds(query)
    for row in np.argsort(-log_odds)[:SHORTLIST]:
        text = index.whole_text(row)
        log_odds[row] += QUOTE * min(quoted(query.text, text), MOST_QUOTED)
        log_odds[row] -= CONTRADICTION * contradicts(query.text, text)
    return log_odds


def best(index: Index, log_odds: Floats, count: int) -> list[Match]:
    """The likeliest answer of each of the likeliest topics."""
    odds = np.exp(log_odds.astype(np.float64))
    by_topic = np.bincount(index.topics, odds) / (1 + odds.sum())
    rows: dict[int, int] = {}
    for row in np.argsort(-log_odds)[:SHORTLIST]:
        rows.setdefault(index.topics[row], row)
    matches = (index.match(row, float(by_topic[topic])) for topic, row in rows.items())
    return sorted(matches, key=lambda match: -match.score)[:count]
