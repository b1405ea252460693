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
    text: str | None = None  # bare, with no title or link; of an offer, its first choice's
    sure: bool = False
    title: str | None = None
    responder: str | None = None
    source: str | None = None  # without a text, this and the score are the closest match's
    score: float | None = None
    link: str | None = None
    rest: Sequence[str] = ()  # of its section
    choices: Sequence[Topic] = ()  # what an unsure reply offers
    runners_up: Sequence[Topic] = ()  # what to offer if a sure one is called wrong
    matches: Sequence[Match] = ()
    on_topic: bool = False
    failed: bool = False
    silence: Reason | None = None  # why it needs no answer

    @property
    def thanked(self) -> bool:
        return self.silence is Reason.thanked

    @property
    def given(self) -> Topic | None:
        if not (self.sure and self.text):
            return None
        return Topic(self.title, self.text, self.source, self.link, self.rest)

    def on_a_topic(self) -> "Outcome":
        """Whoever says `tell amy about ...` names a topic that they know is there."""
        if not self.on_topic:
            return self
        return replace(self, sure=True, choices=(), runners_up=self.choices[1:])

    @property
    def said(self) -> str:
        """As it is put in a channel."""
        if self.choices:
            return wording.offer([choice.title or "" for choice in self.choices])
        return wording.answer(self.title, self.text, self.link) if self.text else ""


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
        """A responder that fails is passed over."""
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
        for name in names:
            try:
                if outcome := await self._sure(name, replace(question, passages=passages), lookup):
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
        return Outcome(
            text=answer.text,
            sure=True,
            responder=name,
            source=answer.passage.source if answer.passage else None,
            link=answer.passage.link if answer.passage else None,
            runners_up=lookup.choices,
            matches=lookup.matches,
        )


def _is_remark(question: Question) -> bool:
    """Whoever calls the bot wants something, however they put it."""
    return question.inferred and not phrases.asks(question.text)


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
        rest=lookup.rest,
        choices=() if lookup.sure else lookup.choices,
        runners_up=lookup.choices if lookup.sure else (),
        matches=lookup.matches,
        on_topic=lookup.on_topic,
    )
