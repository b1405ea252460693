"""Runs the models over a channel's lines, and puts names to their seats."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .engine import AFTER, BEFORE, BLOCK, Floats, Memory, Models, Opinion
from .lines import Line
from .seating import Seating


@dataclass(frozen=True)
class Scores:
    """The models' uncalibrated opinion of one line."""

    addressees: dict[str | None, float]  # None is nobody
    parents: dict[int, float]  # by how many lines back; 0 opens a conversation
    noise_log_odds: float


@dataclass
class Past:
    """What the models keep of a channel between its lines."""

    seating: Seating = field(default_factory=Seating)
    memory: Memory = None


def score_live(
    models: Models, channels: Sequence[tuple[Past, Sequence[Line], Floats]]
) -> list[list[Scores]]:
    """Score each channel's next lines, and move its past on."""
    scores: list[list[Scores]] = [[] for _ in channels]
    for start in range(0, max((len(lines) for _, lines, _ in channels), default=0), BLOCK):
        block = slice(start, start + BLOCK)
        due = [
            (past, past.seating.seat(lines[block], vectors[block]), into)
            for (past, lines, vectors), into in zip(channels, scores, strict=True)
            if start < len(lines)
        ]
        judged = models.live([(seated.arrays, past.memory) for past, seated, _ in due])
        for (past, seated, into), (opinion, memory) in zip(due, judged, strict=True):
            past.memory = memory
            into += _named(opinion, seated.names, slice(None))
    return scores


def score_block(models: Models, lines: Sequence[Line], vectors: Floats, start: int) -> list[Scores]:
    """Score the block that begins at `start`, in hindsight."""
    first = max(0, start - BEFORE)
    context = slice(first, start + BLOCK + AFTER)
    seated = Seating().seat(lines[context], vectors[context])
    block = slice(start - first, start - first + BLOCK)
    return _named(models.hindsight(seated.arrays), seated.names, block)


def score_in_hindsight(models: Models, lines: Sequence[Line], vectors: Floats) -> Iterator[Scores]:
    for start in range(0, len(lines), BLOCK):
        yield from score_block(models, lines, vectors, start)


def _named(opinion: Opinion, names: list[tuple[str, ...]], rows: slice) -> list[Scores]:
    return [
        Scores(
            {None: max(0.0, 1 - sum(by_seat))}
            | {n: p for n, p in zip(seated, by_seat, strict=False) if p},
            {distance: p for distance, p in enumerate(by_distance) if p},
            odds,
        )
        for seated, by_seat, by_distance, odds in zip(
            names[rows], *(array[rows].tolist() for array in opinion), strict=True
        )
    ]
