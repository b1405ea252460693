"""From a file's bytes to its lines of text."""

import codecs
import gzip
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import Any, TextIO

from ..errors import RarmError
from ..text import decode

MAX_LINE_CHARACTERS = 256 * 1024
HEAD_BYTES = 16 * 1024
GZIP_MAGIC = b"\x1f\x8b"
NOT_UTF_8 = re.compile("[\udc80-\udcff]")


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Opens plain or gzipped text, in UTF-8 or UTF-16."""
    with path.open("rb") as file:
        data = gzip.GzipFile(fileobj=file) if file.peek().startswith(GZIP_MAGIC) else file
        head = data.read(HEAD_BYTES)
        data.seek(0)
        encoding = _encoding(head)
        errors = "surrogateescape" if encoding == "utf-8-sig" else "replace"
        # Messages can hold other line breaks, so CR counts only in a file without LF.
        newline = "\r" if b"\r" in head and b"\n" not in head else "\n"
        with TextIOWrapper(data, encoding, errors, newline) as text:
            yield text


def rows(file: TextIO) -> Iterator[str]:
    """Each line, with its line break. One that is not UTF-8 is read as Latin-1."""
    for line, row in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
        if len(row) > MAX_LINE_CHARACTERS:
            raise RarmError(f"line {line} is over the limit of {MAX_LINE_CHARACTERS:,} characters")
        yield repaired(row).removeprefix("\ufeff")


def json_lines(rows: Iterable[str]) -> Iterator[tuple[int, Any]]:
    """Each line's number and value. A line that is not JSON stays text."""
    for line, row in enumerate(rows, 1):
        if row.strip():
            try:
                yield line, json.loads(row)
            except (ValueError, RecursionError):
                yield line, row


def repaired(text: str) -> str:
    """Text from `open_text`, read again as Latin-1 if it turns out not to be UTF-8."""
    return decode(text.encode(errors="surrogateescape")) if NOT_UTF_8.search(text) else text


def _encoding(head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    # Without a byte order mark, UTF-16 shows by the zero in each ASCII character.
    zero_first = head[0:8:2] == bytes(4)
    zero_second = head[1:8:2] == bytes(4)
    if zero_first == zero_second:
        return "utf-8-sig"
    return "utf-16-be" if zero_first else "utf-16-le"
