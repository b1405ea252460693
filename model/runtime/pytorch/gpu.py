"""Whether there is a GPU that works. PyTorch also lists cards that it has no kernels for."""

import logging
from functools import cache

import torch

from rarm.chat.errors import RarmError

logger = logging.getLogger(__name__)


@cache
def has_working_gpu() -> bool:
    """Warns, once, of a card that does not work."""
    if not torch.cuda.is_available():
        return False
    if fault := _fault():
        logger.warning("%s. Using the CPU.", fault)
    return not fault


def require_gpu() -> None:
    if not torch.cuda.is_available():
        raise RarmError('device is "cuda", but PyTorch finds no GPU: use "auto" or "cpu"')
    if fault := _fault():
        raise RarmError(f'{fault}: install a build of torch that suits it, or use the device "cpu"')


def _fault() -> str | None:
    try:
        ones = torch.ones(2, 2, device="cuda")
        (ones @ ones).sum().item()  # errors come late, when the result is fetched
    except Exception as error:  # CUDA's start-up and its kernels share no error class
        reason = str(error).strip().partition("\n")[0]
        return f"PyTorch {torch.__version__} cannot use the GPU ({reason})"
    return None
