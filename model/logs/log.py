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
from .element import read_element
from .entries import Entry, Found, NewChannel, Unreadable
from .exports import csv_delimiter, read_csv, read_jsonl
from .files import HEAD_BYTES, open_text, repaired, rows
from .irc import read_irc

logger = logging.getLogger(__name__)

ELEMENT = re.compile(r'\s*\{(?!.*"speaker"\s*:).*"messages"\s*:\s*\[', re.DOTALL)
JSON_LINES = re.compile(r'^[ \t]*\{.*"speaker"\s*:', re.MULTILINE)
HEADER_ROWS = 20
PATIENCE = 500  # unreadable lines before the first message
NOT_A_LOG = (
    "not a chat log: expected lines like '[12:34] <nick> text', Element's JSON export, "
    "or JSON Lines or CSV with a time in ISO 8601, a speaker and a text"
)


class Log:
    """Making one reads the file through, so that a bad file is refused before any work is done."""

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path, self.name = path, name or str(path)
        self.messages = self.unreadable = 0
        self.names: set[str] = set()
        self.channel_names: set[str] = set()
        first_unreadable = readable = 0
        for found in self._read():
            if isinstance(found, Unreadable):
                first_unreadable = first_unreadable or found.line
                self.unreadable += 1
                if self.unreadable > PATIENCE and not readable:
                    break
            elif isinstance(found, NewChannel):
                self.channel_names.add(found.name)
            else:
                readable += 1
                self.messages += isinstance(found, Message)
                self.names.update(_names_in(found))
        if self.unreadable > 10 * readable:
            raise RarmError(f"{self.name}: {NOT_A_LOG}")
        if self.unreadable:
            counts = self.name, self.unreadable, first_unreadable
            logger.warning("%s: skipped %d unreadable lines, from line %d", *counts)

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
                yield from _read_any(file, self.path)
        except (OSError, EOFError, zlib.error, csv.Error, UnicodeError) as error:
            problem = getattr(error, "strerror", None) or error
            raise RarmError(f"cannot read {self.name}: {problem}") from None
        except RarmError as error:
            raise RarmError(f"{self.name}: {error}") from None


def _names_in(entry: Entry) -> Iterable[str]:
    if isinstance(entry, Message):
        return filter(None, [entry.speaker, entry.addressee])
    return filter(None, [entry.other, None if entry.names_a_mask else entry.name])


def _read_any(file: TextIO, path: Path) -> Iterator[Found]:
    head = repaired(file.read(HEAD_BYTES))
    file.seek(0)
    if ELEMENT.match(head):
        return read_element(file)
    if JSON_LINES.search(head):
        return read_jsonl(rows(file))
    if delimiter := next(filter(None, map(csv_delimiter, head.splitlines()[:HEADER_ROWS])), None):
        return read_csv(rows(file), delimiter)
    return read_irc(rows(file), path.as_posix())


def find_logs(paths: Iterable[Path]) -> Iterator[Log]:
    """Files, and the logs under folders. Another kind of file in a folder is reported."""
    for path in paths:
        if not path.is_dir():
            yield Log(path)
            continue
        found = False
        for file in sorted(filter(Path.is_file, path.rglob("*"))):
            try:
                log = Log(file)
            except RarmError as error:
                logger.warning("Left out: %s", error)
            else:
                found = True
                yield log
        if not found:
            raise RarmError(f"{path} holds no chat log")


def read_log(path: Path) -> list[Message]:
    """All the messages of one log."""
    channels = Log(path).channels()
    return [entry for _, entries in channels for entry in entries if isinstance(entry, Message)]
