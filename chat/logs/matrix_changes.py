"""The edits and redactions in a Matrix log, which are found before its messages are read."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from .matrix_events import Content, RoomEvent, at, read_content


class Edit(NamedTuple):
    """Only this much of an edit's event is kept, as a log can hold many."""

    milliseconds: int
    id: str
    sender: str
    content: Content


class Changes:
    def __init__(self, events: Iterable[tuple[int, Any]]) -> None:
        self.redacted: set[str] = set()
        self._edits: defaultdict[str | None, list[Edit]] = defaultdict(list)
        for _, source in events:
            event = RoomEvent(source)
            if event.redacts:
                self.redacted.add(event.redacts)
            self._note_edit(event)
            # A server attaches the latest edit to its original.
            if attached := at(source, "unsigned", "m.relations", "m.replace"):
                self._note_edit(RoomEvent(attached))

    def last_edit(self, event: RoomEvent) -> Content | None:
        """Only its author can edit a message."""
        edits = [
            edit
            for edit in self._edits.get(event.id, [])
            if edit.sender == event.sender and edit.id not in self.redacted
        ]
        return max(reversed(edits), key=lambda edit: edit.milliseconds).content if edits else None

    def _note_edit(self, event: RoomEvent) -> None:
        is_edit = at(event.content, "m.relates_to", "rel_type") == "m.replace"
        if is_edit and (content := read_content(event.content)):
            edit = Edit(event.milliseconds, event.id, event.sender, content)
            self._edits[content.replaces].append(edit)
