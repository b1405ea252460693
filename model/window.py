"""Consecutive lines of a channel, as tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .lines import MAX_WORDS, Line

SEATS = 32


class Window(NamedTuple):
    """B windows of N lines. People are known by their seat, one of S."""

    vectors: Tensor  # [B, N, encoder width]
    words: Tensor  # [B, N, MAX_WORDS]
    surface: Tensor  # [B, N, SURFACE_CUES]
    seconds: Tensor  # [B, N]
    seat: Tensor  # [B, N], the speaker's
    tenants: Tensor  # [B, N, S], changes when a seat changes hands
    mentions: Tensor  # [B, N, S], a Mention or 0

    def then(self, later: "Window") -> "Window":
        return Window(*(torch.cat(pair, 1) for pair in zip(self, later, strict=True)))

    def last(self, lines: int) -> "Window":
        return Window(*(tensor[:, -lines:].clone() for tensor in self))

    def to(self, device: torch.device) -> "Window":
        return Window(*(tensor.to(device) for tensor in self))


@dataclass(frozen=True)
class Seated:
    window: Window
    names: list[tuple[str, ...]]  # at each line, who holds each seat


class Seating:
    """Gives a seat to whoever speaks or is called. A newcomer takes the one longest unused."""

    def __init__(self) -> None:
        self._seats: dict[str, int] = {}  # least recently used first
        self._names: tuple[str, ...] = ()
        self._tenants = np.zeros(SEATS, np.int64)

    def seat(self, lines: Sequence[Line], vectors: Tensor) -> Seated:
        """The next lines of the channel, as one window."""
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
        seconds = np.array([line.seconds for line in lines])
        arrays = words, surface, seconds, np.array(seats), tenants, mentions
        window = Window(vectors.float()[None], *(torch.from_numpy(x)[None] for x in arrays))
        return Seated(window.to(vectors.device), names)

    def _take(self, name: str) -> int:
        if (seat := self._seats.pop(name, None)) is None:
            full = len(self._seats) == SEATS
            seat = self._seats.pop(next(iter(self._seats))) if full else len(self._seats)
            self._names = (*self._names[:seat], name, *self._names[seat + 1 :])
            self._tenants[seat] += 1
        self._seats[name] = seat
        return seat
