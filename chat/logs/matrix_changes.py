"""The edits and redactions in a Matrix log, which are found before its messages are read."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from .matrix_events import Content, at, read_content, text_at


class Edit(NamedTuple):
    time: int
    id: str | None
    sender: str | None
    content: Content


class Changes:
    def __init__(self, events: Iterable[tuple[int, Any]]) -> None:
        self.redacted: set[str] = set()
        self._edits: defaultdict[str | None, list[Edit]] = defaultdict(list)
        for _, event in events:
            if at(event, "type") == "m.room.redaction":
                target = text_at(event, "redacts") or text_at(event, "content", "redacts")
                self.redacted.add(target or "")
            self._note_edit(event)
            # A server attaches the latest edit to its original.
            self._note_edit(at(event, "unsigned", "m.relations", "m.replace"))

    def last_edit(self, event: Any) -> Content | None:
        """Only the author's count."""
        edits = [
            edit
            for edit in self._edits.get(text_at(event, "event_id"), [])
            if edit.sender == event["sender"] and edit.id not in self.redacted
        ]
        return max(reversed(edits), key=lambda edit: edit.time).content if edits else None

    def _note_edit(self, event: Any) -> None:
        if (content := read_content(at(event, "content"))) and content.replaces:
            time = time if isinstance(time := at(event, "origin_server_ts"), int) else 0
            edit = Edit(time, text_at(event, "event_id"), text_at(event, "sender"), content)
            self._edits[content.replaces].append(edit)
