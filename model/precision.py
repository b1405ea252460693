"""Mixed precision for the dense layers, while they train on a GPU."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn


def mixed_precision(module: nn.Module, like: Tensor) -> AbstractContextManager[object]:
    """Counts, probabilities and the scans' states are left outside it, in full precision."""
    if module.training and has_bfloat16(like.device):
        return torch.autocast(like.device.type, torch.bfloat16)
    return nullcontext()


def has_bfloat16(device: torch.device) -> bool:
    """Cards before Ampere only emulate it, and lack some of its kernels."""
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
