"""Chooses how to run the models. On a CPU that is the tuned path, which never imports torch."""

import ctypes
import logging
import sys
from pathlib import Path

from ..errors import RarmError
from .encoder_files import WEIGHTS, is_folder
from .interface import Models, SentenceEncoder
from .weights_file import WeightsFile

logger = logging.getLogger(__name__)


def load(
    file: WeightsFile, source: str, device: str, tuned: bool
) -> tuple[SentenceEncoder, Models]:
    if device not in ("auto", "cpu", "cuda"):
        raise RarmError(f'device "{device}" is unknown: use "auto", "cpu" or "cuda"')
    on_cpu = device == "cpu" or (device == "auto" and not _has_gpu())
    encoder, models = (tuned and on_cpu and _on_onnx(file, source)) or _in_torch(
        file, source, device
    )
    file.check_encoder(encoder)
    return encoder, models


def _on_onnx(file: WeightsFile, source: str) -> tuple[SentenceEncoder, Models] | None:
    from .onnx.bert import is_supported
    from .onnx.encoder import OnnxEncoder
    from .onnx.models import OnnxModels, fits

    complete = not is_folder(source) or all(
        Path(source, name).exists() for name in (WEIGHTS, "tokenizer.json")
    )
    if complete and fits(file) and is_supported(source):
        return OnnxEncoder(source), OnnxModels(file)
    logger.info("The tuned path does not cover this encoder or these weights. Using PyTorch.")
    return None


def _in_torch(file: WeightsFile, source: str, device: str) -> tuple[SentenceEncoder, Models]:
    from .pytorch.encoder import Encoder
    from .pytorch.models import TorchModels
    from .pytorch.weights import Weights

    encoder = Encoder(source, device)
    weights = Weights.of(file).to(encoder.device)
    return encoder, TorchModels(weights.w2w, weights.rarm)


def _has_gpu() -> bool:
    """Asks torch only where there is a driver, as importing it costs seconds and memory."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()
