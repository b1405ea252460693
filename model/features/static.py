"""The static encoder: a line's vector is the sum of its tokens' rows in a table."""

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
        sums = np.empty((len(texts), self.table.shape[1]), np.float32)
        for row, ids in enumerate(self.tokenise(texts)):
            sums[row] = self.table[ids].sum(0, np.float32)
        lengths: NDArray[np.float32] = np.linalg.norm(sums, axis=1, keepdims=True)
        return sums / lengths
