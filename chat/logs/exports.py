"""Reads rarm-bot's own JSON Lines and CSV."""

import csv
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from ..message import Addressee, Message
from ..text import without_formula_guard
from .entries import Found, NewChannel, Unreadable
from .files import MAX_LINE_CHARACTERS

COLUMNS = {"time", "speaker", "text"}
DELIMITERS = ",;\t"


def csv_delimiter(row: str) -> str | None:
    """The delimiter, if this is the header of our CSV."""
    return next((d for d in DELIMITERS if COLUMNS.issubset(_names(row.split(d)))), None)


def csv_rows(rows: Iterable[str], delimiter: str) -> Iterator[tuple[int, Any]]:
    """Skips what precedes the header, empty rows, and the header where it is repeated."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    reader = csv.reader(rows, delimiter=delimiter, skipinitialspace=True)
    header = next(filter(COLUMNS.issubset, map(_names, reader)), [])
    for cells in reader:
        if "".join(cells).strip() and _names(cells) != header:
            values = map(without_formula_guard, cells)
            yield reader.line_num, dict(zip(header, values, strict=False))


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().strip('"').lower() for cell in cells]


def read_rows(rows: Iterable[tuple[int, Any]]) -> Iterator[Found]:
    """From each line's number and its values by column."""
    channel = ""
    for line, row in rows:
        try:
            message = _message(line, row)
            name = " ".join(str(row[key]) for key in ("file", "network", "channel") if row.get(key))
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
            yield Unreadable.of(line, row)
            continue
        if name != channel:
            channel = name
            yield NewChannel(name)
        yield message


def _message(line: int, row: Any) -> Message:
    time = datetime.fromisoformat(row["time"].strip())
    if not (speaker := row["speaker"].strip()):
        raise ValueError("no speaker")
    # A protocol reply or a pill leaves no trace in the text.
    called = row.get("basis") == "explicit" and (row.get("addressee") or "").strip()
    return Message(
        line=line,
        time=time if time.tzinfo else time.replace(tzinfo=UTC),
        speaker=speaker,
        text=row["text"].strip(),
        addressee=called or None,
        also_called=_also_called(row, called) if called else (),
    )


def _also_called(row: Any, first: str) -> tuple[Addressee, ...]:
    names = row.get("addressees") or []
    if isinstance(names, str):
        names = names.removeprefix(first).split(",")
    others = (name for name in map(str.strip, names) if name not in ("", first))
    return tuple(Addressee(name, name.casefold()) for name in others)
