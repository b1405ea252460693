"""Follows the reply links from each question to the lines that answer it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from cachetools import FIFOCache

from ..export.transcript import Said
from ..policy.reasons import Reason
from ..responders.phrases import TELL, asks
from ..values import ME
from .phrases import (
    ADVICE,
    FAILED,
    as_question,
    bare,
    is_content,
    may_answer,
    opens_an_answer,
    stands_alone,
    states_a_problem,
)

LINKED_LINES = 1000
SURE = 0.9  # the least confidence that a line is for the asker
ROUNDS = 1  # how often the asker may speak between a question and its answer
MOST_LINES = 3
FROM_AN_ENTRY = Reason.picked.name, Reason.factoid.name


@dataclass
class Answer:
    """What one person told the asker, before the asker spoke again."""

    lines: list[Said]
    round: int
    thanked: bool = False
    failed: bool = False

    @property
    def text(self) -> str:
        return "\n".join(bare(said) for said in self.lines)

    @property
    def is_worth_proposing(self) -> bool:
        if self.failed:
            return False
        advises = bool(ADVICE.search(self.text))
        if self.round:
            return self.thanked and advises
        return advises or (self.thanked and len(self.text.split()) > 3)


@dataclass
class Question:
    said: Said
    section: str
    text: str
    answers: list[Answer] = field(default_factory=list)
    source: str | None = None  # of the entry that its asker picked, or that a helper gave

    @property
    def answer(self) -> Answer | None:
        """One that drew thanks, or else the first. A problem has only the former."""
        worthy = [answer for answer in self.answers if answer.is_worth_proposing]
        thanked = [answer for answer in worthy if answer.thanked]
        return next(iter(thanked + worthy if asks(self.text) else thanked), None)


@dataclass(frozen=True)
class _Link:
    """Where a line stands in the talk about a question."""

    question: Question
    round: int = 0


def questions_in(section: str, lines: Iterable[Said]) -> list[Question]:
    """Those that were asked, whether or not they have an answer."""
    return list(_Finder(section).read(lines))


class _Finder:
    def __init__(self, section: str) -> None:
        self._section = section
        self._recent: FIFOCache[int, Said] = FIFOCache(LINKED_LINES)
        self._links: FIFOCache[int, _Link] = FIFOCache(LINKED_LINES)

    def read(self, lines: Iterable[Said]) -> Iterator[Question]:
        """A question gains its answers after it has been yielded."""
        for said in lines:
            if said.from_bot or said.is_command or said.automated:
                continue
            line = said.row["line"]
            self._recent[line] = said
            if said.answer_for:
                yield from self._given_an_entry(said, said.answer_for)
            elif _is_a_question(said):
                question = Question(said, self._section, as_question(said))
                self._links[line] = _Link(question)
                yield question
            elif link := self._follow(said):
                self._links[line] = link

    def _given_an_entry(self, said: Said, line: int) -> Iterator[Question]:
        asked = self._recent.get(line)
        if not asked or said.row["decision"] not in FROM_AN_ENTRY:
            return
        if said.row["disputed"]:
            return
        text = as_question(asked)
        told = TELL.fullmatch(text)
        yield Question(asked, self._section, told[2] if told else text, source=said.source)

    def _follow(self, said: Said) -> _Link | None:
        link = self._links.get(said.row["reply_to"])
        if not link:
            return None
        if said.person == link.question.said.person:
            return _from_the_asker(said, link)
        if said.to == link.question.said.person and said.row["confidence"] >= SURE:
            return _to_the_asker(said, link)
        return None


def _is_a_question(said: Said) -> bool:
    """A question to one person counts only if it opens a conversation."""
    opens = said.row["reply_to"] is None and said.row["basis"] == "explicit"
    if said.to not in (None, ME) and not opens:
        return False
    text = as_question(said)
    return stands_alone(text) and (asks(text) or states_a_problem(text))


def _from_the_asker(said: Said, link: _Link) -> _Link | None:
    """What follows their thanks, or another question of theirs, is about something else."""
    text = bare(said)
    if said.to in (None, ME):
        return None if asks(text) else link
    theirs = [answer for answer in link.question.answers if answer.lines[0].person == said.to]
    content = is_content(text)
    if theirs and not theirs[-1].thanked:
        theirs[-1].thanked = content
        theirs[-1].failed |= bool(FAILED.search(text))
    if content or asks(text) or link.round >= ROUNDS:
        return None
    return _Link(link.question, link.round + 1)


def _to_the_asker(said: Said, link: _Link) -> _Link:
    if not may_answer(bare(said)):
        return link
    answers = link.question.answers
    own = (a for a in answers if (a.lines[0].person, a.round) == (said.person, link.round))
    if not (answer := next(own, None)):
        if opens_an_answer(bare(said)):
            answers.append(Answer([said], link.round))
    elif len(answer.lines) < MOST_LINES and not answer.thanked:
        answer.lines.append(said)
    return link
