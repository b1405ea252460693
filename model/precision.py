"""Mixed precision for the dense layers, while they train."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn


def mixed_precision(
    module: nn.Module, like: Tensor, on_cpu: bool = False
) -> AbstractContextManager[object]:
    """Counts, probabilities and the scans' states are left outside it, in full precision.

    On a CPU it pays only for layers as wide as a pretrained Transformer's.
    """
    if module.training and (has_bfloat16(like.device) or (on_cpu and _is_fast_cpu(like.device))):
        return torch.autocast(like.device.type, torch.bfloat16)
    return nullcontext()


def has_bfloat16(device: torch.device) -> bool:
    """Cards before Ampere only emulate it, and lack some of its kernels."""
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def _is_fast_cpu(device: torch.device) -> bool:
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
