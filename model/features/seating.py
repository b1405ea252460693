"""Turns lines into the arrays that the models read. People are known by their seat."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .lines import MAX_WORDS, Line

SEATS = 32
NOBODYS = -1  # a tenant that no seat ever has, so that no line can see a blank one

Arrays = tuple[NDArray[Any], ...]  # a Window's fields, in its order, for one channel


@dataclass(frozen=True)
class Seated:
    arrays: Arrays
    names: list[tuple[str, ...]]  # at each line, who holds each seat


class Seating:
    """Gives a seat to whoever speaks or is called. A newcomer takes the one longest unused."""

    def __init__(self) -> None:
        self._seats: dict[str, int] = {}  # least recently used first
        self._names: tuple[str, ...] = ()
        self._tenants = np.zeros(SEATS, np.int64)

    def seat(self, lines: Sequence[Line], vectors: NDArray[Any]) -> Seated:
        """The next lines of the channel."""
        words = np.zeros((len(lines), MAX_WORDS), np.int64)
        tenants, mentions = np.zeros((2, len(lines), SEATS), np.int64)
        seats, names = [], []
        for row, line in enumerate(lines):
            seats.append(self._take(line.speaker))
            if called := line.called:
                self._take(called)
            for name, how in line.mentions.items():
                if name in self._seats:
                    mentions[row, self._seats[name]] = how
            words[row, : len(line.words)] = line.words
            tenants[row] = self._tenants
            names.append(self._names)
        surface = np.array([line.surface for line in lines], np.float32)
        seconds = np.array([line.seconds for line in lines], np.float64)
        arrays = vectors.astype(np.float32), words, surface, seconds, np.array(seats, np.int64)
        return Seated(tuple(x[None] for x in (*arrays, tenants, mentions)), names)

    def _take(self, name: str) -> int:
        if (seat := self._seats.pop(name, None)) is None:
            full = len(self._seats) == SEATS
            seat = self._seats.pop(next(iter(self._seats))) if full else len(self._seats)
            self._names = (*self._names[:seat], name, *self._names[seat + 1 :])
            self._tenants[seat] += 1
        self._seats[name] = seat
        return seat


def blanks(arrays: Arrays, count: int) -> Arrays:
    """Lines that can stand before these without changing a verdict, to fill a fixed shape."""
    blank = [np.zeros((1, count, *x.shape[2:]), x.dtype) for x in arrays]
    _, _, _, seconds, _, tenants, _ = blank
    seconds[:], tenants[:] = arrays[3][0, 0], NOBODYS
    return tuple(blank)
