"""All the sources that a config names, indexed, and each channel's share of them."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from threading import Lock

from rarm.bot.config import Config
from rarm.bot.policy.exchanges import Topic
from rarm.bot.schema.settings import ChannelConfig, Sources
from rarm.bot.values import Lesson
from rarm.model.runtime.encoder_files import DEFAULT_ENCODER, LONGEST_TOKENS
from rarm.model.runtime.interface import Floats, SentenceEncoder
from rarm.model.runtime.loading import load_encoder

from .. import Question
from .faq import ABOUT, STARTER, Entry, index_entries, read_faq
from .index import Document
from .indexing import DocsIndexes
from .lessons import LessonIndex
from .search import Lookup, Search


def read_faqs(config: Config) -> dict[Path, list[Entry]]:
    """It needs no model, so a mistake in a file shows at once."""
    paths = {sources.faq for sources in _all_sources(config) if sources.faq}
    return {path: read_faq(path) for path in (*sorted(paths), ABOUT, STARTER)}


class Library:
    """An encoder among `loaded` is shared, if it is the one that the config names.

    The docs can take minutes, so they are indexed only when `docs` is updated.
    """

    def __init__(self, config: Config, loaded: Sequence[SentenceEncoder] = ()) -> None:
        self.entries = read_faqs(config)
        source = str(config.responder.encoder or config.model.encoder or DEFAULT_ENCODER)
        shared = next((encoder for encoder in loaded if encoder.source == source), None)
        self.encoder = shared or load_encoder(source, config.model.device)
        self._prefix = config.bot.prefix
        self._faqs = {
            path: index_entries(entries, self._embed, self._prefix)
            for path, entries in self.entries.items()
            if entries
        }
        self._factoids = {path: _by_name(index.documents) for path, index in self._faqs.items()}
        self.docs = DocsIndexes(_all_sources(config), self._embed)
        self._lessons: dict[tuple[str, str | None], LessonIndex]
        self._lessons = defaultdict(lambda: LessonIndex(self._embed, self._prefix))
        self._indexing = Lock()

    def look_up(
        self,
        question: Question,
        sources: Sources,
        lessons: Sequence[Lesson],
        topic: str | None = None,
    ) -> Lookup:
        """It blocks while it encodes the question, and any new lessons."""
        indexes = []
        if sources.faq in self._faqs:
            indexes.append(self._faqs[sources.faq])
        if docs := self.docs.of(sources):
            indexes.append(docs)
        if not indexes:
            indexes.append(self._faqs[ABOUT])
        if not (sources.faq or sources.docs):
            indexes.append(self._faqs[STARTER])
        taught = None
        if lessons:
            with self._indexing:
                taught = self._lessons[question.network, question.channel].of(lessons)
            indexes.append(taught)
        return Search(self._embed, indexes, self._faqs[ABOUT], taught).look_up(question, topic)

    def entry_named(self, name: str, sources: Sources, lessons: Sequence[Lesson]) -> Topic | None:
        """The lesson, or else the entry, that has this one word as a question."""
        wanted = _name(name)
        for lesson in lessons:
            if _name(lesson.question) == wanted:
                answer = lesson.answer.replace("{prefix}", self._prefix)
                return Topic(lesson.question, answer, source=lesson.question)
        return self._factoids[sources.faq].get(wanted) if sources.faq in self._faqs else None

    def _embed(self, texts: Sequence[str]) -> Floats:
        return self.encoder.embed(texts, LONGEST_TOKENS)


def _by_name(entries: Sequence[Document]) -> dict[str, Document]:
    """Each entry under its wordings of one word. Where two share one, the first has it."""
    named = ((_name(wording), entry) for entry in reversed(entries) for wording in entry.wordings)
    return {name: entry for name, entry in named if " " not in name}


def _name(wording: str) -> str:
    return wording.strip("!?. ").casefold()


def _all_sources(config: Config) -> list[Sources]:
    return [config.sources_in(own) for own in (ChannelConfig(), *config.channel_tables)]
