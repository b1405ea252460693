"""The static encoder: a line's vector is the sum of its tokens' rows in a table."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Tokenise = Callable[[Sequence[str]], list[list[int]]]


@dataclass(frozen=True)
class StaticEncoder:
    tokenise: Tokenise
    table: NDArray[np.float16]  # [vocabulary, width], distilled from the sentence encoder

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Unit vectors, [len(texts), width]."""
        vectors = np.empty((len(texts), self.table.shape[1]), np.float32)
        for vector, ids in zip(vectors, self.tokenise(texts), strict=True):
            self.table.take(ids, 0).astype(np.float32).sum(0, out=vector)
            vector /= math.sqrt(vector @ vector)
        return vectors
