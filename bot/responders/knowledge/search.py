"""Looks a question up in one channel's sources."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rarm.model.runtime.interface import Floats

from .. import Question, phrases, replies
from .certainty import follow_up_match, is_about, is_word_for_word, narrowing_match, sure_match
from .index import Document, Embed, Index, Match, ranked, scores
from .words import words

MAX_CHARACTERS = 2000
SHORTLIST = 100
SHOWN = 4
CHOICES = 3
WORTH_OFFERING = 0.28  # the least score of a first choice
BEHIND = 0.15  # how far another choice may trail it
ABOUT_THE_BOT = 0.8  # the least cosine with a question about the bot itself
FOLLOW_UP_GAIN = 0.03  # what a follow-up must add to an answer's score


@dataclass(frozen=True)
class Lookup:
    matches: Sequence[Match] = ()  # the sure one first, and otherwise the best
    sure: bool = False
    word_for_word: bool = False
    choices: Sequence[Document] = ()  # worth offering; a sure match is not among them
    on_topic: bool = False  # the first choice's wordings hold all that was asked
    passages: Sequence[Document] = ()  # the best of the docs


@dataclass(frozen=True)
class Search:
    embed: Embed
    indexes: Sequence[Index]
    about: Index  # the entries about the bot itself
    lessons: Index | None  # it is among the indexes too

    def look_up(self, question: Question, topic: str | None = None) -> Lookup:
        """Tries each reading of the question until one has a sure answer, or else an offer."""
        lookups = []
        for text, before in dict.fromkeys(_readings(question, topic)):
            lookup = self._look_up(question, text, before)
            if lookup.sure:
                return lookup
            lookups.append(lookup)
        return next((lookup for lookup in lookups if lookup.choices), lookups[0])

    def _look_up(self, question: Question, text: str, before: str | None) -> Lookup:
        if not words(text):
            return Lookup()
        [vector] = self.embed([text])
        found = scores(self.indexes, text, vector)
        if before:
            found = self._follow_up_scores(text, before, alone=found)
        unwanted = phrases.was_given if before else phrases.was_rejected
        shortlist = self._unreplaced(ranked(self.indexes, found, SHORTLIST))
        matches = _distinct(m for m in shortlist if not unwanted(m.document.text, question))
        passages = [match.document for match in matches if match.document.headings][:SHOWN]
        if phrases.only_thanks(text):
            matches = [match for match in matches if not match.document.headings]

        if before:
            sure = follow_up_match(text, before, matches)
            if not sure and phrases.is_fragment(text):
                sure = narrowing_match(text, before, _asked_before(question), matches)
        else:
            sure = sure_match(text, matches) or self._about_the_bot(vector)
        if not sure:
            choices = _choices(matches)
            on_topic = bool(choices) and is_about(text, matches[0].document)
            return Lookup(matches[:SHOWN], choices=choices, on_topic=on_topic, passages=passages)
        others = [match for match in matches if match.document is not sure.document]
        opening = replace(sure, document=sure.document.section)
        return Lookup(
            matches=[opening, *others][:SHOWN],
            sure=True,
            word_for_word=is_word_for_word(text, sure.document),
            choices=_choices(others),
            passages=passages,
        )

    def _follow_up_scores(self, text: str, before: str, alone: Floats) -> Floats:
        """A document that fits only the earlier question scores nothing."""
        together = self._scores(f"{before} {text}")
        gain = together - self._scores(before)
        fits_follow_up = (gain >= FOLLOW_UP_GAIN) | (alone >= WORTH_OFFERING)
        return np.where(fits_follow_up, (together + alone) / 2, 0)

    def _scores(self, text: str) -> Floats:
        [vector] = self.embed([text])
        return scores(self.indexes, text, vector)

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


def _choices(matches: Sequence[Match]) -> list[Document]:
    """Those worth offering. Where two have the same title, they go by their sources."""
    if not matches or matches[0].score < WORTH_OFFERING:
        return []
    least = matches[0].score - BEHIND
    best = [match.document for match in matches[:CHOICES] if match.score >= least]
    titles = Counter(document.title for document in best)
    return [replace(own, title=own.source) if titles[own.title] > 1 else own for own in best]


def _readings(question: Question, topic: str | None) -> Iterator[tuple[str, str | None]]:
    """Texts to try, each with what it goes on from: the last answer's title, or a question."""
    text = _cleaned(question.text)
    asked = _asked_before(question)
    if meant := replies.corrected(text):
        text = meant
        topic = None  # it was the wrong one
    earlier = [] if phrases.only_thanks(text) else [before for before in (topic, asked) if before]
    is_short_correction = meant and len(text.split()) <= 5
    if is_short_correction or phrases.is_fragment(text) or phrases.points_back(text):
        yield from ((text, before) for before in earlier)
    yield text, None
    if clause := phrases.last_clause(text):
        yield clause, None
    if phrases.may_follow_up(text):
        yield from ((text, before) for before in earlier)


def _asked_before(question: Question) -> str:
    return _cleaned(phrases.question_before(question) or "")


def _cleaned(text: str) -> str:
    return text[:MAX_CHARACTERS].encode(errors="replace").decode()


def _distinct(matches: Iterable[Match]) -> list[Match]:
    """The best passage of each section, and one of the entries that share an answer."""
    best: dict[str, Match] = {}
    for match in matches:
        best.setdefault(match.document.section.text, match)
    return list(best.values())
