"""Reads the pages of some docs. Each one's passages and vectors are cached until it changes."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path
from pydantic import TypeAdapter
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from rarm.chat.errors import RarmError
from rarm.chat.files import PARTIAL, replacing
from rarm.chat.progress import Progress

from .index import Embed
from .markup import read_page
from .passages import Passage, passages
from .sites import open_pages
from .sites.page import PageFile

logger = logging.getLogger(__name__)

CACHE_VERSION = 4  # raise it when passages are cut or encoded differently
PASSAGES = TypeAdapter(list[Passage])
AT_ONCE = 64  # texts, so that a live message never waits long for the encoder

Halves = NDArray[np.float16]


@dataclass(frozen=True)
class Page:
    path: str  # within the folder or the site
    address: str | None
    passages: list[Passage]
    vectors: Halves  # for each passage: of its heading, if it opens a section, and of its cores


def read_pages(docs: Path | str, embed: Embed, url: str | None = None) -> list[Page]:
    place = str(docs.resolve()) if isinstance(docs, Path) else docs
    cache = user_cache_path("rarm-bot") / "docs" / _digest(place, url)
    [probe] = embed(["which encoder"])
    encoder = probe.round(2).tobytes()  # another encoder gives another vector
    progress = Progress(f"Indexing {docs}")
    pages = []
    used = set()
    with open_pages(docs, url) as files:
        for done, file in enumerate(files):
            progress.note(done, len(files))
            text = file.text()
            if text is None:
                continue
            cached = cache / _digest(CACHE_VERSION, encoder, file.path, file.address, text)
            used.add(cached)
            indexed = _load(cached, len(probe))
            if not indexed:
                found = _passages(docs, file, text)
                indexed = found, _encoded(_texts(found), embed, len(probe))
                _save(cached, *indexed)
            pages.append(Page(file.path, file.address, *indexed))
    with suppress(OSError):
        for stale in set(cache.iterdir()) - used:
            if PARTIAL not in stale.name:  # another process may be writing it
                stale.unlink()
    if not any(page.passages for page in pages):
        raise RarmError(f"docs: {docs} holds no page with text")
    if not cache.exists():
        logger.warning(
            "Cannot keep the index in %s: set XDG_CACHE_HOME to a writable folder", cache
        )
    return pages


def _passages(docs: Path | str, file: PageFile, text: str) -> list[Passage]:
    try:
        return list(passages(file.name, read_page(text, file.suffix, file.address)))
    except Exception as error:  # the parsers have no one class of error
        where = f"{str(docs).rstrip('/')}/{file.path}"
        logger.warning("Left out %s: it cannot be parsed (%s)", where, type(error).__name__)
        return []


def _texts(found: Sequence[Passage]) -> list[str]:
    texts = []
    for passage in found:
        if passage.opens_section:
            texts.append(passage.topic)
        texts += [f"{passage.topic}: {core}" for core in passage.cores]
    return texts


def _encoded(texts: list[str], embed: Embed, width: int) -> Halves:
    vectors = np.empty((len(texts), width), np.float16)
    by_length = sorted(range(len(texts)), key=lambda row: len(texts[row]))
    for start in range(0, len(texts), AT_ONCE):
        rows = by_length[start : start + AT_ONCE]
        vectors[rows] = embed([texts[row] for row in rows])
    return vectors


def _load(cached: Path, width: int) -> tuple[list[Passage], Halves] | None:
    """Returns None if the cached page is missing or damaged."""
    faults = OSError, SafetensorError, KeyError, TypeError, ValueError
    with suppress(*faults), safe_open(cached, "np") as file:
        found = PASSAGES.validate_json(file.metadata()["passages"])
        vectors = file.get_tensor("vectors")
        if vectors.shape == (len(_texts(found)), width) and np.isfinite(vectors).all():
            return found, vectors
    return None


def _save(cached: Path, found: list[Passage], vectors: Halves) -> None:
    about = {"passages": PASSAGES.dump_json(found).decode()}
    with suppress(OSError, SafetensorError):
        cached.parent.mkdir(0o700, parents=True, exist_ok=True)
        with replacing(cached) as partial:
            save_file({"vectors": vectors}, str(partial), about)


def _digest(*parts: object) -> str:
    return sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:32]
