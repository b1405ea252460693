"""All the sources that a config names, indexed, and each channel's share of them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from threading import Lock

from rarm.bot.config import Config
from rarm.bot.schema.settings import ChannelConfig, Sources
from rarm.bot.values import Lesson
from rarm.model.runtime.encoder_files import DEFAULT_ENCODER, LONGEST_TOKENS
from rarm.model.runtime.interface import Floats, SentenceEncoder
from rarm.model.runtime.loading import load_encoder

from .. import Question
from .docs import index_pages
from .faq import ABOUT, STARTER, Entry, index_entries, read_faq
from .lessons import LessonIndex
from .pages import read_pages
from .search import Lookup, Search


def read_faqs(config: Config) -> dict[Path, list[Entry]]:
    """It needs no model, so a mistake in a file shows at once."""
    paths = {sources.faq for sources in _all_sources(config) if sources.faq}
    return {path: read_faq(path) for path in (*sorted(paths), ABOUT, STARTER)}


class Library:
    """`loaded` is an encoder that is in memory already, and is shared if it is the one wanted."""

    def __init__(self, config: Config, loaded: Sequence[SentenceEncoder] = ()) -> None:
        faqs = read_faqs(config)
        source = str(config.responder.encoder or config.model.encoder or DEFAULT_ENCODER)
        shared = next((encoder for encoder in loaded if encoder.source == source), None)
        self.encoder = shared or load_encoder(source, config.model.device)
        prefix = config.bot.prefix
        self._faqs = {path: index_entries(faqs[path], self._embed, prefix) for path in faqs}
        folders = {(s.docs, s.docs_url) for s in _all_sources(config) if s.docs}
        self._docs = {
            (path, url): index_pages(read_pages(path, self._embed), url) for path, url in folders
        }
        self._lessons: dict[tuple[str, str | None], LessonIndex]
        self._lessons = defaultdict(lambda: LessonIndex(self._embed, prefix))
        self._indexing = Lock()

    def look_up(self, question: Question, sources: Sources, lessons: Sequence[Lesson]) -> Lookup:
        """It blocks while it encodes the question, and any new lessons."""
        indexes = []
        if sources.faq:
            indexes.append(self._faqs[sources.faq])
        if sources.docs:
            indexes.append(self._docs[sources.docs, sources.docs_url])
        if not indexes:
            indexes += [self._faqs[ABOUT], self._faqs[STARTER]]
        taught = None
        if lessons:
            with self._indexing:
                taught = self._lessons[question.network, question.channel].of(lessons)
            indexes.append(taught)
        return Search(self._embed, indexes, self._faqs[ABOUT], taught).look_up(question)

    def _embed(self, texts: Sequence[str]) -> Floats:
        return self.encoder.embed(texts, LONGEST_TOKENS)


def _all_sources(config: Config) -> list[Sources]:
    return [config.sources_in(own) for own in (ChannelConfig(), *config.channel_tables)]
