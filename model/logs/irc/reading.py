"""Applies the programs' tables to each line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from html import unescape

from ...message import Message
from ...text import without_formatting
from ..clock import Clock
from ..entries import Found, Unreadable
from .movements import movement
from .programs import PROGRAMS
from .rules import RANK, Kind

Rules = list[tuple[Kind, re.Pattern[str]]]

COLOURED = re.compile(r"[^>\t\x02\x03\x0f\x1b]*+[\x02\x03\x0f\x1b]")  # before the message starts
TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")
PIDGIN_HTML = re.compile(r"\s*<(?:!DOCTYPE|html).{0,500}?<title>Conversation with ", re.DOTALL)
NO_BREAK_SPACE = "\xa0"
TAG = re.compile(r"<[^<>]*>")


def read_irc(rows: Iterable[str], path: str, head: str) -> Iterator[Found]:
    """`head` is the start of the file."""
    reader = _Reader(path, head)
    if PIDGIN_HTML.match(head):
        rows = (unescape(TAG.sub("", row.replace("<br>", " "))) for row in rows)
    for line, row in enumerate(rows, 1):
        if COLOURED.match(row):
            row = without_formatting(TERMINAL_COLOUR.sub("", row))
        found = reader.read(line, row := row.rstrip(" \r\n"))
        if isinstance(found, Unreadable) and NO_BREAK_SPACE in row:  # copied from a web page
            found = reader.read(line, row.replace(NO_BREAK_SPACE, " "))
        if found:
            yield found


class _Reader:
    def __init__(self, path: str, head: str) -> None:
        self._clock, self._head = Clock(path, head), head
        self._people: set[str | None] = set()
        self._status_glyphs: set[str] = set()
        self._stamped: dict[re.Pattern[str], Rules] = {}
        self._unstamped: Rules = []
        for program in PROGRAMS:
            if program.fits(head):
                rules = self._stamped.setdefault(re.compile(program.stamp), [])
                rules += _compiled(program.rules)
                self._unstamped += _compiled(program.unstamped)

    def read(self, line: int, row: str) -> Found | None:
        for pattern, rules in self._stamped.items():
            if stamp := pattern.match(row):
                try:
                    time = self._clock.read(stamp)
                except (ValueError, OverflowError):
                    return Unreadable(line, row)
                return self._apply(rules, line, row, stamp.end(), time)
        return self._apply(self._unstamped, line, row, 0, self._clock.last) if row.strip() else None

    def _apply(self, rules: Rules, line: int, row: str, start: int, time: datetime) -> Found | None:
        for kind, rule in rules:
            if found := rule.match(row, start):
                return self._entry(kind, found, line, time)
        return Unreadable(line, row)

    def _entry(self, kind: Kind, found: re.Match[str], line: int, time: datetime) -> Found | None:
        if kind is Kind.SAID_IF_KNOWN:
            if found.groupdict().get("glyph") in self._status_glyphs:
                return None
            if not self._knows(found["nick"]):
                return Unreadable(line, found.string)
            kind = Kind.SAID
        if kind is Kind.SAID:
            self._people.add(nick := found["nick"].strip())
            return Message(line=line, time=time, speaker=nick, text=found["text"].strip())
        if kind is Kind.HEADER:
            self._clock.note_header(found["text"])
        elif kind is Kind.STATUS:
            if glyph := found.groupdict().get("glyph"):
                self._status_glyphs.add(glyph)
            if moved := movement(found["text"].strip(), time):
                self._people.update((moved.name, moved.other))
            return moved
        return None

    def _knows(self, nick: str) -> bool:
        speaks = rf"[<\t]{RANK}{re.escape(nick)}[>\t]"
        return nick in self._people or bool(nick in self._head and re.search(speaks, self._head))


def _compiled(rules: Sequence[tuple[Kind, str]]) -> Rules:
    return [(kind, re.compile(pattern, re.DOTALL)) for kind, pattern in rules]
