"""Follows the reply links from each question to the lines that answer it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from cachetools import FIFOCache

from ..export.transcript import Said
from ..policy.reasons import Reason
from ..responders.phrases import TELL, asks
from ..values import ME
from . import phrases
from .phrases import as_question, bare

LINKED_LINES = 1000
SURE = 0.9  # the least confidence that a line is for the asker
ROUNDS = 1  # how often the asker may speak between a question and its answer
MOST_LINES = 3
FROM_AN_ENTRY = Reason.picked.name, Reason.factoid.name


@dataclass
class Answer:
    """What one person told the asker, before the asker spoke again."""

    lines: list[Said]
    round: int  # how often the asker had spoken since the question
    thanked: bool = False
    failed: bool = False

    @property
    def text(self) -> str:
        return "\n".join(bare(said) for said in self.lines)

    @property
    def is_worth_proposing(self) -> bool:
        if self.failed:
            return False
        advises = bool(phrases.ADVICE.search(self.text))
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
        """One that drew thanks. Failing that the first, unless this only states a problem."""
        worthy = [answer for answer in self.answers if answer.is_worth_proposing]
        first = worthy[0] if worthy and asks(self.text) else None
        return next((answer for answer in worthy if answer.thanked), first)


@dataclass(frozen=True)
class _Link:
    """Where a line stands in the talk about a question."""

    question: Question
    round: int = 0


def questions_in(section: str, lines: Iterable[Said]) -> list[Question]:
    """Those that were asked, whether or not they have an answer."""
    questions = []
    recent: FIFOCache[int, Said] = FIFOCache(LINKED_LINES)
    links: FIFOCache[int, _Link] = FIFOCache(LINKED_LINES)
    for said in lines:
        if said.from_bot or said.is_command or said.automated:
            continue
        line = said.row["line"]
        recent[line] = said
        if said.answer_for:
            if _got_an_entry(said) and (asked := recent.get(said.answer_for)):
                questions.append(Question(asked, section, _topic(asked), source=said.source))
        elif _is_a_question(said):
            questions.append(Question(said, section, as_question(said)))
            links[line] = _Link(questions[-1])
        elif link := _follow(said, links.get(said.row["reply_to"])):
            links[line] = link
    return questions


def _got_an_entry(said: Said) -> bool:
    return said.row["decision"] in FROM_AN_ENTRY and not said.row["disputed"]


def _topic(asked: Said) -> str:
    text = as_question(asked)
    told = TELL.fullmatch(text)
    return told[2] if told else text


def _is_a_question(said: Said) -> bool:
    """A question to one person counts only if it opens a conversation."""
    opens = said.row["reply_to"] is None and said.row["basis"] == "explicit"
    if said.to not in (None, ME) and not opens:
        return False
    text = as_question(said)
    return phrases.stands_alone(text) and bool(asks(text) or phrases.PROBLEM.search(text))


def _follow(said: Said, link: _Link | None) -> _Link | None:
    """Takes in a reply to the line at `link`. None if the talk has left the question."""
    if not link:
        return None
    asker = link.question.said.person
    if said.person == asker:
        return _from_the_asker(said, link)
    if said.to == asker and said.row["confidence"] >= SURE:
        _to_the_asker(said, link)
        return link
    return None


def _from_the_asker(said: Said, link: _Link) -> _Link | None:
    """What follows their thanks, or another question of theirs, is about something else."""
    text = bare(said)
    if said.to in (None, ME):
        return None if asks(text) else link
    theirs = [answer for answer in link.question.answers if answer.lines[0].person == said.to]
    satisfied = phrases.is_satisfied(text)
    if theirs and not theirs[-1].thanked:
        theirs[-1].thanked = satisfied
        theirs[-1].failed |= bool(phrases.FAILED.search(text))
    if satisfied or asks(text) or link.round >= ROUNDS:
        return None
    return _Link(link.question, link.round + 1)


def _to_the_asker(said: Said, link: _Link) -> None:
    """The line adds to its author's answer in this round, or else starts one."""
    text = bare(said)
    if not phrases.may_answer(text):
        return
    for answer in link.question.answers:
        if answer.lines[0].person == said.person and answer.round == link.round:
            if len(answer.lines) < MOST_LINES and not answer.thanked:
                answer.lines.append(said)
            return
    if not phrases.GOES_ON.search(text):
        link.question.answers.append(Answer([said], link.round))
