"""Finds the questions that were asked more than once, by their words and with no model."""

import re
from collections.abc import Iterator, Mapping

WORD = re.compile(r"\w+[+#]*")
ENDING = re.compile(r"(?<=\w{3})(?:ing|es|e|(?<!s)s)$")
FILLER = frozenset(
    """a an the i me my we you it its this that there s is are am be do does can could would how
    to of for in about and or so any anyone anybody know way please pls hi hello hey thanks
    """.split()  # noqa: SIM905
)
DECISIVE = frozenset("no not t never without off why when where who".split())  # noqa: SIM905
SHARED = 3  # the least words that two questions must share, for one to have a word more
LONGEST = 500  # characters

Terms = frozenset[str]


def grouped(questions: Mapping[int, str]) -> list[list[int]]:
    """The keys of the questions that are the same, with the most asked first."""
    groups: dict[Terms, list[int]] = {}
    for key, question in questions.items():
        groups.setdefault(_terms(question), []).append(key)
    for terms in sorted(groups, key=len):
        shorter = next((fewer for fewer in _less_one(terms) if fewer in groups), None)
        if shorter:
            groups[shorter] += groups.pop(terms)
    return sorted(map(sorted, groups.values()), key=len, reverse=True)


def _terms(question: str) -> Terms:
    text = question[:LONGEST].casefold()
    words = set(WORD.findall(text))
    telling = {word if word in DECISIVE else ENDING.sub("", word) for word in words - FILLER}
    return frozenset(telling or words or [text])


def _less_one(terms: Terms) -> Iterator[Terms]:
    if len(terms) > SHARED:
        yield from (terms - {term} for term in sorted(terms - DECISIVE))
