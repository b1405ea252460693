"""Looks a question up in one channel's sources."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rarm.model.runtime.interface import Floats

from .. import Question, phrases
from .certainty import is_about, sure_match
from .index import Document, Embed, Index, Match, ranked, scores
from .words import words

MAX_CHARACTERS = 2000
SHORTLIST = 100
SHOWN = 4
CHOICES = 3
WORTH_OFFERING = 0.28  # the least score of a first choice
BEHIND = 0.15  # how far another choice may trail it
ABOUT_THE_BOT = 0.8  # the least cosine with one of those questions
FOLLOW_UP_GAIN = 0.03  # what a follow-up must add to an answer's score


@dataclass(frozen=True)
class Lookup:
    matches: Sequence[Match] = ()  # the sure one first, and otherwise the best
    sure: bool = False
    choices: Sequence[Document] = ()  # worth offering, if none is sure
    on_topic: bool = False  # the first choice's wordings hold all that was asked
    passages: Sequence[Document] = ()  # the best of the docs


@dataclass(frozen=True)
class Search:
    embed: Embed
    indexes: Sequence[Index]
    about: Index
    lessons: Index | None  # it is among the indexes too

    def look_up(self, question: Question) -> Lookup:
        """The first reading of the question that has a sure answer, or else the first of all."""
        lookups = []
        for text, before in _readings(question):
            lookup = self._look_up(question, text, before)
            if lookup.sure:
                return lookup
            lookups.append(lookup)
        return lookups[0]

    def _look_up(self, question: Question, text: str, before: str | None) -> Lookup:
        if not words(text):
            return Lookup()
        whole = f"{before} {text}" if before else text
        [vector] = self.embed([whole])
        found = scores(self.indexes, whole, vector)
        if before:  # only answers that the follow-up itself speaks for
            gain = found - scores(self.indexes, before, self.embed([before])[0])
            found = np.where(gain >= FOLLOW_UP_GAIN, found, 0)
        unwanted = phrases.was_given if before else phrases.was_rejected
        shortlist = self._unreplaced(ranked(self.indexes, found, SHORTLIST))
        matches = _distinct(m for m in shortlist if not unwanted(m.document.text, question))
        passages = [match.document for match in matches if match.document.headings][:SHOWN]
        if phrases.only_thanks(text):
            matches = [match for match in matches if not match.document.headings]

        sure = sure_match(text, before, matches) if matches else None
        if not sure and not before:
            sure = self._about_the_bot(vector)
        if sure:
            others = [match for match in matches if match.document is not sure.document]
            opening = replace(sure, document=sure.document.section)
            return Lookup([opening, *others][:SHOWN], sure=True, passages=passages)
        choices = _choices(matches)
        on_topic = bool(choices) and is_about(text, choices[0])
        return Lookup(matches[:SHOWN], choices=choices, on_topic=on_topic, passages=passages)

    def _unreplaced(self, matches: Iterable[Match]) -> Iterator[Match]:
        """A lesson takes the place of an entry that has the same question."""
        lessons = self.lessons.documents if self.lessons else ()
        taught = {tuple(words(lesson.title)): lesson for lesson in lessons}
        for match in matches:
            document = match.document
            wordings = () if document.headings else document.wordings
            if all(taught.get(tuple(words(own)), document) is document for own in wordings):
                yield match

    def _about_the_bot(self, vector: Floats) -> Match | None:
        about = self.about.closest(vector)
        if about.score < ABOUT_THE_BOT:
            return None
        rivals = (index.closest(vector) for index in self.indexes if index is not self.about)
        return about if all(rival.score < about.score for rival in rivals) else None


def _readings(question: Question) -> Iterator[tuple[str, str | None]]:
    """Texts to try, each with the earlier question that it goes on from, if any."""
    text = _cleaned(question.text)
    before = _cleaned(phrases.question_before(question) or "")
    if before and phrases.is_fragment(text):
        yield text, before
    yield text, None
    if clause := phrases.last_clause(text):
        yield clause, None
    if before and phrases.leans_back(text) and not phrases.only_thanks(text):
        yield text, before


def _cleaned(text: str) -> str:
    return text[:MAX_CHARACTERS].encode(errors="replace").decode()


def _distinct(matches: Iterable[Match]) -> list[Match]:
    """The best passage of each section, and one of the entries that share an answer."""
    best: dict[str, Match] = {}
    for match in matches:
        best.setdefault(match.document.section.text, match)
    return list(best.values())


def _choices(matches: Sequence[Match]) -> list[Document]:
    """Where two titles are alike, their sources tell them apart."""
    if not matches or matches[0].score < WORTH_OFFERING:
        return []
    least = matches[0].score - BEHIND
    choices = [match.document for match in matches[:CHOICES] if match.score >= least]
    titles = Counter(choice.title for choice in choices)
    return [replace(c, title=c.source) if titles[c.title] > 1 else c for c in choices]
