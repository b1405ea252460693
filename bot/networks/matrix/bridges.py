"""Tells who is behind a bridge. By default, mautrix's bridges and heisenbridge drop notices."""

import re
from collections.abc import Iterable
from typing import Any

from rarm.chat.logs.matrix_events import at, text_at

BRIDGE_STATE = "m.bridge", "uk.half-shot.bridge"
NETWORKS = (
    "irc|hbirc|telegram|whatsapp|signal|discord|slack|meta|facebook|instagram|twitter|bluesky"
    "|gmessages|gvoice|googlechat|imessage|linkedin|zulip"
)
PUPPET = re.compile(rf"@(?:_|(?:{NETWORKS})[_/])")  # the spec suggests `_` to application services
HEISENBRIDGE = "@heisenbridge:"


class Bridges:
    """Of one room."""

    def __init__(self) -> None:
        self._announced: set[tuple[str, str]] = set()

    def note(self, event: Any) -> None:
        kind = text_at(event, "type")
        key = at(event, "state_key")
        if kind and kind in BRIDGE_STATE and isinstance(key, str):
            if at(event, "content"):
                self._announced.add((kind, key))
            else:
                self._announced.discard((kind, key))

    def may_carry(self, person: str, members: Iterable[str]) -> bool:
        """A bridge that was added to a room may lack the power to announce itself."""
        is_relayed = not person.startswith("@")
        if self._announced or is_relayed or PUPPET.match(person):
            return True
        return any(member.startswith(HEISENBRIDGE) for member in members)
