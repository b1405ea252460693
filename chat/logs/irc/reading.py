"""Applies the programs' tables to each line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from html import unescape

from ...message import Message
from ...text import without_formatting
from ..clock import Clock
from ..entries import Found, Unreadable
from .membership import membership
from .programs import PROGRAMS
from .rules import RANK, Kind

Rules = list[tuple[Kind, re.Pattern[str]]]

COLOURED = re.compile(r"[^>\t\x02\x03\x0f\x1b]*+[\x02\x03\x0f\x1b]")  # before the message starts
TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")
PIDGIN_HTML = re.compile(r"\s*<(?:!DOCTYPE|html).{0,500}?<title>Conversation with ", re.DOTALL)
NO_BREAK_SPACE = "\xa0"
BREAK = re.compile(r"<br ?/?>")
TAG = re.compile(r"<[^<>]*>")
TARGET = re.compile(r"(?<=.):[@%+]?[#&]\S{1,60}$")  # irssi's, where a window shows several channels
MOST_CONTINUED_CHARACTERS = 10_000
MULTILINE_STAMPS = {program.stamp for program in PROGRAMS if program.multiline}


def read_irc(rows: Iterable[str], path: str, head: str) -> Iterator[Found]:
    """`head` is the start of the file."""
    reader = _Reader(path, head)
    if PIDGIN_HTML.match(head):
        rows = (unescape(TAG.sub("", BREAK.sub(" ", row))) for row in rows)
    unfinished: Message | None = None
    for line, row in enumerate(rows, 1):
        if COLOURED.match(row):
            row = without_formatting(TERMINAL_COLOUR.sub("", row))
        row = row.rstrip(" \r\n")
        found = reader.read(line, row)
        if isinstance(found, Unreadable) and NO_BREAK_SPACE in row:  # copied from a web page
            found = reader.read(line, row.replace(NO_BREAK_SPACE, " "))
        if unfinished and not reader.last_stamp and _continues(unfinished, found, row):
            unfinished = replace(unfinished, text=f"{unfinished.text}\n{row}".strip())
            continue
        if unfinished:
            yield unfinished
            unfinished = None
        if isinstance(found, Message) and reader.last_stamp in MULTILINE_STAMPS:
            unfinished = found
        elif found:
            yield found
    if unfinished:
        yield unfinished


def _continues(message: Message, found: Found | None, row: str) -> bool:
    means_nothing_else = isinstance(found, Unreadable) or not row.strip()
    return means_nothing_else and len(message.text) < MOST_CONTINUED_CHARACTERS


class _Reader:
    def __init__(self, path: str, head: str) -> None:
        self._clock = Clock(path, head)
        self._head = head
        self._people: set[str | None] = set()
        self._status_glyphs: set[str] = set()
        self._stamped: dict[re.Pattern[str], Rules] = {}
        self._unstamped: Rules = []
        self.last_stamp: str | None = None  # the pattern of the last line's stamp, if it had one
        for program in PROGRAMS:
            if program.fits(head):
                rules = self._stamped.setdefault(re.compile(program.stamp), [])
                rules += _compiled(program.rules)
                self._unstamped += _compiled(program.unstamped)

    def read(self, line: int, row: str) -> Found | None:
        for pattern, rules in self._stamped.items():
            if stamp := pattern.match(row):
                self.last_stamp = pattern.pattern
                try:
                    time = self._clock.read(stamp)
                except (ValueError, OverflowError):
                    return Unreadable(line, row)
                return self._apply(rules, line, row, stamp.end(), time)
        self.last_stamp = None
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
            nick = TARGET.sub("", found["nick"].strip())
            text = found["text"].strip()
            if nick not in self._people and found.string.startswith(" ", found.end("nick")):
                nick, text = self._with_full_name(nick, text)
            self._people.add(nick)
            return Message(line=line, time=time, speaker=nick, text=text)
        if kind is Kind.HEADER:
            self._clock.note_header(found["text"])
        elif kind is Kind.STATUS:
            if glyph := found.groupdict().get("glyph"):
                self._status_glyphs.add(glyph)
            if moved := membership(found["text"].strip(), time):
                self._people.update((moved.name, moved.other))
            return moved
        return None

    def _with_full_name(self, first: str, text: str) -> tuple[str, str]:
        """An action does not show where a name of several words ends."""
        words = text.split(" ")
        for count in 2, 1:
            if (name := " ".join([first, *words[:count]])) in self._people:
                return name, " ".join(words[count:])
        return first, text

    def _knows(self, nick: str) -> bool:
        speaks = rf"[<\t]{RANK}{re.escape(nick)}[>\t]"
        return nick in self._people or bool(nick in self._head and re.search(speaks, self._head))


def _compiled(rules: Sequence[tuple[Kind, str]]) -> Rules:
    return [(kind, re.compile(pattern, re.DOTALL)) for kind, pattern in rules]
