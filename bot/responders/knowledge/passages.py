"""Cuts a page into passages that are short enough to be an answer.

A passage's text is light Markdown: inline code is in backticks, and a block of code is fenced, on
lines of its own. A section's passages follow one another, and do not overlap.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import TypeVar

from .markup.code import fenced
from .markup.parts import Block, Heading, Part

T = TypeVar("T")

LONGEST = 450
MATCHED = 220  # about how many characters are matched at a time
LONGEST_LABELS = 160
BREAK = " ·"  # after a row or an item that has no punctuation of its own
LEFT_OUT = "(The code is too long to quote.)"
SEE_WARNING = "(A warning follows.)"
ROOM = LONGEST - len(SEE_WARNING) - 1  # for a passage's own text
CODE_SPAN = r"``.{1,2000}?``|`[^`]{1,2000}`"
SENTENCE_END = re.compile(
    rf"{CODE_SPAN}|(?P<end>(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) (?=[^a-z])|[\u3002\uff01\uff1f])"
)
WORD = re.compile(rf"(?:{CODE_SPAN}|\S){{1,250}}(?: \(http\S{{1,200}})?")
ADDRESS = re.compile(r" \(https?://\S+\)")
LOOKS_AHEAD = re.compile(r"\b(?:following|below|next) (?:command|step|example)", re.IGNORECASE)
ANNOUNCES_ERROR = re.compile(
    r"\b(?:(?:this|following|an) (?:error|warning)(?: message)?|(?:errors|fails?) with)"
    r"(?: (?:like|such as|similar to)[\w ]{0,20})?:$"
)
ANNOUNCES_OUTPUT = re.compile(
    r"(?!To |For |If |When )[^.`]{0,60}\b(?:[Oo]utputs?|prints?|(?:will|should) see)"
    r"(?: (?:is|will|should|be|looks?|something|similar|to|like|the|following|this|as|follows))*:"
)


@dataclass(frozen=True)
class Passage:
    headings: list[str]  # from the page's title down
    anchor: str
    text: str
    cores: list[str]  # the text in short parts, each of which gets a vector
    opens_section: bool

    @property
    def topic(self) -> str:
        """A heading like "Windows" says little without the one above it."""
        return " / ".join(self.headings[-2:])


def passages(title: str, parts: Iterable[Part]) -> Iterator[Passage]:
    """A heading without text ends a section, and what follows goes on with the one around it."""
    trail = [Heading(-1, title)]
    blocks: list[Block] = []
    for part in [*parts, Heading(0, "")]:
        if isinstance(part, Block):
            blocks.append(part)
            continue
        yield from _of_section(trail, blocks)
        blocks = []
        trail = [heading for heading in trail if heading.level < part.level]
        if part.text:
            trail.append(part)


def _of_section(trail: list[Heading], blocks: list[Block]) -> Iterator[Passage]:
    headings = list(dict.fromkeys(heading.text[:200] for heading in trail))
    pairs = pairwise([*_without_output(blocks), Block("")])
    pieces = [piece for block, after in pairs for piece in _pieces(block, after)]
    steps = [part for step in _runs(pieces, _is_one_step) for part in _fitted(step)]
    runs = [list(chain(*run)) for run in _runs(steps, lambda run: _fits(chain(*run)))]
    for number, (run, following) in enumerate(pairwise([*runs, []])):
        text = _text(run)
        if following and following[0].warning and not run[-1].warning:
            text += ("\n" if run[-1].code else " ") + SEE_WARNING
        cores = [_core(own) for own in _runs(run, lambda own: len(_core(own)) <= MATCHED)]
        yield Passage(headings, trail[-1].anchor, text, cores, opens_section=number == 0)


def _without_output(blocks: list[Block]) -> list[Block]:
    """An error is worth quoting. Other output goes, and so does an "It prints:" before it."""
    kept: list[Block] = []
    for block in blocks:
        after_command = block.code and len(kept) > 1 and kept[-2].code
        if block.shown and kept and _announces_error(kept[-1].text):
            kept.append(replace(block, text=block.shown))
        elif after_command and ANNOUNCES_OUTPUT.fullmatch(kept[-1].text):
            kept.pop()
        elif block.text:
            kept.append(block)
    return kept


def _announces_error(text: str) -> bool:
    return bool(ANNOUNCES_ERROR.search(text)) and not re.search(r"\b(?:fix|avoid|solve)", text)


def _pieces(block: Block, after: Block) -> Iterator[Block]:
    """Code and a short paragraph stay whole. A long paragraph is cut into its sentences."""
    while len(": ".join(block.labels)) > LONGEST_LABELS:
        block = replace(block, labels=block.labels[1:])
    if block.code:
        yield block if _fits([block]) else replace(block, text=LEFT_OUT, code=False)
        return
    room = ROOM - len(_text([replace(block, text="")])) - len(BREAK)
    opens_list = block.text.endswith(":") and not after.code
    whole = len(block.text) <= MATCHED and not opens_list
    sentences = [block.text] if whole else _sentences(block.text)
    *texts, last = (line for text in sentences for line in _wrapped(text, room))
    yield from (replace(block, text=text) for text in texts)
    unpunctuated = last[-1].isalnum() or (last[-1] in "`)" and last[-2:] != ".)")
    yield replace(block, text=last + BREAK if unpunctuated else last)


def _sentences(text: str) -> list[str]:
    ends = [found.end() for found in SENTENCE_END.finditer(text) if found["end"]]
    spans = zip([0, *ends], [*ends, len(text)], strict=True)
    return [sentence for start, end in spans if (sentence := text[start:end].strip())]


def _wrapped(sentence: str, room: int) -> list[str]:
    """Cuts a long sentence between words, but never within inline code."""
    if len(sentence) <= room:
        return [sentence]
    words: list[str] = []
    for word in WORD.findall(sentence):
        if len(word) <= room:
            words.append(word)
        else:
            words += [LEFT_OUT] if "`" in word else word.split()
    return [" ".join(line) for line in _runs(words, lambda line: len(" ".join(line)) <= room)]


def _is_one_step(pieces: list[Block]) -> bool:
    """Whether the last piece belongs with the others.

    Code belongs with the words before it, and a warning with what it is about.
    """
    before, last = pieces[-2:]
    if last.warning:
        return before.warning or not LOOKS_AHEAD.search(last.text)
    if before.warning:
        return pieces[0].warning
    if before.code:
        return False
    return last.code or last.text == LEFT_OUT or before.text.endswith(":")


def _fitted(step: list[Block]) -> Iterator[list[Block]]:
    """Splits a step that is too long. Its warning starts with as much of it as fits."""
    if _fits(step):
        yield step
        return
    warned = next((at + 1 for at, piece in enumerate(step) if piece.warning), len(step))
    backwards = _runs(step[:warned][::-1], lambda run: _fits(reversed(run)))
    yield from reversed([run[::-1] for run in backwards])
    yield from ([piece] for piece in step[warned:])


def _runs(items: Iterable[T], is_run: Callable[[list[T]], bool]) -> Iterator[list[T]]:
    """Groups the items in order. Each joins the run before it, if `is_run` allows the result."""
    run: list[T] = []
    for item in items:
        run.append(item)
        if len(run) > 1 and not is_run(run):
            yield run[:-1]
            run = [item]
    if run:
        yield run


def _fits(pieces: Iterable[Block]) -> bool:
    return len(_text(pieces)) <= ROOM


def _text(pieces: Iterable[Block]) -> str:
    """Joins the pieces. Each label is written once, before the first piece that has it."""
    text = ""
    labels: tuple[str, ...] = ()
    for piece in pieces:
        shared = max(n for n in range(len(labels) + 1) if labels[:n] == piece.labels[:n])
        words = [label if label[-1:] == "?" else f"{label}:" for label in piece.labels[shared:]]
        if shared < len(labels) and not words and not text.endswith((BREAK, "\n")):
            text += BREAK
        if not piece.code:
            words.append(piece.text)
        if words:
            text += ("" if text[-1:] in "\n" else " ") + " ".join(words)
        if piece.code:
            before = text.removesuffix(BREAK).removesuffix("\n")
            text = f"{before}\n{fenced(piece.text)}\n"
        labels = piece.labels
    return text.removesuffix(BREAK).strip("\n")


def _core(pieces: list[Block]) -> str:
    """The text without addresses and fences, which would only blur its vector."""
    return " ".join(ADDRESS.sub("", _text(pieces)).replace("```", "").split())
