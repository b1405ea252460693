"""IRCv3 replies: who wrote the line that a `+reply` tag names, and the tags for an answer."""

from typing import NamedTuple

from cachetools import FIFOCache

from .connection import Line
from .roster import Roster

REPLY_TAGS = "reply", "draft/reply"
ESCAPES = str.maketrans({"\\": r"\\", ";": r"\:", " ": r"\s"})
REMEMBERED = 5000


class Original(NamedTuple):
    event_id: str
    person: str
    speaker: str


class Replies:
    """It outlasts a connection, as the server's ids do."""

    def __init__(self) -> None:
        self._originals: FIFOCache[str, Original] = FIFOCache(REMEMBERED)  # by msgid

    def note(self, line: Line, original: Original) -> None:
        """The first note of a line stands."""
        if (msgid := line.tags.get("msgid")) and msgid.isprintable():
            self._originals.setdefault(msgid, original)

    def original_of(self, line: Line) -> Original | None:
        msgid = next(filter(None, (line.tags.get(f"+{tag}") for tag in REPLY_TAGS)), None)
        # After a restart its author is unknown, but the store may have the line.
        return self._originals.get(msgid, Original(msgid, "", "")) if msgid else None

    def tags_for(self, event_id: str, roster: Roster) -> str:
        """What to put before a command, so that it replies to the event. It can be nothing."""
        if event_id not in self._originals or "message-tags" not in roster.capabilities:
            return ""
        denied = roster.features.get("CLIENTTAGDENY", "").split(",")
        tags = [
            f"+{tag}={event_id.translate(ESCAPES)}"
            for tag in REPLY_TAGS
            if (f"-{tag}" in denied if "*" in denied else tag not in denied)
        ]
        return f"@{';'.join(tags)} " if tags else ""
