"""Counts the bot's targets as Solanum does, which lets a client write to only so many new ones."""

from collections import deque

from .connection import Line
from .roster import Roster

ERR_TARGCHANGE = 707
TARGETS = 10  # so many are free at first, and so many are remembered
SECONDS_PER_TARGET = 62  # a minute by the server's clock, with room for lag
KEPT_FOR_PEOPLE = 4


class Targets:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._recent: deque[str] = deque(maxlen=TARGETS)
        self._free = TARGETS
        self._counted = 0.0

    def can_spare(self, channel: str, now: float) -> bool:
        """Whether a notice to someone there would leave enough for the answers."""
        kept = min(len(self._roster.channels) + KEPT_FOR_PEOPLE, TARGETS - 1)
        return self._has_rank(channel) or self._free_at(now) > kept

    def use(self, target: str, now: float) -> None:
        target = self._roster.fold(target)
        channels = self._roster.channels
        shared = (name for name in channels if target == name or target in channels[name])
        if any(map(self._has_rank, shared)):
            return
        if target in self._recent:
            self._recent.remove(target)
        else:
            free = self._free_at(now)
            if free > self._free or free == TARGETS:
                self._counted = now  # the rest of a minute is lost
            self._free = max(free - 1, 0)
        self._recent.append(target)

    def update(self, line: Line, now: float) -> None:
        if line.numeric == ERR_TARGCHANGE:
            self._recent.clear()
            self._free = 0
            self._counted = now

    def _free_at(self, now: float) -> int:
        return min(self._free + int((now - self._counted) / SECONDS_PER_TARGET), TARGETS)

    def _has_rank(self, channel: str) -> bool:
        """Voice or ops lift the limit, for the channel and for its members."""
        return bool(self._roster.ranks_of(channel, self._roster.nick))
