"""Groups the wordings of one question.

Closeness in meaning is not enough, as "restore a snapshot" is close to "delete a snapshot". So
one question must also hold the other's words, or both must have had much the same answer.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from rarm.model.runtime.interface import Floats

from ..responders.knowledge.certainty import DECISIVE
from ..responders.knowledge.index import Embed
from ..responders.knowledge.words import holds, terms
from .questions import Question

# Each is the least cosine.
RELATED = 0.6
CLOSE = 0.7
SAME_ANSWER = 0.8

MOST_ADDED = 1  # terms that the longer question may have beyond the other's
NEIGHBOURS = 20  # the most groups that a question is compared with
AT_ONCE = 256  # rows of cosines in memory


def grouped(questions: Sequence[Question], embed: Embed) -> list[list[Question]]:
    """The most asked come first. A group starts with the question that has its best answer."""
    answered = sorted((question for question in questions if question.answer), key=_merit)
    if not answered:
        return []
    ordered = answered + [question for question in questions if not question.answer]
    vectors = embed([question.text for question in ordered])
    answers = embed([question.answer.text for question in answered if question.answer])

    def is_same(own: int, other: int) -> bool:
        first = ordered[own].text
        second = ordered[other].text
        different = set(terms(first)) ^ set(terms(second))
        if different & DECISIVE:
            return False
        if own < len(answered) and answers[own] @ answers[other] >= SAME_ANSWER:
            return True
        contained = holds(terms(first), second) or holds(terms(second), first)
        close = bool(vectors[own] @ vectors[other] >= CLOSE)
        return contained and close and len(different) <= MOST_ADDED

    groups: dict[int, list[Question]] = {}
    for own, related in enumerate(_related(vectors, vectors[: len(answered)])):
        leaders = [other for other in related if other in groups][:NEIGHBOURS]
        leader = next((other for other in leaders if is_same(own, other)), own)
        if leader < len(answered):
            groups.setdefault(leader, []).append(ordered[own])
    return sorted(groups.values(), key=lambda group: (-askers(group), _merit(group[0])))


def askers(group: Sequence[Question]) -> int:
    """Whoever repeats a question until it is answered has asked it once."""
    return len({question.said.person for question in group})


def _merit(question: Question) -> tuple[bool, int]:
    """Sorts those with thanks first, and then the shorter, which are the more general."""
    return not (question.answer and question.answer.thanked), len(question.text)


def _related(vectors: Floats, others: Floats) -> Iterator[list[int]]:
    """For each vector, the places of the others that are related, closest first."""
    for start in range(0, len(vectors), AT_ONCE):
        for cosines in vectors[start : start + AT_ONCE] @ others.T:
            related = np.flatnonzero(cosines >= RELATED)
            yield related[np.argsort(-cosines[related])].tolist()
