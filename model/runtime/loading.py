"""Chooses the back end. On a CPU that is the tuned path, on ONNX Runtime, which needs no torch."""

import logging
import shutil
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from rarm.chat.errors import RarmError

from ..extras import ADD_TORCH, require
from .interface import Models, ReaderRunner, SentenceEncoder
from .weights_file import WeightsFile

logger = logging.getLogger(__name__)


class Loaded(NamedTuple):
    encoder: SentenceEncoder
    models: Models
    reader: ReaderRunner | None


def load(file: WeightsFile, source: str, device: str, tuned: bool, scan: bool) -> Loaded:
    if _needs_torch(source, device, tuned, scan):
        return _in_torch(file, source, device, scan)
    from .onnx.graphs import fits

    if fits(file):
        return _in_onnx(file, source)
    require("the tuned path does not cover these weights, and running them")
    loaded = _in_torch(file, source, device, scan)  # which refuses them if they are damaged
    logger.info("The tuned path does not cover these weights. Using PyTorch.")
    return loaded


def load_encoder(source: str, device: str) -> SentenceEncoder:
    if _needs_torch(source, device):
        from .pytorch.encoder import Encoder

        return Encoder(source, device)
    from .onnx.encoder import OnnxEncoder

    return OnnxEncoder(source)


def _needs_torch(source: str, device: str, tuned: bool = True, scan: bool = True) -> bool:
    """Raises if torch is needed and is not installed."""
    if device not in ("auto", "cpu", "cuda"):
        raise RarmError(f'device "{device}" is unknown: use "auto", "cpu" or "cuda"')
    if not tuned:
        require("the eager path")
    elif not scan:
        require("leaving out the scans")
    elif device == "cuda" or (device == "auto" and _has_gpu()):
        require('the device "cuda"')
    elif not find_spec("onnxruntime"):  # as under `make gpu-check`
        require("running without onnxruntime")
    else:
        from .onnx.encoder import is_supported

        if is_supported(source):
            return False
        require(f"the encoder {source}")
        logger.info("The tuned path does not cover the encoder %s. Using PyTorch.", source)
    return True


@cache
def _has_gpu() -> bool:
    """Asks torch only where there is a driver, as importing it costs seconds and memory."""
    if not (shutil.which("nvidia-smi") or Path("/dev/nvidiactl").exists()):
        return False
    if not (find_spec("torch") and find_spec("transformers")):
        logger.warning("Using the CPU. To use this machine's NVIDIA GPU, %s.", ADD_TORCH)
        return False
    from .pytorch.gpu import has_working_gpu

    return has_working_gpu()


def _in_onnx(file: WeightsFile, source: str) -> Loaded:
    from .onnx.encoder import OnnxEncoder
    from .onnx.models import OnnxModels
    from .onnx.reader import OnnxReader

    encoder = OnnxEncoder(source)
    file.check_encoder(encoder)
    reader = OnnxReader(file, encoder) if file.has_reader else None
    return Loaded(encoder, OnnxModels(file), reader)


def _in_torch(file: WeightsFile, source: str, device: str, scan: bool) -> Loaded:
    from .pytorch.encoder import Encoder
    from .pytorch.models import TorchModels, TorchReader
    from .pytorch.weights import Weights

    encoder = Encoder(source, device)
    file.check_encoder(encoder)
    weights = Weights.of(file, encoder)
    reader = TorchReader(weights.reader) if weights.reader else None
    return Loaded(encoder, TorchModels(weights.w2w, weights.rarm, scan), reader)
