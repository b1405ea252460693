"""Asks the responders in turn. The first sure answer wins, and an offer comes last."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rarm.chat.errors import RarmError

from ..config import FAQ
from ..policy.exchanges import Topic
from ..policy.reasons import Reason
from ..schema.settings import Sources
from ..values import Lesson
from . import Passage, Question, Responder, phrases, replies, wording
from .knowledge.index import Match
from .knowledge.library import Library
from .knowledge.search import Lookup

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What the responders have for a question: a sure answer, an offer, or nothing."""

    answer: Topic | None = None
    choices: Sequence[Topic] = ()  # to offer now, or else if the answer is called wrong
    responder: str | None = None
    source: str | None = None  # without an answer, this and the score are the closest match's
    score: float | None = None
    matches: Sequence[Match] = ()
    on_topic: bool = False  # the first choice's wordings hold all that was asked
    failed: bool = False
    silence: Reason | None = None  # why it needs no answer

    @property
    def thanked(self) -> bool:
        return self.silence is Reason.thanked

    @property
    def offered(self) -> Sequence[Topic]:
        return () if self.answer else self.choices

    @property
    def said(self) -> str:
        """As it is put in a channel."""
        if self.answer:
            return wording.answer(self.answer)
        return wording.offer(self.choices) if self.choices else ""

    def on_a_topic(self) -> "Outcome":
        """Whoever says `tell amy about ...` knows that the topic is there, so needs no offer."""
        if not self.on_topic:
            return self
        return replace(self, answer=self.matches[0].document, choices=self.choices[1:])


@dataclass(frozen=True)
class Chain:
    library: Library
    others: Mapping[str, Responder]

    async def ask(
        self,
        names: Sequence[str],
        question: Question,
        sources: Sources,
        lessons: Sequence[Lesson],
        topic: str | None = None,
    ) -> Outcome:
        """`topic` is the title of the asker's last answer. A responder that fails is skipped."""
        lookup = Lookup()
        failed = False
        try:
            if FAQ in names or sources.docs:
                look_up = self.library.look_up
                lookup = await asyncio.to_thread(look_up, question, sources, lessons, topic)
        except Exception:
            failed = True
            logger.exception("The responder %s failed", FAQ)
        passages = [Passage(found.text, found.source, found.link) for found in lookup.passages]
        question = replace(question, passages=passages)
        for name in names:
            try:
                if outcome := await self._sure(name, question, lookup):
                    return outcome
            except Exception as error:
                failed = True
                unforeseen = not isinstance(error, RarmError)
                logger.warning("The responder %s failed: %s", name, error, exc_info=unforeseen)
        if phrases.only_thanks(question.text):
            return Outcome(silence=Reason.thanked)
        if _is_remark(question) and not failed:
            return Outcome(silence=Reason.remark)
        if FAQ not in names or not lookup.matches:
            return Outcome(failed=failed)
        if lookup.choices and not (_is_remark(question) or replies.is_reply(question.text)):
            return _from_faq(lookup)
        best = lookup.matches[0]
        return Outcome(
            source=best.document.source, score=best.score, matches=lookup.matches, failed=failed
        )

    async def _sure(self, name: str, question: Question, lookup: Lookup) -> Outcome | None:
        if name == FAQ:
            fits = lookup.word_for_word if _is_remark(question) else lookup.sure
            return _from_faq(lookup) if fits else None
        answer = await self.others[name].answer(question)
        if not answer or phrases.was_rejected(answer.text, question):
            return None
        source = answer.passage.source if answer.passage else None
        link = answer.passage.link if answer.passage else None
        return Outcome(
            answer=Topic("", answer.text, source, link),
            choices=lookup.choices,
            responder=name,
            source=source,
            matches=lookup.matches,
        )


def _is_remark(question: Question) -> bool:
    """A line that neither names the bot nor asks anything."""
    return question.inferred and not phrases.asks(question.text)


def _from_faq(lookup: Lookup) -> Outcome:
    best = lookup.matches[0]
    return Outcome(
        answer=best.document if lookup.sure else None,
        choices=lookup.choices,
        responder=FAQ,
        source=best.document.source,
        score=best.score,
        matches=lookup.matches,
        on_topic=lookup.on_topic,
    )
