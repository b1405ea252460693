"""Chooses how to run the models. On a CPU that is the tuned path, which never imports torch."""

import ctypes
import logging
import sys
from pathlib import Path
from typing import NamedTuple

from ..errors import RarmError
from ..light import ONNX, TORCH, missing, require
from .encoder_files import WEIGHTS, is_folder
from .interface import Models, ReaderRunner, SentenceEncoder
from .weights_file import WeightsFile

logger = logging.getLogger(__name__)


class Loaded(NamedTuple):
    encoder: SentenceEncoder
    models: Models
    reader: ReaderRunner | None


def load(file: WeightsFile, source: str, device: str, tuned: bool, scan: bool) -> Loaded:
    if not tuned:
        require(TORCH, "the eager path")
    if not scan:
        require(TORCH, "leaving out the scans")
    if _suits_onnx(source, device, wanted=tuned and scan):
        from .onnx.encoder import OnnxEncoder
        from .onnx.graphs import fits
        from .onnx.models import OnnxModels
        from .onnx.reader import OnnxReader

        if fits(file):
            file.check_encoder(encoder := OnnxEncoder(source))
            reader = OnnxReader(file, encoder) if file.has_reader else None
            return Loaded(encoder, OnnxModels(file), reader)
        require(TORCH, "the tuned path does not cover these weights, and running them")
        loaded = _in_torch(file, source, device, scan)  # which refuses them if they are damaged
        logger.info("The tuned path does not cover these weights. Using PyTorch.")
        return loaded
    return _in_torch(file, source, device, scan)


def load_encoder(source: str, device: str) -> SentenceEncoder:
    if _suits_onnx(source, device):
        from .onnx.encoder import OnnxEncoder

        return OnnxEncoder(source)
    from .pytorch.encoder import Encoder

    return Encoder(source, device)


def _suits_onnx(source: str, device: str, wanted: bool = True) -> bool:
    if device not in ("auto", "cpu", "cuda"):
        raise RarmError(f'device "{device}" is unknown: use "auto", "cpu" or "cuda"')
    if device == "cuda":
        require(TORCH, 'the device "cuda"')
    if not wanted or missing(ONNX) or device == "cuda" or (device == "auto" and _has_gpu()):
        return False
    from .onnx.bert import is_supported

    files = (Path(source, name) for name in (WEIGHTS, "tokenizer.json"))
    if (not is_folder(source) or all(map(Path.exists, files))) and is_supported(source):
        return True
    require(TORCH, f"the encoder {source}")
    logger.info("The tuned path does not cover the encoder %s. Using PyTorch.", source)
    return False


def _in_torch(file: WeightsFile, source: str, device: str, scan: bool) -> Loaded:
    from .pytorch.encoder import Encoder
    from .pytorch.models import TorchModels, TorchReader
    from .pytorch.weights import Weights

    file.check_encoder(encoder := Encoder(source, device))
    weights = Weights.of(file, encoder)
    reader = TorchReader(weights.reader) if weights.reader else None
    return Loaded(encoder, TorchModels(weights.w2w, weights.rarm, scan), reader)


def _has_gpu() -> bool:
    """Asks torch only where there is a driver, as importing it costs seconds and memory."""
    if missing(TORCH):
        return False
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    from .pytorch.gpu import has_working_gpu

    return has_working_gpu()
