"""Consecutive lines of a channel, as tensors."""

from typing import NamedTuple

import torch
from torch import Tensor

from .slots import Arrays


class Window(NamedTuple):
    """B windows of N lines. People are known by their slot, one of S."""

    vectors: Tensor  # [B, N, encoder width]
    words: Tensor  # [B, N, MAX_WORDS]
    surface: Tensor  # [B, N, SURFACE_CUES]
    seconds: Tensor  # [B, N]
    slot: Tensor  # [B, N], the speaker's
    occupants: Tensor  # [B, N, S], changes when a slot changes hands
    mentions: Tensor  # [B, N, S], a Mention or 0

    @staticmethod
    def of(arrays: Arrays, device: torch.device) -> "Window":
        return Window(*(torch.from_numpy(array).to(device) for array in arrays))

    def then(self, later: "Window") -> "Window":
        return Window(*(torch.cat(pair, 1) for pair in zip(self, later, strict=True)))

    def last(self, lines: int) -> "Window":
        return Window(*(tensor[:, -lines:] for tensor in self))
