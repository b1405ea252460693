"""An FAQ file, and how well each of its entries fits a question."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, StringConstraints

from rarm.bot.schema.fields import Table
from rarm.bot.schema.toml_file import read_toml
from rarm.model.runtime.interface import Floats

from .matching import Embed, Match, Query
from .words import Spellings

ABOUT, STARTER = (Path(__file__).with_name(f"{name}.toml") for name in ("about", "starter"))
MEANING = 0.7  # of the likeness of two texts; the rest is their spelling

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Entry(Table):
    questions: Annotated[list[Text], Field(min_length=1)]
    answer: Text


class FaqFile(Table):
    entry: Annotated[list[Entry], Field(min_length=1)]


def read_faq(path: Path) -> list[Entry]:
    return read_toml(path, FaqFile).entry


class Faq:
    """Kernel ridge regression over the wordings and answers learns what sets each entry apart."""

    def __init__(self, entries: Sequence[Entry], embed: Embed, prefix: str) -> None:
        self._entries, self._prefix = entries, prefix
        wordings = [wording for entry in entries for wording in entry.questions]
        counts = [len(entry.questions) for entry in entries]
        self._starts, self._wordings = np.cumsum([0, *counts[:-1]]), len(wordings)
        texts = wordings + [entry.answer for entry in entries]
        self._vectors, self._spellings = embed(texts), Spellings(texts)

        numbers: dict[str, int] = {}
        self.topics = [numbers.setdefault(entry.answer, len(numbers)) for entry in entries]
        owners = np.append(np.repeat(range(len(entries)), counts), range(len(entries)))
        meaning, spelling = (x @ x.T for x in (self._vectors, self._spellings.vectors))
        kernel = MEANING * meaning + (1 - MEANING) * spelling + np.eye(len(texts), dtype=np.float32)
        self._weights = np.linalg.solve(kernel, np.eye(len(entries), dtype=np.float32)[owners])

    def similarities(self, query: Query) -> Floats:
        """The cosine of each entry's closest wording."""
        return np.maximum.reduceat(self._vectors[: self._wordings] @ query.vector, self._starts)

    def log_odds(self, query: Query) -> Floats:
        meaning, spelling = self._vectors @ query.vector, self._spellings.cosines(query.text)
        regression = (MEANING * meaning + (1 - MEANING) * spelling) @ self._weights
        # With more wordings an entry, a covered question comes closer to one of them.
        bar = 7.4 + 0.75 * math.log(self._wordings / len(self._entries)) - 1.3 * query.length
        log_odds: Floats = 6 * self.similarities(query) + 11.5 * regression - bar
        return log_odds

    def whole_text(self, row: int) -> str:
        return "\n".join([*self._entries[row].questions, self._entries[row].answer])

    def match(self, row: int, score: float) -> Match:
        entry = self._entries[row]
        return Match(entry.answer.replace("{prefix}", self._prefix), entry.questions[0], score)
