"""Runs the models in PyTorch: on a GPU, in training, and as the measure of the tuned path."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from rarm.model.features.excerpts import Tokens
from rarm.model.features.lines import REACH
from rarm.model.features.slots import Arrays, blanks
from rarm.model.features.window import Window
from rarm.model.rarm.live import LiveRarm, Queries
from rarm.model.rarm.reader import Reader
from rarm.model.w2w.live import Judged, LiveW2W, Memory

from ..interface import Output, ReaderOutput

Tensors = tuple[Tensor, ...]
T = TypeVar("T")
R = TypeVar("R")

READ_AT_ONCE = 16


class TorchModels:
    channels = 1024

    def __init__(self, w2w: LiveW2W, rarm: LiveRarm | None, scan: bool = True) -> None:
        self.w2w = w2w
        self.rarm = rarm
        self.scan = scan
        self.device = w2w.rarity.device

    @torch.inference_mode()
    def live(
        self, channels: Sequence[tuple[Arrays, Tensors | None]]
    ) -> list[tuple[Output, Tensors]]:
        return _in_batches(self._live, channels)

    @torch.inference_mode()
    def hindsight(self, windows: Sequence[tuple[Arrays, slice]]) -> list[Output]:
        return _in_batches(self._hindsight, windows)

    def _hindsight(self, batch: list[tuple[Arrays, slice]]) -> list[Output]:
        window = self._window([arrays for arrays, _ in batch])
        judged = self.w2w(window, hindsight=True, scan=self.scan)
        return self._outputs(judged, [rows for _, rows in batch])

    def _live(self, batch: list[tuple[Arrays, Tensors | None]]) -> list[tuple[Output, Tensors]]:
        memories = (memory or self._blank_memory(new) for new, memory in batch)
        memory = Memory.of([torch.cat(parts) for parts in zip(*memories, strict=True)])
        judged = self.w2w(self._window([new for new, _ in batch]), memory, scan=self.scan)
        kept = judged.memory.tensors()
        return [
            (found, tuple(x[b : b + 1].clone() for x in kept))
            for b, found in enumerate(self._outputs(judged, [slice(None)] * len(batch)))
        ]

    def _window(self, batch: list[Arrays]) -> Window:
        return Window.of(tuple(map(np.concatenate, zip(*batch, strict=True))), self.device)

    def _outputs(self, judged: Judged, wanted: list[slice]) -> list[Output]:
        beliefs = judged.stages[-1]
        noise = torch.full_like(beliefs.parents[..., :2], -torch.inf)
        if self.rarm:
            noise = self.rarm.noise_log_odds(Queries.of(judged.cues)).view_as(noise)
        addressees, parents, odds = (x.cpu().numpy() for x in (*beliefs, noise))
        return [
            Output(addressees[b, rows], parents[b, rows], odds[b, rows].__getitem__)
            for b, rows in enumerate(wanted)
        ]

    def _blank_memory(self, arrays: Arrays) -> Tensors:
        return self.w2w.blank_memory(Window.of(blanks(arrays, REACH), self.device)).tensors()


class TorchReader:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader

    @torch.inference_mode()
    def read(self, excerpts: Sequence[Tokens]) -> list[ReaderOutput]:
        outputs = []
        for start in range(0, len(excerpts), READ_AT_ONCE):
            read = self.reader(excerpts[start : start + READ_AT_ONCE])
            rows = torch.cat([read.found.logits, read.trust[:, None]], 1).tolist()
            outputs += [ReaderOutput(*row) for row in rows]
        return outputs


def _in_batches(
    work: Callable[[list[tuple[Arrays, T]]], list[R]], items: Sequence[tuple[Arrays, T]]
) -> list[R]:
    """Items with equally many lines go through the models together."""
    by_length = defaultdict(list)
    for row, (arrays, _) in enumerate(items):
        by_length[arrays[0].shape[1]].append(row)
    results: dict[int, R] = {}
    for rows in by_length.values():
        results.update(zip(rows, work([items[row] for row in rows]), strict=True))
    return [results[row] for row in range(len(items))]
