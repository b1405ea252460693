"""Reads the JSON that Element's "Export chat" writes. A message's line is its place in the list."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, TextIO

import ijson
from cachetools import FIFOCache

from ..errors import RarmError
from ..message import Message, Movement
from .entries import Found, Unreadable
from .files import MAX_LINE_CHARACTERS, repaired
from .matrix_calls import marked_addressees
from .matrix_events import at, membership_change, read_content, text_at, user_name

REMEMBERED_EVENTS = 10_000
MAX_DEPTH = 32
UNDECRYPTED = "m.bad.encrypted"


def read_element(file: TextIO) -> Iterator[Found]:
    room, tokens = _Room(), ijson.parse(_shallow(ijson.basic_parse(_Utf8(file))))
    try:
        for line, event in enumerate(ijson.items(tokens, "messages.item"), 1):
            try:
                yield from room.read(line, event)
            except (KeyError, TypeError, ValueError, OverflowError, OSError):
                yield Unreadable(line)
    except ijson.JSONError:
        raise RarmError("its JSON is damaged or cut short: export the room again") from None


def _shallow(tokens: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """Empties what is nested too deeply, as ijson's memory grows with the square of the depth."""
    depth = 0
    for kind, value in tokens:
        depth -= kind in ("end_map", "end_array")
        if depth < MAX_DEPTH:
            yield kind, value
        depth += kind in ("start_map", "start_array")


@dataclass
class _Utf8:
    """The bytes that ijson wants, whatever the file's encoding."""

    file: TextIO
    unquoted: int = 0

    def read(self, size: int) -> bytes:
        text = self.file.read(size)
        self.unquoted = 0 if '"' in text else self.unquoted + len(text)
        if self.unquoted > MAX_LINE_CHARACTERS:
            raise RarmError(f"a value is over the limit of {MAX_LINE_CHARACTERS:,} characters")
        return repaired(text).encode()


class _Room:
    def __init__(self) -> None:
        self._owners: dict[str, str] = {}
        self._earlier: FIFOCache[str, tuple[int, str]] = FIFOCache(REMEMBERED_EVENTS)

    def read(self, line: int, event: Any) -> Iterator[Found]:
        time = datetime.fromtimestamp(int(event["origin_server_ts"]) / 1000, UTC)
        speaker = self._name(text_at(event, "sender"))
        if (kind := membership_change(event)) and kind != "rename":
            name, reason = self._name(event["state_key"]), text_at(event, "content", "reason")
            other = None if name == speaker else speaker
            yield Movement(time=time, kind=kind, name=name, other=other, reason=reason)
        if event["type"] == "m.room.encrypted" or at(event, "content", "msgtype") == UNDECRYPTED:
            yield Unreadable(line)
        content = read_content(at(event, "content")) if event["type"] == "m.room.message" else None
        # Element writes an edited message with its new text.
        if not content or content.replaces:
            return
        reply_to, author = self._earlier.get(content.reply_to or "", (None, None))
        called = map(self._name, marked_addressees(content, author, user_name))
        self._earlier[text_at(event, "event_id") or str(line)] = line, event["sender"]
        yield Message(
            line=line,
            time=time,
            speaker=speaker,
            text=content.text,
            addressee=next((name for name in called if name and name != speaker), None),
            reply_to=reply_to,
        )

    def _name(self, user: str | None) -> str:
        """The user name, which outlasts display names, or the whole id where two share it."""
        if not user:
            raise ValueError("no sender")
        name = user_name(user)
        return name if name and self._owners.setdefault(name, user) == user else user
