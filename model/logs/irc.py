"""Reads the logs of IRC clients, bouncers and bots: a time stamp, and then what happened."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime

from ..message import Change, Message, Movement
from .clock import STAMP, Clock
from .entries import Found, Unreadable

RANK = r"[ ~&@%+]*"
HEADER = re.compile(r"--- (Log|Day) |\*{4} |\t?\*{4}  |\S+ \S+\t\t?\*{4} ")
SAID = re.compile(rf"\s+<{RANK}(?P<nick>[^\s>][^>]{{0,99}})>\s?(?P<text>.*)", re.DOTALL)
SAID_IN_WEECHAT = re.compile(rf"\t{RANK}(?P<nick>[^\s<>=*-]\S{{0,99}})\t(?P<text>.*)", re.DOTALL)
ACTED = re.compile(rf"\s+\*[ \t]{RANK}(?P<nick>\S+) ?(?P<text>.*)", re.DOTALL)
STATUS = re.compile(r"\s+(?:===|-!-|\*\*\*|-->|<--|--|=!=)\s+|\t\t")
TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")
NOTICE = re.compile(r"\s+-\S+-(\s|$)")
# HexChat marks its own lines and people's actions alike.
HEXCHAT_STATUS = re.compile(
    r" \*\t(?=Now talking on |Topic for |You (are now known|have left|have been kicked) "
    r"|Disconnected |Loaded log |Channel \S+ (modes|created) "
    r"|\S+ (has quit \(|has changed the topic"
    r"|\(\S+\) has (joined|left)|is now known as \S+$|has kicked \S+ from [#&]|sets (mode|channel) "
    r"|(sets|removes) (ban|quiet|exempt|invite exempt) on \S+$"
    r"|(gives|removes) (voice|channel (half-)?operator status) (to|from) \S+$))"
)

HOST = r"(?: [\[(<]\S*[\])>])?"
REASON = r"(?:\s+[\[(](?P<reason>.*)[\])])?"
MOVEMENTS: list[tuple[Change, str]] = [
    ("join", rf"(?P<name>\S+){HOST}\s+has joined"),
    ("join", r"Joins: (?P<name>\S+)"),
    ("leave", rf"(?P<name>\S+){HOST}\s+has (?:left|quit)(?: [#&]\S+| IRC)?{REASON}"),
    ("leave", rf"(?:Parts|Quits): (?P<name>\S+){HOST}{REASON}"),
    ("rename", r"(?P<name>\S+) is now known as (?P<other>\S+)"),
    ("kick", rf"(?P<name>\S+) was kicked (?:(?:from|off) \S+ )?by (?P<other>\S+){REASON}"),
    ("kick", rf"(?P<other>\S+) has kicked (?P<name>\S+)(?: from \S+)?{REASON}"),
    ("ban", r"[Mm]ode[/ ]\S+ \[\+b (?P<name>\S+)\]\s+by (?P<other>\S+)"),
    ("ban", r"(?P<other>\S+) sets (?:mode: \+b|ban on) (?P<name>\S+)"),
    ("unban", r"[Mm]ode[/ ]\S+ \[-b (?P<name>\S+)\]\s+by (?P<other>\S+)"),
    ("unban", r"(?P<other>\S+) (?:sets mode: -b|removes ban on) (?P<name>\S+)"),
]
PATTERNS = [(kind, re.compile(pattern)) for kind, pattern in MOVEMENTS]


def read_irc(rows: Iterable[str], file_name: str) -> Iterator[Found]:
    clock = Clock(file_name)
    for line, row in enumerate(rows, 1):
        row = row.rstrip("\r\n")
        if row.startswith("\x1b["):  # saved from a terminal, colours and all
            row = TERMINAL_COLOUR.sub("", row)
        if HEADER.match(row):
            clock.note_header(row)
        elif stamp := STAMP.match(row):
            yield from _read_stamped(line, row[stamp.end() :], stamp, clock)
        elif row.startswith("==="):  # irclogs.ubuntu.com gives these no time
            yield from _movement(row[3:].strip(), clock.last)
        elif row.strip():
            yield Unreadable(line)


def _read_stamped(line: int, rest: str, stamp: re.Match[str], clock: Clock) -> Iterator[Found]:
    try:
        time = clock.read(stamp)
    except ValueError:
        yield Unreadable(line)
        return
    if status := STATUS.match(rest) or HEXCHAT_STATUS.match(rest):
        yield from _movement(rest[status.end() :], time)
    elif said := SAID.match(rest) or ACTED.match(rest) or SAID_IN_WEECHAT.match(rest):
        yield Message(line=line, time=time, speaker=said["nick"].strip(), text=said["text"].strip())
    elif not NOTICE.match(rest):
        yield Unreadable(line)


def _movement(text: str, time: datetime) -> Iterator[Movement]:
    """Topics, other modes and the like give nothing."""
    for kind, pattern in PATTERNS:
        if found := pattern.match(text):
            parts = {key: value or None for key, value in found.groupdict().items()}
            other, reason = parts.get("other"), parts.get("reason")
            yield Movement(time=time, kind=kind, name=found["name"], other=other, reason=reason)
            return
