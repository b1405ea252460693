"""Reads chat logs in the formats of irclogs.ubuntu.com and the disentanglement corpus."""

import codecs
import logging
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from .errors import RarmError
from .message import Message

logger = logging.getLogger(__name__)

MESSAGE = re.compile(
    r"\s*(?:\S+ (?P<day>\d{4}-\d\d-\d\d) )?"
    r"\[(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?\]\s+"
    r"(?:<[ ~&@%+]?(?P<nick>[^>]+)>\s?|\* (?P<actor>\S+) ?)(?P<text>.*)"
)
EVENT = re.compile(r"(\S+ \d{4}-\d\d-\d\d )?(\[[\d:]+\]\s+)?(===|-\S+-(\s|$))")
DATE = re.compile(r"((?:19|20)\d\d)[-/](\d\d)[-/](\d\d)")
UNDATED = datetime(1970, 1, 1, tzinfo=UTC)
CLOCK_JITTER = timedelta(minutes=10)


def decode(data: bytes) -> str:
    """Read UTF-8, or else Latin-1, which accepts any byte."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("latin-1")


def read_log(path: Path) -> list[Message]:
    """The chat messages of a log. Joins, parts, renames and notices are skipped."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise RarmError(f"cannot read {path}: {error.strerror}") from error
    clock = _Clock(_date_in(path))
    messages, unread = [], []
    for line, row in enumerate(_rows(data), 1):
        if found := MESSAGE.match(row):
            speaker, text = (found["nick"] or found["actor"]).strip(), found["text"].strip()
            messages.append(Message(line=line, time=clock.read(found), speaker=speaker, text=text))
        elif row.strip() and not EVENT.match(row):
            unread.append(line)
    if unread and not messages:
        raise RarmError(f"{path} is not a chat log: expected lines like '[12:34] <nick> text'")
    if unread:
        logger.warning(
            "%s: skipped %d unreadable lines, from line %d", path, len(unread), unread[0]
        )
    return messages


def _rows(data: bytes) -> Iterator[str]:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", errors="replace").encode()
    # Messages can hold other line breaks, so CR counts only in a file without LF.
    return map(decode, data.removeprefix(codecs.BOM_UTF8).split(b"\n" if b"\n" in data else b"\r"))


def _date_in(path: Path) -> datetime:
    try:
        year, month, day = map(int, DATE.findall(path.as_posix())[-1])
        return datetime(year, month, day, tzinfo=UTC)
    except (IndexError, ValueError):
        return UNDATED


class _Clock:
    """Turns times of day into moments, past midnight and on 12-hour clocks without am or pm."""

    def __init__(self, day: datetime) -> None:
        self.day = self.last = day
        self.twelve_hours = True

    def read(self, found: re.Match[str]) -> datetime:
        hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
        since_midnight = timedelta(hours=hour, minutes=minute, seconds=second)
        if found["day"] and (day := _date_in(Path(found["day"]))) != UNDATED:
            return day + since_midnight
        self.twelve_hours &= 1 <= hour <= 12
        while self.day + since_midnight < self.last - CLOCK_JITTER:
            self.day += timedelta(hours=12 if self.twelve_hours else 24)
        self.last = self.day + since_midnight
        return self.last
