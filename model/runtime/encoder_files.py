"""Finds the sentence encoder's files, and downloads them once."""

import logging
from pathlib import Path
from typing import TypedDict

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from ..errors import RarmError

logger = logging.getLogger(__name__)

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MAX_TOKENS = 48  # for chat
LONGEST_TOKENS = 128  # for matching questions and passages
WEIGHTS = "model.safetensors"
REVISIONS = {
    DEFAULT_ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}


class Pinned(TypedDict):
    repo_id: str
    revision: str | None


def pinned(source: str) -> Pinned:
    """Any other model can be pinned as NAME@REVISION."""
    name, _, revision = (source, "", "") if is_folder(source) else source.partition("@")
    return {"repo_id": name, "revision": revision or REVISIONS.get(name)}


def is_folder(source: str) -> bool:
    return Path(source).is_dir() or Path(source).is_absolute()


def is_cached(source: str, name: str) -> bool:
    try:
        return isinstance(try_to_load_from_cache(**pinned(source), filename=name), str)
    except ValueError as error:  # it is no model's name
        raise unavailable(source, error) from error


def announce_download(source: str) -> None:
    if not is_folder(source) and not is_cached(source, WEIGHTS):
        logger.info("Downloading the encoder %s from huggingface.co. This happens once.", source)


def encoder_file(source: str, name: str) -> Path:
    if is_folder(source):
        return Path(source, name)
    offline = is_cached(source, name)
    return Path(hf_hub_download(**pinned(source), filename=name, local_files_only=offline))


def unavailable(source: str, error: Exception) -> RarmError:
    reason = str(error).partition("\n")[0]
    name = DEFAULT_ENCODER if is_folder(source) else source
    return RarmError(
        f"cannot load the encoder {source} ({reason}). To supply it from a folder, run "
        f"`hf download {name} --local-dir FOLDER` where there is a connection, "
        'then pass --encoder FOLDER, or set encoder = "FOLDER" in the config.'
    )
