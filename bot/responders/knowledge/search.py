"""Looks a question up in one channel's sources."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from .. import Question, phrases
from .docs import Docs
from .faq import Faq
from .matching import SURE, WORTH_A_GUESS, Embed, Index, Match, Query, best, weighed

MAX_CHARACTERS = 2000
SHOWN = 4
ABOUT_THE_BOT = 0.8  # the least cosine with one of those questions
FOLLOW_UP_GAIN = 0.7  # the log-odds that a follow-up must add to an answer


@dataclass(frozen=True)
class Lookup:
    matches: list[Match] = field(default_factory=list)  # best first
    sure: bool = False
    worth_a_guess: bool = False
    passages: list[Match] = field(default_factory=list)  # the best of the docs


@dataclass(frozen=True)
class Knowledge:
    embed: Embed
    about: Faq
    faq: Faq | None
    docs: Docs | None
    min_similarity: float | None  # where it is set, it alone decides on the FAQ

    def look_up(self, question: Question) -> Lookup:
        """The first reading of the question that has a sure answer, or else the first of all."""
        lookups = []
        for text, before in self._readings(question):
            lookups.append(lookup := self._look_up(question, text, before))
            if lookup.sure:
                return lookup
        return lookups[0]

    def _readings(self, question: Question) -> Iterator[tuple[str, str | None]]:
        """Texts to try, each with the earlier question that it goes on from, if any."""
        text = question.text.encode(errors="replace").decode()[:MAX_CHARACTERS]
        before = phrases.question_before(question)
        if before and phrases.is_fragment(text):
            yield text, before
        yield text, None
        if clause := phrases.last_clause(text):
            yield clause, None
        if before and phrases.leans_back(text) and not phrases.only_thanks(text):
            yield text, before

    def _look_up(self, question: Question, text: str, before: str | None) -> Lookup:
        earlier = self._query(before[:MAX_CHARACTERS]) if before else None
        query = self._query(f"{earlier.text} {text}" if earlier else text)

        def new(matches: list[Match]) -> list[Match]:
            unwanted = phrases.was_given if earlier else phrases.was_rejected
            return [match for match in matches if not unwanted(match.text, question)]

        passages = new(_ranked(self.docs, query, earlier)) if self.docs else []
        closest = self.faq.similarities(query).max() if self.faq else 0
        about = _closest(self.about, query)
        if not earlier and about.score >= max(ABOUT_THE_BOT, closest + 1e-4):
            return Lookup([about], sure=True, passages=passages)
        if self.faq and self.min_similarity is not None:
            entries = new([_closest(self.faq, query)] if closest >= self.min_similarity else [])
            if entries:
                return Lookup(entries, sure=True, passages=passages)
        else:
            entries = new(_ranked(self.faq, query, earlier)) if self.faq else []
        # An entry was written to be the answer, so a sure one goes before any passage.
        candidates = entries + ([] if phrases.only_thanks(text) else passages)
        matches = sorted(candidates, key=lambda m: (m not in entries or m.score < SURE, -m.score))
        score = matches[0].score if matches and any(map(str.isalnum, text)) else 0
        return Lookup(matches[:SHOWN], score >= SURE, score >= WORTH_A_GUESS, passages)

    def _query(self, text: str) -> Query:
        return Query(text, self.embed([text])[0])


def _closest(faq: Faq, query: Query) -> Match:
    similarities = faq.similarities(query)
    return faq.match(int(similarities.argmax()), min(float(similarities.max()), 1))


def _ranked(index: Index, query: Query, earlier: Query | None) -> list[Match]:
    log_odds = weighed(index, query)
    if earlier:  # only answers that the follow-up itself speaks for
        gain = log_odds - weighed(index, earlier)
        log_odds = np.where(gain >= FOLLOW_UP_GAIN, log_odds, -30)
    return best(index, log_odds, SHOWN)
