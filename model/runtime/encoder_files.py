"""Finds the sentence encoder's files, and downloads them once."""

import logging
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from ..errors import RarmError

logger = logging.getLogger(__name__)

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 48
WEIGHTS = "model.safetensors"


def is_folder(source: str) -> bool:
    return Path(source).is_dir() or Path(source).is_absolute()


def is_cached(source: str, name: str) -> bool:
    return isinstance(try_to_load_from_cache(source, name), str)


def announce_download(source: str) -> None:
    if not is_folder(source) and not is_cached(source, WEIGHTS):
        logger.info("Downloading the encoder %s from huggingface.co. This happens once.", source)


def encoder_file(source: str, name: str) -> Path:
    if is_folder(source):
        return Path(source, name)
    return Path(hf_hub_download(source, name, local_files_only=is_cached(source, name)))


def unavailable(source: str, error: Exception) -> RarmError:
    reason = str(error).partition("\n")[0]
    return RarmError(
        f"cannot load the encoder {source} ({reason}). To supply it from a folder, run "
        f"`hf download {DEFAULT_ENCODER} --local-dir FOLDER` where there is a connection, "
        'then pass --encoder FOLDER, or set encoder = "FOLDER" under [model].'
    )
