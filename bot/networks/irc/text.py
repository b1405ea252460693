"""Text on its way into and out of IRC."""

import re
from collections.abc import Iterator, Sequence
from string import ascii_lowercase, ascii_uppercase

from rarm.chat.text import without_formatting, without_reordering

CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
CONTROLS_BUT_TAB = re.compile(rf"(?!\t){CONTROLS.pattern}")
SEPARATOR = " | "
CASE_MAPPINGS = {
    "ascii": str.maketrans(ascii_uppercase, ascii_lowercase),
    "strict-rfc1459": str.maketrans(ascii_uppercase + "[]\\", ascii_lowercase + "{}|"),
    "rfc1459": str.maketrans(ascii_uppercase + "[]\\~", ascii_lowercase + "{}|^"),
}


def fold(name: str, mapping: str) -> str:
    """A nick or a channel's name, as a server with this CASEMAPPING compares it."""
    table = CASE_MAPPINGS.get(mapping)
    return name.translate(table) if table else name.casefold()


def plain(text: str) -> str:
    """Without colours, or any character that could end or reverse a line, or start a CTCP."""
    return CONTROLS.sub(" ", without_reordering(without_formatting(text))).strip()


def plain_lines(text: str) -> str:
    """Like `plain`, but the lines keep their ends, indentation and tabs."""
    lines = without_reordering(without_formatting(text)).splitlines()
    return "\n".join(CONTROLS_BUT_TAB.sub(" ", line) for line in lines)


def pack(items: Sequence[str], max_bytes: int) -> list[str]:
    """The items in as few lines as will hold them. Only an item too long for a line is split."""
    lines: list[str] = []
    for item in filter(None, map(plain, items)):
        if lines and len((lines[-1] + SEPARATOR + item).encode()) <= max_bytes:
            lines[-1] += SEPARATOR + item
        else:
            lines += _split(item, max_bytes)
    return lines


def _split(text: str, max_bytes: int) -> Iterator[str]:
    """At a space where there is one, and never inside a character."""
    while len(text.encode()) > max_bytes:
        head = text.encode()[:max_bytes].decode(errors="ignore")
        if " " in head[len(head) // 2 :]:
            head = head.rpartition(" ")[0]
        yield head
        text = text[len(head) :].lstrip()
    if text:
        yield text
