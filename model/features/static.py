"""The static encoder: a line's vector is the sum of its tokens' rows in a table."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class StaticEncoder:
    tokenise: Callable[[Sequence[str]], list[list[int]]]
    steps: NDArray[np.int8]  # [vocabulary, width], distilled from the sentence encoder
    scales: NDArray[np.float32]  # [vocabulary, 1]: what one step of each row is worth

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Unit vectors, [len(texts), width]."""
        vectors = np.empty((len(texts), self.steps.shape[1]), np.float32)
        for vector, ids in zip(vectors, self.tokenise(texts), strict=True):
            (self.steps.take(ids, 0) * self.scales.take(ids, 0)).sum(0, out=vector)
            vector /= math.sqrt(vector @ vector)
        return vectors
