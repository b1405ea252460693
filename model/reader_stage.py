"""The second stage: the reader reads the few lines that may be for the bot."""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .features.excerpts import LOOK_BACK, Excerpt, Tokenise, names_the_bot, tokens_of
from .features.lines import Line
from .runtime.interface import ReaderOutput, ReaderRunner
from .scores import ReaderScore, Scores

WORTH_READING = 0.01  # the least probability, by W2W, that the line is for the bot


def excerpt_for(line: Line, earlier: Iterable[Line], scores: Scores) -> Excerpt | None:
    """None for a line that the reader need not see."""
    if not line.bot or line.bot == line.speaker or line.called or line.to_stranger:
        return None
    probability = scores.addressees.get(line.bot, 0)
    worth_reading = probability >= WORTH_READING or names_the_bot(line)
    return Excerpt.of(line, list(earlier), probability) if worth_reading else None


class Excerpts:
    """Follows one channel's lines."""

    def __init__(self) -> None:
        self._earlier: deque[Line] = deque(maxlen=LOOK_BACK)

    def cut(self, line: Line, scores: Scores) -> Excerpt | None:
        excerpt = excerpt_for(line, self._earlier, scores)
        self._earlier.append(line)
        return excerpt


@dataclass
class ReaderStage:
    reader: ReaderRunner | None
    tokenise: Tokenise
    lines_read: int = 0

    def add(
        self, channels: Iterable[tuple[Excerpts, Sequence[Line], Iterable[Scores]]]
    ) -> list[list[Scores]]:
        """Each channel's scores, with the reader's added wherever it is due."""
        results: list[list[Scores]] = []
        due: list[tuple[list[Scores], int, Excerpt]] = []
        for excerpts, lines, scores in channels:
            own = list(scores)
            results.append(own)
            for row, scored in enumerate(own):
                if excerpt := excerpts.cut(lines[row], scored):
                    due.append((own, row, excerpt))
        read = self.read([excerpt for _, _, excerpt in due])
        for (own, row, _), score in zip(due, read, strict=False):
            own[row] = replace(own[row], reader=score)
        return results

    def read(self, excerpts: Sequence[Excerpt]) -> list[ReaderScore]:
        if not self.reader or not excerpts:
            return []
        self.lines_read += len(excerpts)
        outputs = self.reader.read([tokens_of(excerpt, self.tokenise) for excerpt in excerpts])
        return list(map(_combined, excerpts, outputs))


def _combined(excerpt: Excerpt, output: ReaderOutput) -> ReaderScore:
    not_for_bot = float(np.logaddexp(output.noise, output.for_others))
    return ReaderScore(
        log_odds=output.for_bot - not_for_bot + output.trust * excerpt.log_odds,
        w2w_log_odds=excerpt.log_odds,
        noise=float(np.exp(output.noise - not_for_bot)),
        named=names_the_bot(excerpt.query),
    )
