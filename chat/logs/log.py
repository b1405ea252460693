"""A log of any format, checked first and then streamed."""

import csv
import logging
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import TextIO

from ..errors import RarmError
from ..message import Message
from .clock import UNDATED, is_dated
from .entries import Entry, Found, NewChannel, Unreadable
from .exports import csv_delimiter, csv_rows, read_rows
from .files import HEAD_BYTES, json_lines, open_text, repaired, rows
from .irc import PROGRAMS, read_irc
from .matrix import read_event_lines, read_event_list
from .relayed import Relays, Speakers

logger = logging.getLogger(__name__)

ELEMENT = re.compile(r'\s*\{(?!.*"speaker"\s*:).*"messages"\s*:\s*\[', re.DOTALL)
JSON_LINES = re.compile(r'^[ \t]*\{.*"speaker"\s*:', re.MULTILINE)
EVENT_LINES = re.compile(r'^[ \t]*\{.*"origin_server_ts"\s*:', re.MULTILINE)
JSON_LIST = re.compile(r'\s*\[\s*\{\s*"')
HEADER_ROWS = 20
MOST_UNREADABLE = 500  # lines, before the first that can be read
SHOWN_CHARACTERS = 120
NOT_A_LOG = (
    "not a chat log in a format that is read. Those are the logs of "
    f"{', '.join(sorted({program.name for program in PROGRAMS}, key=str.casefold))}; "
    "Element's JSON export; Matrix events as JSON Lines; "
    "and JSON Lines or CSV with a time in ISO 8601, a speaker and a text"
)


class Log:
    """Making one reads the file through, so that a bad file is refused before any work is done."""

    def __init__(self, path: Path, name: str | None = None, relays: Relays | None = None) -> None:
        self.path = path
        self.name = name or str(path)
        self._relays = relays
        self.messages = 0
        self.membership_events = 0
        self.unreadable = 0
        self.start = UNDATED  # the first time that has a date
        self.end = UNDATED
        self.last_line = 0  # of a message
        self.names: set[str] = set()
        self.channel_names: set[str] = set()
        self.thread_roots: set[int] = set()
        self.speakers = Speakers()
        first_unreadable = None
        readable = 0
        for found in self._read():
            if isinstance(found, Unreadable):
                first_unreadable = first_unreadable or found
                self.unreadable += 1
                if self.unreadable > MOST_UNREADABLE and not readable:
                    break
            elif isinstance(found, NewChannel):
                self.channel_names.add(found.name)
            else:
                readable += 1
                self._note(found)
        if self.unreadable > 10 * readable:
            raise RarmError(f"{self.name}: {NOT_A_LOG}")
        if first := first_unreadable:
            warning = "%s: skipped %d unreadable lines, from line %d: %r"
            shown = first.text.strip()[:SHOWN_CHARACTERS]
            logger.warning(warning, self.name, self.unreadable, first.line, shown)

    @property
    def dated(self) -> bool:
        return is_dated(self.start)

    def _note(self, entry: Entry) -> None:
        if not self.dated:
            self.start = entry.time
        self.end = entry.time
        if not isinstance(entry, Message):
            self.membership_events += 1
            name = None if entry.names_a_mask else entry.name
            self.names.update(filter(None, [name, entry.other]))
            return
        self.messages += 1
        self.last_line = max(self.last_line, entry.line)
        self.speakers.note(entry)
        self.names.add(entry.speaker)
        if entry.addressee:
            self.names.add(entry.addressee)
        self.names.update(other.name for other in entry.also_called)
        if entry.thread:
            self.thread_roots.add(entry.thread)

    def entries(self) -> Iterator[Entry]:
        return (entry for _, entry in self._named_entries())

    def channels(self) -> Iterator[tuple[str, Iterator[Entry]]]:
        """Each channel's name and entries. Only our own exports name one, or hold several."""
        for name, named in groupby(self._named_entries(), lambda pair: pair[0]):
            yield name, (entry for _, entry in named)

    def _named_entries(self) -> Iterator[tuple[str, Entry]]:
        name = ""
        for found in self._read():
            if isinstance(found, NewChannel):
                name = found.name
            elif not isinstance(found, Unreadable):
                yield name, found

    def _read(self) -> Iterator[Found]:
        try:
            with open_text(self.path) as file:
                found = _read_any(file, self.path)
                yield from self._relays.unwrap(found) if self._relays else found
        except (OSError, EOFError, zlib.error, csv.Error, UnicodeError) as error:
            problem = getattr(error, "strerror", None) or error
            raise RarmError(f"cannot read {self.name}: {problem}") from None
        except RarmError as error:
            raise RarmError(f"{self.name}: {error}") from None


def _read_any(file: TextIO, path: Path) -> Iterator[Found]:
    head = repaired(file.read(HEAD_BYTES))
    file.seek(0)
    if ELEMENT.match(head):
        return read_event_list(file, "messages.item")
    if JSON_LINES.search(head):
        return read_rows(json_lines(rows(file)))
    if JSON_LIST.match(head):
        if '"origin_server_ts"' not in head:
            raise RarmError(NOT_A_LOG)
        return read_event_list(file, "item")
    if EVENT_LINES.search(head):
        return read_event_lines(file)
    if delimiter := next(filter(None, map(csv_delimiter, head.splitlines()[:HEADER_ROWS])), None):
        return read_rows(csv_rows(rows(file), delimiter))
    return read_irc(rows(file), path.as_posix(), head)


def find_logs(paths: Iterable[Path], relays: Relays | None = None) -> Iterator[Log]:
    """Files, and the logs under folders. Another kind of file in a folder is reported."""
    for path in paths:
        if not path.is_dir():
            yield Log(path, relays=relays)
            continue
        found = False
        for file in sorted(filter(Path.is_file, path.rglob("*"))):
            try:
                log = Log(file, relays=relays)
            except RarmError as error:
                logger.warning("Left out: %s", error)
            else:
                found = True
                yield log
        if not found:
            raise RarmError(f"{path} holds no chat log")


def read_log(path: Path) -> list[Message]:
    """All the messages of one log."""
    return [entry for entry in Log(path).entries() if isinstance(entry, Message)]
