"""Turns lines into the arrays that the models read. People are known by their speaker slot."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .lines import MAX_WORDS, Line

SLOTS = 32
NO_OCCUPANT = -1  # no slot ever has it, so no line can see a blank one

Arrays = tuple[NDArray[Any], ...]  # a Window's fields, in its order, for one channel


@dataclass(frozen=True)
class Slotted:
    arrays: Arrays
    people: list[tuple[str, ...]]  # at each line, who holds each slot


class SpeakerSlots:
    """Gives a slot to whoever speaks or is called. A newcomer takes the one longest unused."""

    def __init__(self) -> None:
        self._slots: dict[str, int] = {}  # least recently used first
        self._people: tuple[str, ...] = ()
        self._occupants = np.zeros(SLOTS, np.int64)

    def assign(self, lines: Sequence[Line], vectors: NDArray[Any]) -> Slotted:
        """The next lines of the channel."""
        words = np.zeros((len(lines), MAX_WORDS), np.int64)
        slots = np.zeros(len(lines), np.int64)
        occupants = np.zeros((len(lines), SLOTS), np.int64)
        mentions = np.zeros((len(lines), SLOTS), np.int64)
        people = []
        for row, line in enumerate(lines):
            slots[row] = self._take(line.speaker)
            if called := line.called:
                self._take(called)
            for person, how in line.mentions.items():
                if person in self._slots:
                    mentions[row, self._slots[person]] = how
            words[row, : len(line.words)] = line.words
            occupants[row] = self._occupants
            people.append(self._people)
        surface = np.array([line.surface for line in lines], np.float32)
        seconds = np.array([line.seconds for line in lines], np.float64)
        arrays = vectors.astype(np.float32), words, surface, seconds, slots, occupants, mentions
        return Slotted(tuple(array[None] for array in arrays), people)

    def _take(self, person: str) -> int:
        slot = self._slots.pop(person, None)
        if slot is None:
            full = len(self._slots) == SLOTS
            slot = self._slots.pop(next(iter(self._slots))) if full else len(self._slots)
            self._people = (*self._people[:slot], person, *self._people[slot + 1 :])
            self._occupants[slot] += 1
        self._slots[person] = slot
        return slot


def blanks(arrays: Arrays, count: int) -> Arrays:
    """Lines that can stand before these without changing a verdict, to fill a fixed shape."""
    blank = [np.zeros((1, count, *x.shape[2:]), x.dtype) for x in arrays]
    _, _, _, seconds, _, occupants, _ = blank
    seconds[:] = arrays[3][0, 0]
    occupants[:] = NO_OCCUPANT
    return tuple(blank)
