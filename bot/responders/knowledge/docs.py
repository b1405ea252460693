"""A folder of docs, and how well each of its passages fits a question."""

import math
from collections.abc import Sequence
from pathlib import PurePosixPath
from urllib.parse import quote

import numpy as np

from rarm.model.runtime.interface import Floats

from .matching import Match, Query
from .pages import Page
from .words import Concordance


class Docs:
    def __init__(self, pages: Sequence[Page], url: str | None) -> None:
        self._url = url
        self._passages = [(page.path, passage) for page in pages for passage in page.passages]
        self._vectors = np.concatenate([page.vectors[: len(page.passages)] for page in pages])
        self._headings = np.concatenate([page.vectors[len(page.passages) :] for page in pages])
        opens = np.array([passage.opens_section for _, passage in self._passages])
        self._openings, self.topics = np.flatnonzero(opens), (np.cumsum(opens) - 1).tolist()
        self._concordance = Concordance(list(map(self.whole_text, range(len(opens)))))

    def log_odds(self, query: Query) -> Floats:
        meaning = self._vectors @ query.vector
        section = np.maximum.reduceat(meaning, self._openings)[self.topics]
        log_odds: Floats = (
            11 * meaning + 4.3 * section + 6.5 * self._concordance.coverage(query.text)
        )
        log_odds[self._openings] += 2.5 * (self._headings @ query.vector)
        # Among few passages, a good match is less likely to be chance.
        bar = 13.5 + 0.5 * math.log(min(max(len(meaning), 20), 2000) / 350) - 1.8 * query.length
        return log_odds - bar

    def whole_text(self, row: int) -> str:
        _, passage = self._passages[row]
        return "\n".join([*passage.headings, passage.text])

    def match(self, row: int, score: float) -> Match:
        path, passage = self._passages[row]
        within = " / ".join((passage.headings[2:] or passage.headings[1:])[-2:])
        source = f"{path}: {within}" if within else path
        return Match(passage.text, source, score, self._link(path, passage.anchor))

    def _link(self, path: str, anchor: str) -> str | None:
        if not self._url:
            return None
        if "{page}" in self._url:
            page = self._url.replace("{page}", quote(str(PurePosixPath(path).with_suffix(""))))
        else:
            page = f"{self._url.rstrip('/')}/{quote(path)}"
        return f"{page}#{quote(anchor)}" if anchor else page
