"""Asks the responders in turn. The first sure answer wins, and an offer comes last."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rarm.chat.errors import RarmError

from ..config import FAQ
from ..schema.settings import Sources
from ..values import Lesson
from . import Passage, Question, Responder, phrases, wording
from .knowledge.index import Document, Match
from .knowledge.library import Library
from .knowledge.search import Lookup

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    text: str | None = None  # bare, with no title or link; of an offer, its first choice's
    sure: bool = False
    title: str | None = None
    responder: str | None = None
    source: str | None = None  # without a text, this and the score are the closest match's
    score: float | None = None
    link: str | None = None
    choices: Sequence[Document] = ()  # what an unsure reply offers
    matches: Sequence[Match] = ()
    on_topic: bool = False
    failed: bool = False
    thanked: bool = False

    def on_a_topic(self) -> "Outcome":
        """Whoever says `tell amy about ...` names a topic that they know is there."""
        return replace(self, sure=True, choices=()) if self.on_topic else self

    @property
    def said(self) -> str:
        """As it is put in a channel."""
        if self.choices:
            return wording.offer([choice.title for choice in self.choices])
        return wording.answer(self.title, self.text, self.link) if self.text else ""


@dataclass(frozen=True)
class Chain:
    library: Library
    others: Mapping[str, Responder]

    async def ask(
        self, names: Sequence[str], question: Question, sources: Sources, lessons: Sequence[Lesson]
    ) -> Outcome:
        """A responder that fails is passed over."""
        lookup = Lookup()
        failed = False
        try:
            if FAQ in names or sources.docs:
                lookup = await asyncio.to_thread(self.library.look_up, question, sources, lessons)
        except Exception:
            failed = True
            logger.exception("The responder %s failed", FAQ)
        passages = [Passage(found.text, found.source, found.link) for found in lookup.passages]
        for name in names:
            try:
                if outcome := await self._sure(name, replace(question, passages=passages), lookup):
                    return outcome
            except Exception as error:
                failed = True
                unforeseen = not isinstance(error, RarmError)
                logger.warning("The responder %s failed: %s", name, error, exc_info=unforeseen)
        if phrases.only_thanks(question.text):
            return Outcome(thanked=True)
        if FAQ not in names or not lookup.matches:
            return Outcome(failed=failed)
        if lookup.choices and not question.inferred:
            return _from_faq(lookup)
        best = lookup.matches[0]
        return Outcome(
            source=best.document.source, score=best.score, matches=lookup.matches, failed=failed
        )

    async def _sure(self, name: str, question: Question, lookup: Lookup) -> Outcome | None:
        if name == FAQ:
            return _from_faq(lookup) if lookup.sure else None
        answer = await self.others[name].answer(question)
        if not answer or phrases.was_rejected(answer.text, question):
            return None
        return Outcome(
            text=answer.text,
            sure=True,
            responder=name,
            source=answer.passage.source if answer.passage else None,
            link=answer.passage.link if answer.passage else None,
            matches=lookup.matches,
        )


def _from_faq(lookup: Lookup) -> Outcome:
    best = lookup.matches[0]
    return Outcome(
        text=best.document.text,
        sure=lookup.sure,
        title=best.document.title,
        responder=FAQ,
        source=best.document.source,
        score=best.score,
        link=best.document.link,
        choices=lookup.choices,
        matches=lookup.matches,
        on_topic=lookup.on_topic,
    )
