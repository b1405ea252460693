"""Mixed precision for the dense layers, while they train on a GPU."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn

DEVICES = ("cuda",)


def mixed_precision(module: nn.Module, like: Tensor) -> AbstractContextManager[object]:
    """Counts, probabilities and the scans' states are left outside it, in full precision."""
    if module.training and like.device.type in DEVICES:
        return torch.autocast(like.device.type, torch.bfloat16)
    return nullcontext()
