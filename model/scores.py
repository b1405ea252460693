"""Runs both models over a channel's lines, a block at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from .lines import REACH, Line
from .rarm_live import LiveRarm, Queries
from .w2w_live import Judged, LiveW2W, Memory
from .window import Seating

BLOCK = 256
HINDSIGHT_BEFORE, HINDSIGHT_AFTER = REACH + 40, 60


@dataclass(frozen=True)
class Scores:
    """The models' uncalibrated opinion of one line."""

    addressees: dict[str | None, float]  # None is nobody
    parents: dict[int, float]  # by how many lines back; 0 opens a conversation
    noise_log_odds: float


class LiveScorer:
    """Scores one channel's lines as they come, each from what came before it."""

    def __init__(self, w2w: LiveW2W, rarm: LiveRarm | None) -> None:
        self.w2w, self.rarm = w2w, rarm
        self.seating = Seating()
        self.memory: Memory | None = None

    @torch.inference_mode()
    def score(self, lines: Sequence[Line], vectors: Tensor) -> list[Scores]:
        scores = []
        for start in range(0, len(lines), BLOCK):
            seated = self.seating.seat(lines[start : start + BLOCK], vectors[start : start + BLOCK])
            judged = self.w2w(seated.window, self.memory)
            self.memory = judged.memory
            scores += _scores(judged, self.rarm, seated.names, slice(None))
        return scores


@torch.inference_mode()
def score_in_hindsight(
    w2w: LiveW2W, rarm: LiveRarm | None, lines: Sequence[Line], vectors: Tensor, scan: bool = True
) -> Iterator[Scores]:
    for start in range(0, len(lines), BLOCK):
        first = max(0, start - HINDSIGHT_BEFORE)
        context = slice(first, start + BLOCK + HINDSIGHT_AFTER)
        seated = Seating().seat(lines[context], vectors[context])
        block = slice(start - first, start - first + BLOCK)
        yield from _scores(w2w(seated.window, hindsight=True, scan=scan), rarm, seated.names, block)


def _scores(
    judged: Judged, rarm: LiveRarm | None, names: list[tuple[str, ...]], rows: slice
) -> list[Scores]:
    beliefs = judged.readings[-1]
    addressees, parents = beliefs.addressees[0, rows], beliefs.parents[0, rows]
    noise = [-torch.inf] * len(parents)
    if rarm:
        wanted = torch.zeros_like(judged.cues.valid[..., 0])
        wanted[0, rows] = True
        noise = rarm(Queries.of(judged.cues, wanted)).noise_log_odds().tolist()
    return [
        Scores(
            {None: max(0.0, 1 - sum(by_seat))}
            | {n: p for n, p in zip(seated, by_seat, strict=False) if p},
            {distance: p for distance, p in enumerate(by_distance) if p},
            odds,
        )
        for seated, by_seat, by_distance, odds in zip(
            names[rows], addressees.tolist(), parents.tolist(), noise, strict=True
        )
    ]
