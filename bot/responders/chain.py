"""Asks the responders in turn. The first sure answer wins, and a guess comes last."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rarm.model import RarmError

from ..config import FAQ
from ..schema.manners import Sources
from ..values import Lesson
from . import Passage, Question, Responder, phrases
from .knowledge.library import Library
from .knowledge.matching import Match
from .knowledge.search import Lookup

logger = logging.getLogger(__name__)

GUESS = "The closest I have is: "
TOPIC = 0.35


@dataclass(frozen=True, kw_only=True)
class Outcome:
    text: str | None = None  # bare: with no lead-in and no link
    sure: bool = False
    responder: str | None = None
    source: str | None = None  # without a text, this and the score are the closest match's
    score: float | None = None
    link: str | None = None
    matches: Sequence[Match] = ()
    failed: bool = False
    thanked: bool = False

    def on_a_topic(self) -> "Outcome":
        """Whoever says `tell amy about ...` names a topic that they know is there."""
        return replace(self, sure=self.sure or bool(self.text and (self.score or 0) >= TOPIC))

    @property
    def said(self) -> str:
        """As it is put in a channel."""
        lead_in = "" if self.sure else GUESS
        return f"{lead_in}{self.text} {self.link or ''}".rstrip() if self.text else ""


@dataclass(frozen=True)
class Chain:
    library: Library
    others: Mapping[str, Responder]

    async def ask(
        self, names: Sequence[str], question: Question, sources: Sources, lessons: Sequence[Lesson]
    ) -> Outcome:
        """A responder that fails is passed over."""
        lookup, failed = Lookup(), False
        try:
            if FAQ in names or sources.docs:
                lookup = await asyncio.to_thread(self._look_up, question, sources, lessons)
        except Exception:
            failed = True
            logger.exception("The responder %s failed", FAQ)
        passages = [Passage(match.text, match.source, match.link) for match in lookup.passages]
        for name in names:
            try:
                if outcome := await self._sure(name, replace(question, passages=passages), lookup):
                    return outcome
            except Exception as error:
                failed, unforeseen = True, not isinstance(error, RarmError)
                logger.warning("The responder %s failed: %s", name, error, exc_info=unforeseen)
        if phrases.only_thanks(question.text):
            return Outcome(thanked=True)
        if FAQ not in names or not lookup.matches:
            return Outcome(failed=failed)
        if lookup.worth_a_guess and not question.inferred:
            return _from_faq(lookup)
        return replace(_from_faq(lookup), text=None, responder=None, link=None, failed=failed)

    def _look_up(self, question: Question, sources: Sources, lessons: Sequence[Lesson]) -> Lookup:
        return self.library.knowledge(sources, lessons).look_up(question)

    async def _sure(self, name: str, question: Question, lookup: Lookup) -> Outcome | None:
        if name == FAQ:
            return _from_faq(lookup) if lookup.sure else None
        answer = await self.others[name].answer(question)
        if not answer or phrases.was_rejected(answer.text, question):
            return None
        source, link = (
            (answer.passage.source, answer.passage.link) if answer.passage else (None, None)
        )
        return Outcome(
            text=answer.text,
            sure=True,
            responder=name,
            source=source,
            link=link,
            matches=lookup.matches,
        )


def _from_faq(lookup: Lookup) -> Outcome:
    return Outcome(
        **vars(lookup.matches[0]), sure=lookup.sure, responder=FAQ, matches=lookup.matches
    )
