"""Runs the models in PyTorch: on a GPU, in training, and as the measure of the tuned path."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

from .engine import Opinion
from .lines import REACH
from .rarm_live import LiveRarm, Queries
from .seating import Arrays, blanks
from .w2w_live import Judged, LiveW2W, Memory
from .window import Window

Tensors = tuple[Tensor, ...]


class EagerModels:
    def __init__(self, w2w: LiveW2W, rarm: LiveRarm | None, scan: bool = True) -> None:
        self.w2w, self.rarm, self.scan = w2w, rarm, scan
        self.device = w2w.rarity.device

    @torch.inference_mode()
    def live(
        self, channels: Sequence[tuple[Arrays, Tensors | None]]
    ) -> list[tuple[Opinion, Tensors]]:
        """Channels with as many new lines go through the models as one batch."""

        def new_lines(row: int) -> int:
            return int(channels[row][0][0].shape[1])

        results: dict[int, tuple[Opinion, Tensors]] = {}
        for _, group in groupby(sorted(range(len(channels)), key=new_lines), new_lines):
            rows = list(group)
            results.update(zip(rows, self._live([channels[row] for row in rows]), strict=True))
        return [results[row] for row in range(len(channels))]

    @torch.inference_mode()
    def hindsight(self, window: Arrays) -> Opinion:
        judged = self.w2w(Window.of(window, self.device), hindsight=True, scan=self.scan)
        return Opinion(*(x[0].cpu().numpy() for x in opinion(judged, self.rarm)))

    def _live(self, batch: list[tuple[Arrays, Tensors | None]]) -> list[tuple[Opinion, Tensors]]:
        arrays = tuple(map(np.concatenate, zip(*(new for new, _ in batch), strict=True)))
        memories = (memory or self._blank_memory(new) for new, memory in batch)
        memory = Memory.of([torch.cat(parts) for parts in zip(*memories, strict=True)])
        judged = self.w2w(Window.of(arrays, self.device), memory)
        opinions = [x.cpu().numpy() for x in opinion(judged, self.rarm)]
        kept = judged.memory.tensors()
        return [
            (Opinion(*(x[b] for x in opinions)), tuple(x[b : b + 1].clone() for x in kept))
            for b in range(len(batch))
        ]

    def _blank_memory(self, arrays: Arrays) -> Tensors:
        return self.w2w.blank_memory(Window.of(blanks(arrays, REACH), self.device)).tensors()


def opinion(judged: Judged, rarm: LiveRarm | None) -> Tensors:
    """The fields of an Opinion, for each window of the batch."""
    beliefs = judged.readings[-1]
    noise = torch.full_like(beliefs.parents[..., 0], -torch.inf)
    if rarm:
        noise = rarm(Queries.of(judged.cues)).noise_log_odds().view_as(noise)
    return beliefs.addressees, beliefs.parents, noise
