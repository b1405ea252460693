"""An answer's light Markdown: inline code, fenced blocks, and commands on bare lines."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

FENCE = re.compile(r"( *+)(`{3,}+|~{3,}+)[^`]*+")
INLINE_CODE = r"``[^`](?:[^`]|`[^`]){0,2000}+``|`[^`]++`"
LINK = r"https?://[^\s`]+"
WORD = re.compile(rf"\s*+(?:{INLINE_CODE}|\S)++")
PROSE = re.compile(
    r"^(?:[A-Z][a-z']*[ ,:]|\[AI\]|https?://|[^\x00-\x7f])"  # how it opens
    r"|^\s*+(?:[-*]|\d+[.)]) "  # an item of a list
    r"|[^\W\d][.?!](?:$| [A-Z])|\? |`"
)
SHELL = re.compile(r"^\s|\s--?[a-zA-Z]| \| | && |\$[({A-Z]|(?:^|\s)[.~]/|\\$")
TOO_LONG = "(The rest is too long to send here.)"


@dataclass(frozen=True)
class Block:
    """One line of prose, or code, which is sent whole or not at all."""

    lines: Sequence[str]
    is_code: bool = False
    fenced: bool = False

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def markdown(self) -> str:
        if not self.fenced:
            return self.text
        fence = "~~~~" if "```" in self.text else "```"
        return f"{fence}\n{self.text}\n{fence}"


def parse(text: str) -> list[Block]:
    blocks: list[Block] = []
    bare: list[str] = []  # the lines since the last fence
    lines = map(str.rstrip, text.splitlines())
    for line in lines:
        if fence := FENCE.fullmatch(line):
            blocks += _bare_blocks(bare)
            blocks.append(_fenced_block(fence, lines))
            bare = []
        else:
            bare.append(line)
    blocks += _bare_blocks(bare)
    return [block for block in blocks if block.text.strip()]


def is_prose(line: str) -> bool:
    """Whether other words may surely share the line."""
    return bool(PROSE.search(line)) and not FENCE.fullmatch(line)


def wrapped(blocks: Iterable[Block], max_bytes: int) -> Iterator[Block]:
    """Only prose is wrapped, so code can still be too long."""
    for block in blocks:
        if block.is_code:
            yield block
        else:
            yield from (Block([line]) for line in _wrap(block.text, max_bytes))


def within(blocks: Sequence[Block], budget: float, cost: Callable[[Block], float]) -> list[Block]:
    """Stops at the first block that is over the budget, as later steps may depend on that one."""
    for index, block in enumerate(blocks):
        budget -= cost(block)
        if budget < 0:
            return cut(blocks, index, TOO_LONG)
    return list(blocks)


def cut(blocks: Sequence[Block], index: int, why: str) -> list[Block]:
    """Replaces the blocks from `index` on with `why`, and the answer's link if it has one."""
    return [*blocks[:index], Block([f"{why} {closing_link(blocks)}".rstrip()])]


def closing_link(blocks: Sequence[Block]) -> str:
    if not blocks or blocks[-1].is_code:
        return ""
    word = blocks[-1].text.rpartition(" ")[2]
    return word if re.fullmatch(LINK, word) else ""


def shortened(text: str, most: int) -> str:
    """To about `most` characters, and never inside a command."""
    if len(text) <= most:
        return text
    kept = []
    for block in parse(text):
        if len(block.text) > most:
            kept.append(TOO_LONG if block.is_code else _opening(block.text, most))
            break
        kept.append(block.markdown)
        most -= len(block.text) + 1
    return "\n".join(kept)


def _fenced_block(fence: re.Match[str], lines: Iterator[str]) -> Block:
    """Takes the lines up to the closing fence."""
    indentation, marks = fence.groups()
    closing = re.compile(rf"\s*+{marks}+")
    inside = takewhile(lambda line: not closing.fullmatch(line), lines)
    code = [line.removeprefix(indentation) for line in inside]
    return Block(code, is_code=True, fenced=True)


def _bare_blocks(lines: list[str]) -> Iterator[Block]:
    """A run of lines that are no sentences is code if any is indented, or has a shell's syntax."""
    for prose, group in groupby(filter(None, lines), is_prose):
        run = list(group)
        if not prose and any(map(SHELL.search, run)):
            yield Block(run, is_code=True)
        else:
            yield from (Block([line]) for line in run)


def _wrap(text: str, max_bytes: int) -> Iterator[str]:
    line = ""
    for word in WORD.findall(text):
        if line and len((line + word).encode()) > max_bytes:
            yield line
            line = word.lstrip()
        else:
            line += word
        while len(line.encode()) > max_bytes and (head := _head(line, max_bytes)):
            yield head
            line = line[len(head) :]
    yield line


def _head(word: str, max_bytes: int) -> str:
    """What fits of a long word, such as a sentence of Chinese. It ends outside any code."""
    head = word.encode()[:max_bytes].decode(errors="ignore")
    for code in re.finditer(INLINE_CODE, word):
        if code.end() > len(head):
            return head[: code.start()]
    return head


def _opening(text: str, most: int) -> str:
    head = ""
    for word in WORD.findall(text):
        if len(head + word) >= most:
            if len(head) < most // 2 and "`" not in word:
                head = text[: max(most - 1, 0)]
            break
        head += word
    return f"{head}…"
