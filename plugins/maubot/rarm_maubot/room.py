"""What the plugin remembers of a room."""

import re
from collections import deque
from dataclasses import dataclass
from typing import Any

from .text import not_a_command, without_reordering

REMEMBERED = 100
SNIPPET_CHARACTERS = 28


@dataclass(frozen=True)
class Seen:
    event_id: str
    timestamp: int
    verdict: dict[str, Any]


class Room:
    def __init__(self, me: str) -> None:
        self.seen: deque[Seen] = deque(maxlen=REMEMBERED)
        self._owners: dict[str, str] = {}
        self.my_name = self.name(me)

    def name(self, user: str) -> str:
        """The user name, or the whole id where two share it."""
        name = user[1:].partition(":")[0]
        return name if self._owners.setdefault(name.casefold(), user) == user else user

    def find(self, event_id: str | None) -> dict[str, Any] | None:
        return next((seen.verdict for seen in self.seen if seen.event_id == event_id), None)

    def erase(self, event_id: str) -> None:
        self.seen = deque((seen for seen in self.seen if seen.event_id != event_id), REMEMBERED)

    def whom(self, count: int, name: str, asking: str, since: float) -> str:
        visible = (seen for seen in self.seen if seen.timestamp > since)
        verdicts = [seen.verdict for seen in visible if seen.event_id != asking]
        chosen = [v for v in verdicts if name.casefold() in ("", v["speaker"].casefold())]
        text = "\n".join(map(_describe, chosen[-count:])) or "I have no verdicts here."
        # A zero-width space keeps their clients from ringing.
        names = "|".join(map(re.escape, ["@room", *self._owners]))
        return re.sub(f"(?i)(?={names})(.)", "\\1\u200b", without_reordering(text))


def _describe(verdict: dict[str, Any]) -> str:
    text = " ".join(verdict["text"].split())
    snippet = text[: SNIPPET_CHARACTERS - 1] + "…" if len(text) > SNIPPET_CHARACTERS else text
    judged = f"{verdict['addressee'] or 'nobody'} ({verdict['basis']}, {verdict['confidence']:.0%})"
    return not_a_command(f'{verdict["speaker"]} → {judged} "{snippet}"')
