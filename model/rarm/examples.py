"""The RARM paper's task: a query after its context, which is either its own or noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

from rarm.chat.logs.sessions import Session

from .cells import KINDS, NOISE


@dataclass(frozen=True)
class Example:
    session: Session
    query: str
    kind: str

    @cached_property
    def listeners(self) -> list[str]:
        return self.session.listeners_before(len(self.session.turns) - 1)

    @property
    def label(self) -> int:
        addressee = self.session.turns[-1].addressee or ""
        return 1 + self.listeners.index(addressee) if self.kind == "clean" else NOISE

    @property
    def texts(self) -> list[str]:
        """The query, and then the context from its latest line back."""
        return [self.query, *(turn.text for turn in reversed(self.session.turns[:-1]))]

    @property
    def speakers(self) -> list[int]:
        """Of those texts: 0 for the query's own speaker, and otherwise the speaker's class."""
        classes = {name: number for number, name in enumerate(self.listeners, 1)}
        return [classes.get(turn.speaker, 0) for turn in reversed(self.session.turns)]


def draw_example(sessions: Sequence[Session], small_talk: Sequence[str], draw: Random) -> Example:
    """Section 3.1: a session whose last turn is kept, or swapped for noise."""
    session = draw.choice(sessions)
    [kind] = draw.choices(list(KINDS), list(KINDS.values()))
    if kind == "out-of-domain":
        return Example(session, draw.choice(small_talk), kind)
    source = session if kind == "clean" else draw.choice(sessions)
    return Example(session, source.turns[-1].text, kind)
