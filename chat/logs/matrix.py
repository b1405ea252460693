"""Reads a Matrix room: the JSON that Element's "Export chat" writes, or events as JSON Lines."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Any, TextIO

from cachetools import FIFOCache

from ..calls import all_called
from ..errors import RarmError
from ..message import Addressee, MembershipEvent, Message
from .entries import Found, Unreadable
from .files import MAX_LINE_CHARACTERS, json_lines, repaired, rows
from .matrix_calls import marked_addressees
from .matrix_changes import Changes
from .matrix_events import Content, RoomEvent, at, text_at, user_name

REMEMBERED_EVENTS = 10_000
MAX_DEPTH = 32
ENCRYPTED = "m.room.encrypted"
UNDECRYPTED = "m.bad.encrypted"
CHANGE = re.compile(r'"m\.(?:replace|room\.redaction)"')
ORDER_EVENTS = 50

Events = Iterator[tuple[int, Any]]


def read_event_list(file: TextIO, place: str) -> Iterator[Found]:
    """`place` is ijson's path to an event."""
    import ijson  # not at the top, as `make gpu-check` runs without it

    def events() -> Events:
        file.seek(0)
        tokens = ijson.parse(_shallow(ijson.basic_parse(_Utf8(file))))
        return enumerate(ijson.items(tokens, place), 1)

    try:
        yield from _Room(Changes(events())).read_all(_oldest_first(events()))
    except ijson.JSONError:
        raise RarmError("its JSON is damaged or cut short: export the room again") from None


def read_event_lines(file: TextIO) -> Iterator[Found]:
    """One event a line, as the server sent it."""
    changes = Changes(json_lines(filter(CHANGE.search, rows(file))))
    file.seek(0)
    return _Room(changes).read_all(_oldest_first(json_lines(rows(file))))


def _oldest_first(events: Events) -> Events:
    """A server pages backwards through a room. Such a dump is turned round, and counted afresh."""
    first = list(islice(events, ORDER_EVENTS))
    stamps = (at(event, "origin_server_ts") for _, event in first)
    times = [stamp for stamp in stamps if isinstance(stamp, int)]
    if len(times) > 2 and times[0] > times[-1] and times == sorted(times, reverse=True):
        return enumerate(reversed([event for _, event in chain(first, events)]), 1)
    return chain(first, events)


def _shallow(tokens: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """Empties what is nested too deeply, as ijson's memory grows with the square of the depth."""
    depth = 0
    for kind, value in tokens:
        if kind in ("end_map", "end_array"):
            depth -= 1
        if depth < MAX_DEPTH:
            yield kind, value
        if kind in ("start_map", "start_array"):
            depth += 1


@dataclass
class _Utf8:
    """The bytes that ijson wants, whatever the file's encoding."""

    file: TextIO
    unquoted: int = 0  # the characters since the last read that held a quote

    def read(self, size: int) -> bytes:
        text = self.file.read(size)
        self.unquoted = 0 if '"' in text else self.unquoted + len(text)
        if self.unquoted > MAX_LINE_CHARACTERS:
            raise RarmError(f"a value is over the limit of {MAX_LINE_CHARACTERS:,} characters")
        return repaired(text).encode()


class _Room:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._owners: dict[str, str] = {}  # the first user id that had each user name
        self._display_names: dict[str, str | None] = {}
        self._earlier = FIFOCache[str, tuple[int, str]](REMEMBERED_EVENTS)  # line and sender, by id
        self._threads: dict[str, int] = {}

    def read_all(self, events: Iterable[tuple[int, Any]]) -> Iterator[Found]:
        for line, event in events:
            try:
                yield from self._read(line, RoomEvent(event))
            except (KeyError, TypeError, ValueError, OverflowError, OSError):
                yield Unreadable.of(line, event)

    def _read(self, line: int, event: RoomEvent) -> Iterator[Found]:
        time = datetime.fromtimestamp(int(event.source["origin_server_ts"]) / 1000, UTC)
        speaker = self._name(event.sender)
        if (kind := event.membership_change) and event.state_key:
            self._display_names[event.state_key] = text_at(event.content, "displayname")
            if kind != "rename":  # people go by their user names, which do not change
                name = self._name(event.state_key)
                reason = text_at(event.content, "reason")
                other = None if name == speaker else speaker
                yield MembershipEvent(time=time, kind=kind, name=name, other=other, reason=reason)
        if event.source["type"] == ENCRYPTED or at(event.content, "msgtype") == UNDECRYPTED:
            yield Unreadable(line, "an encrypted message")
        content = event.message
        if not content or content.replaces or event.id in self._changes.redacted:
            return
        if edit := self._changes.last_edit(event):
            content = replace(content, text=edit.text, pills=edit.pills)
        reply_to, author = self._earlier.get(content.reply_to or "", (None, None))
        called = map(self._name, marked_addressees(content, author, self._shown))
        if event.id:
            self._earlier[event.id] = line, event.sender
        yield Message(
            line=line,
            time=time,
            speaker=speaker,
            text=content.text,
            addressee=next((name for name in called if name and name != speaker), None),
            also_called=self._listed(content),
            reply_to=reply_to,
            thread=self._thread(content.thread, line) if content.thread else None,
            notice=content.notice,
        )

    def _listed(self, content: Content) -> tuple[Addressee, ...]:
        """Those whom it marks and calls by their display names, as in `Ann Lee, Bob Ray: ...`."""
        users = {self._shown(user).casefold(): user for user in content.mentions}
        users |= {pill.label.casefold().removeprefix("@"): pill.user for pill in content.pills}
        names = [self._name(users[shown]) for shown in all_called(content.text, users)]
        return tuple(Addressee(name, name.casefold()) for name in names)

    def _thread(self, root: str, line: int) -> int:
        """The root's line. Where the log lacks the root, the first reply stands in."""
        root_line, _ = self._earlier.get(root, (line, None))
        return self._threads.setdefault(root, root_line)

    def _shown(self, user: str) -> str:
        return self._display_names.get(user) or user_name(user)

    def _name(self, user: str) -> str:
        """The user name, which outlasts display names, or the whole id where two share it."""
        if not user:
            raise ValueError("no sender")
        name = user_name(user)
        return name if name and self._owners.setdefault(name, user) == user else user
