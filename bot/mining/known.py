"""What the bot can answer already. It asks no responder but the FAQ, the docs and the lessons."""

import asyncio
from collections.abc import Mapping, Sequence

from rarm.model.runtime.interface import SentenceEncoder

from ..config import Config
from ..export.stored import is_called
from ..responders import Question as Query
from ..responders.knowledge.faq import Entry
from ..responders.knowledge.index import Document
from ..responders.knowledge.library import Library
from ..schema.settings import ChannelConfig, Sources
from ..values import Channel, Lesson
from .questions import Question


class Known:
    """A stored channel has its own sources. A log has the general ones."""

    def __init__(
        self,
        config: Config,
        lessons: Mapping[Channel, Sequence[Lesson]],
        loaded: Sequence[SentenceEncoder] = (),
    ) -> None:
        self._library = Library(config, loaded)
        self.encoder = self._library.encoder
        self._general = config.sources_in(ChannelConfig())
        self._channels = {
            (channel.network, channel.title): (_sources(config, channel), taught)
            for channel, taught in lessons.items()
        }
        wanted = [sources for sources, _ in self._channels.values()] or [self._general]
        asyncio.run(self._library.docs.update_for(wanted))

    def sure_answer(self, question: Question) -> Document | None:
        sources, lessons = self._of(question)
        if not (sources.faq or sources.docs or lessons):
            return None
        row = question.said.row
        query = Query(
            network=row.get("network", ""),
            channel=row.get("channel"),
            speaker=row["speaker"],
            text=question.text,
        )
        lookup = self._library.look_up(query, sources, lessons)
        return lookup.matches[0].document if lookup.sure else None

    def entry_given(self, question: Question) -> Entry | None:
        """The lesson, entry or section that answered it, as an entry. None if that is gone."""
        sources, lessons = self._of(question)
        entries = [Entry(questions=[lesson.question], answer=lesson.answer) for lesson in lessons]
        entries += self._library.entries[sources.faq] if sources.faq else []
        for entry in entries:
            if entry.questions[0].split() == (question.source or "").split():
                return entry
        index = self._library.docs.of(sources)
        for passage in index.documents if index else ():
            if passage.source == question.source:
                answer = f"{passage.text}\n{passage.link or ''}"
                return Entry(questions=[passage.title], answer=answer)
        return None

    def _of(self, question: Question) -> tuple[Sources, Sequence[Lesson]]:
        row = question.said.row
        place = row.get("network", ""), row.get("channel", "")
        return self._channels.get(place, (self._general, ()))


def _sources(config: Config, channel: Channel) -> Sources:
    networks = (network for network in config.networks if network.name == channel.network)
    tables = (named for network in networks for named in network.channel_tables.items())
    own = next((table for name, table in tables if is_called(channel, name)), ChannelConfig())
    return config.sources_in(own)
