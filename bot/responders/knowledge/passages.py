"""Cuts a page into passages that are short enough to be an answer."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from textwrap import wrap

from .markup import Heading, Part

LONGEST = 450
BREAK = " ·"  # after a row or an item that has no punctuation of its own
MATCHED = 220  # about how many characters are matched at a time
SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) (?=[^a-z])|(?<=[\u3002\uff01\uff1f])|(?<=`) (?=`)"
)


@dataclass(frozen=True)
class Passage:
    headings: list[str]  # from the page's title down
    anchor: str
    core: str  # what a question is matched against
    text: str  # the core, with as much around it as an answer can hold
    opens_section: bool

    @property
    def topic(self) -> str:
        """A heading like "Windows" says little without the one above it."""
        return " / ".join(self.headings[-2:])


def passages(title: str, parts: Iterable[Part]) -> Iterator[Passage]:
    trail = [Heading(-1, title)]
    blocks: list[str] = []
    anchors: Counter[str] = Counter()
    for part in [*parts, Heading(0, "")]:
        if isinstance(part, Heading):
            yield from _of_section(trail, blocks)
            repeats = anchors[part.anchor]
            anchors[part.anchor] += 1
            part = (
                replace(part, anchor=f"{part.anchor}-{repeats}")
                if part.anchor and repeats
                else part
            )
            trail = [*(h for h in trail if h.level < part.level), part]
            blocks = []
        elif words := part.split():
            blocks.append(" ".join(words) + BREAK * part.rstrip()[-1].isalnum())


def _of_section(trail: list[Heading], blocks: list[str]) -> Iterator[Passage]:
    headings = list(dict.fromkeys(" ".join(heading.text.split())[:200] for heading in trail))
    pieces = [piece for block in blocks for piece in _pieces(block)]
    start = 0
    while start < len(pieces):
        end = _grown(pieces, start, start + 1, MATCHED)
        first = start
        last = _grown(pieces, start, end, LONGEST)
        while first and _length(pieces[first - 1 : last]) <= LONGEST:
            first -= 1
        core = " ".join(pieces[start:end]).removesuffix(BREAK)
        text = " ".join(pieces[first:last]).removesuffix(BREAK)
        yield Passage(headings, trail[-1].anchor, core, text, opens_section=not start)
        start = end


def _pieces(block: str) -> Iterator[str]:
    """A short block whole, and a long one sentence by sentence."""
    for sentence in [block] if len(block) <= MATCHED else SENTENCE_END.split(block):
        yield from [sentence] if 0 < len(sentence) <= LONGEST else wrap(sentence, LONGEST)


def _grown(pieces: list[str], start: int, end: int, most: int) -> int:
    while end < len(pieces) and _length(pieces[start : end + 1]) <= most:
        end += 1
    return end


def _length(pieces: list[str]) -> int:
    return sum(map(len, pieces)) + len(pieces) - 1
