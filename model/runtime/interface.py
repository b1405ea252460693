"""What the tracker needs of a way to run the models: eager PyTorch, or the tuned graphs."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ..features.excerpts import Tokens
from ..features.lines import REACH
from ..features.slots import Arrays

# Hindsight judges a block at a time, with some lines on either side.
BEFORE, BLOCK, AFTER = REACH + 48, 768, 64

Floats = NDArray[np.float32]
Memory = Any  # an engine's own record of a channel's last lines; None before the first


class Output(NamedTuple):
    """Of T lines."""

    addressees: Floats  # [T, SLOTS], the remainder being nobody
    parents: Floats  # [T, REACH + 1], by distance
    # Of the rows given, since most lines need no veto: [rows, 2], in-domain and out-of-domain.
    noise_log_odds: Callable[[list[int]], Floats]


class ReaderOutput(NamedTuple):
    """Of one excerpt."""

    noise: float  # three logits
    for_bot: float
    for_others: float
    trust: float  # how much W2W's log-odds should count


class Models(Protocol):
    channels: int  # the most to judge at once; each holds its old and its new memory meanwhile

    def live(self, channels: Sequence[tuple[Arrays, Memory]]) -> list[tuple[Output, Memory]]:
        """Judge each channel's next lines, each from what came before it."""

    def hindsight(self, windows: Sequence[tuple[Arrays, slice]]) -> Iterable[Output]:
        """Judge some rows of each window, from the lines on both sides of them."""


class ReaderRunner(Protocol):
    def read(self, excerpts: Sequence[Tokens]) -> list[ReaderOutput]: ...


class SentenceEncoder(Protocol):
    source: str
    vocabulary: int  # how many tokens it knows

    def tokenise(self, texts: Sequence[str], most: int = ...) -> list[list[int]]:
        """Each text's ids, between the encoder's first and last special token."""

    def embed(self, texts: Sequence[str], most: int = ...) -> Floats:
        """Unit vectors, [len(texts), width], from the first `most` tokens of each."""
