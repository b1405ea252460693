"""Finds the sentence encoder's files, and downloads them once. Later, the hub is never asked."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import RemoteEntryNotFoundError

from rarm.chat.errors import RarmError

from .checksums import matches, verify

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
SETTINGS = "config.json", "tokenizer.json", "tokenizer_config.json"
# The default encoder's, which also hold in a cache that has copies in place of links.
CHECKSUMS = {
    "config.json": "72b987fd805cfa2b58c4c8c952b274a11bfd5a00",
    "tokenizer.json": "cb202bfe2e3c98645018a6d12f182a434c9d3e02",
    "tokenizer_config.json": "c79f2b6a0cea6f4b564fed1938984bace9d30ff0",
    WEIGHTS: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
}


def pinned(source: str) -> tuple[str, str | None]:
    """A model's name on the hub, and its revision. Any model can be pinned as NAME@REVISION."""
    name, _, revision = source.partition("@")
    return name, revision or REVISIONS.get(name)


def is_folder(source: str) -> bool:
    return Path(source).is_dir() or Path(source).is_absolute()


def is_cached(source: str, name: str) -> bool:
    return isinstance(_look_up(source, name), str)


def download_once(source: str) -> None:
    """Gets all that either back end reads, so that a change of device downloads nothing."""
    if is_folder(source) or _look_up(source, WEIGHTS):
        return
    logger.info("Downloading the encoder %s from huggingface.co. This happens once.", source)
    for name in *SETTINGS, WEIGHTS:
        with suppress(RemoteEntryNotFoundError):  # not every encoder has each
            _download(source, name)


def encoder_file(source: str, name: str) -> Path:
    if is_folder(source):
        return Path(source, name)
    found = _look_up(source, name)
    if not isinstance(found, str):
        found = _download(source, name)
    verify(Path(found), CHECKSUMS.get(name) if source == DEFAULT_ENCODER else None)
    return Path(found)


def encoder_folder(source: str) -> Path | None:
    """Where all its files are, or None if some are yet to be downloaded."""
    if is_folder(source):
        Path(source).stat()  # transformers would take a missing folder for a bad name
        return Path(source)
    weights = WEIGHTS, "pytorch_model.bin"
    files = [encoder_file(source, n) for n in (*SETTINGS, *weights) if is_cached(source, n)]
    has_settings = all(_look_up(source, name) for name in SETTINGS)
    has_weights = any(file.name in weights for file in files)
    return files[0].parent if has_settings and has_weights else None


def _look_up(source: str, name: str) -> object:
    """The cached file's path, a marker if the hub is known to have no such file, or None."""
    model, revision = pinned(source)
    return try_to_load_from_cache(model, name, revision=revision)


def _download(source: str, name: str) -> str:
    model, revision = pinned(source)
    return hf_hub_download(model, name, revision=revision)


def not_as_published(folder: str, encoder: str) -> RarmError:
    """The error for a folder that does not give the encoder's vectors."""
    known = CHECKSUMS if encoder == DEFAULT_ENCODER else {}
    paths = (Path(folder, name) for name in known)
    changed = [path for path in paths if path.is_file() and not matches(path, known[path.name])]
    suspects = " or ".join(map(str, changed or [Path(folder, WEIGHTS)]))
    model, revision = pinned(encoder)
    option = f" --revision {revision}" if revision else ""
    return RarmError(
        f"{folder} is not {encoder}, which the weights need. Most likely {suspects} is damaged, "
        f"or is another model's: fill an empty folder with `hf download {model}{option} "
        "--local-dir FOLDER`, and use that"
    )


@contextmanager
def loading_encoder(source: str) -> Iterator[None]:
    """Turns any failure into advice, as the libraries that load it share no class of error."""
    try:
        yield
    except Exception as error:
        reason = str(error).partition("\n")[0]
        name = DEFAULT_ENCODER if is_folder(source) else source
        raise RarmError(
            f"cannot load the encoder {source} ({reason}). To supply it from a folder, run "
            f"`hf download {name} --local-dir FOLDER` where there is a connection, "
            'then pass --encoder FOLDER, or set encoder = "FOLDER" in the config.'
        ) from error
