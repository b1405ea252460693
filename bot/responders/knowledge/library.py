"""All the sources that a config names, indexed, and each channel's share of them."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock

import numpy as np
from cachetools import LRUCache

from rarm.bot.config import Config
from rarm.bot.schema.manners import ChannelConfig, Sources
from rarm.bot.values import Lesson
from rarm.model.runtime.encoder_files import DEFAULT_ENCODER, LONGEST_TOKENS
from rarm.model.runtime.interface import Floats, SentenceEncoder
from rarm.model.runtime.loading import load_encoder

from .docs import Docs
from .faq import ABOUT, STARTER, Entry, Faq, read_faq
from .pages import read_pages
from .search import Knowledge
from .words import words

INDEXED_FAQS = 32


def read_faqs(config: Config) -> dict[Path, list[Entry]]:
    """It needs no model, so a mistake in a file shows at once."""
    paths = {sources.faq for sources in _all_sources(config) if sources.faq}
    return {path: read_faq(path) for path in (*sorted(paths), ABOUT, STARTER)}


class Library:
    """`loaded` is an encoder that is in memory already, and is shared if it is the one wanted."""

    def __init__(self, config: Config, loaded: Sequence[SentenceEncoder] = ()) -> None:
        self._config, self._entries = config, read_faqs(config)
        source = str(config.responder.encoder or config.model.encoder or DEFAULT_ENCODER)
        shared = next((encoder for encoder in loaded if encoder.source == source), None)
        self.encoder = shared or load_encoder(source, config.model.device)
        self._vectors: dict[str, Floats] = {}  # of entries, so that a lesson encodes only itself
        self._faqs: LRUCache[object, Faq] = LRUCache(INDEXED_FAQS)
        self._indexing = Lock()
        self._about = Faq(self._entries[ABOUT], self._embed_entries, config.bot.prefix)
        folders = {(s.docs, s.docs_url) for s in _all_sources(config) if s.docs}
        self._docs = {
            (path, url): Docs(read_pages(path, self._embed), url) for path, url in folders
        }
        for sources in _all_sources(config):
            self.knowledge(sources, ())

    def knowledge(self, sources: Sources, lessons: Sequence[Lesson]) -> Knowledge:
        """It blocks while it indexes new lessons."""
        docs = self._docs[sources.docs, sources.docs_url] if sources.docs else None
        files = (sources.faq,) if sources.faq else () if docs else (ABOUT, STARTER)
        key = files, tuple(lessons)
        with self._indexing:
            if key not in self._faqs and (entries := self._with_lessons(files, lessons)):
                self._faqs[key] = Faq(entries, self._embed_entries, self._config.bot.prefix)
            faq = self._faqs.get(key)
        return Knowledge(self._embed, self._about, faq, docs, self._config.responder.min_similarity)

    def _with_lessons(self, files: Sequence[Path], lessons: Sequence[Lesson]) -> list[Entry]:
        """A lesson takes the place of an entry that has the same question."""
        taught = [words(lesson.question) for lesson in lessons]
        entries = (entry for path in files for entry in self._entries[path])
        kept = [e for e in entries if not any(words(wording) in taught for wording in e.questions)]
        return kept + [Entry(questions=[x.question], answer=x.answer) for x in lessons]

    def _embed(self, texts: Sequence[str]) -> Floats:
        return self.encoder.embed(texts, LONGEST_TOKENS)

    def _embed_entries(self, texts: Sequence[str]) -> Floats:
        new = [text for text in dict.fromkeys(texts) if text not in self._vectors]
        self._vectors.update(zip(new, self._embed(new), strict=True))
        return np.array([self._vectors[text] for text in texts])


def _all_sources(config: Config) -> list[Sources]:
    return [config.sources_in(own) for own in (ChannelConfig(), *config.channel_tables)]
