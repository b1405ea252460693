"""Reads a folder of docs. Each page's passages and vectors are cached until the page changes."""

import json
import logging
from contextlib import suppress
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path
from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from rarm.chat.errors import RarmError
from rarm.chat.files import PARTIAL, replacing
from rarm.chat.progress import track
from rarm.model.runtime.interface import Floats

from .folder import page_files, page_text
from .index import Embed
from .markup import READERS
from .passages import Passage, passages

logger = logging.getLogger(__name__)

CACHE_VERSION = 2  # raise it when passages are cut or encoded differently
PASSAGES = TypeAdapter(list[Passage])


@dataclass(frozen=True)
class Page:
    path: str  # within the folder
    passages: list[Passage]
    vectors: Floats  # of each passage, and then of each section's heading


def read_pages(folder: Path, embed: Embed) -> list[Page]:
    cache = user_cache_path("rarm-bot") / "docs" / _digest(str(folder.resolve()))
    [probe] = embed(["which encoder"])
    encoder = probe.round(2).tobytes()
    pages = []
    used = set()
    for path in track(list(page_files(folder)), f"Indexing {folder.name}"):
        text = page_text(path)
        if text is None:
            continue
        used.add(cached := cache / _digest(CACHE_VERSION, encoder, path.name, text))
        if not (indexed := _load(cached, len(probe))):
            _save(cached, *(indexed := _index(path, text, embed)))
        pages.append(Page(path.relative_to(folder).as_posix(), *indexed))
    with suppress(OSError):
        for stale in set(cache.iterdir()) - used:
            if PARTIAL not in stale.name:  # another process may be writing it
                stale.unlink()
    if not any(page.passages for page in pages):
        raise RarmError(f"docs: {folder} holds no page with text: they end in {', '.join(READERS)}")
    if not cache.exists():
        logger.warning(
            "Cannot keep the index in %s: set XDG_CACHE_HOME to a writable folder", cache
        )
    return pages


def _index(path: Path, text: str, embed: Embed) -> tuple[list[Passage], Floats]:
    try:
        found = list(passages(path.stem, READERS[path.suffix.lower()](text)))
    except Exception as error:  # the parsers have no one class of error
        logger.warning("Left out %s: it cannot be parsed (%s)", path, type(error).__name__)
        found = []
    texts = [f"{passage.topic}: {passage.core}" for passage in found]
    headings = [passage.topic for passage in found if passage.opens_section]
    return found, embed(texts + headings).astype(np.float16).astype(np.float32)  # as it is cached


def _load(cached: Path, width: int) -> tuple[list[Passage], Floats] | None:
    """None if it is missing or damaged."""
    faults = OSError, SafetensorError, KeyError, TypeError, ValueError
    with suppress(*faults), safe_open(cached, "np") as file:
        found = PASSAGES.validate_json(file.metadata()["passages"])
        vectors = file.get_tensor("vectors").astype(np.float32)
        rows = len(found) + sum(passage.opens_section for passage in found)
        if vectors.shape == (rows, width) and np.isfinite(vectors).all():
            return found, vectors
    return None


def _save(cached: Path, found: list[Passage], vectors: Floats) -> None:
    about = {"passages": json.dumps(list(map(asdict, found)))}
    with suppress(OSError, SafetensorError):
        cached.parent.mkdir(0o700, parents=True, exist_ok=True)
        with replacing(cached) as partial:
            save_file({"vectors": vectors.astype(np.float16)}, str(partial), about)


def _digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:32]
