"""Reads a line's time by the bot's own clock, however far the server's is from it."""

import logging
from datetime import UTC, datetime, timedelta

from .connection import Line

logger = logging.getLogger(__name__)

TOLERATED = timedelta(seconds=5)


class Clock:
    def __init__(self, network: str) -> None:
        self._network = network
        self._behind = timedelta()

    def set_by(self, line: Line) -> None:
        """A line that the server has only just made."""
        if not (stamp := stamp_of(line)):
            return
        behind = datetime.now(UTC) - stamp
        if abs(behind - self._behind) > TOLERATED:
            self._behind = behind
            ahead = -behind.total_seconds()
            logger.warning("%s: allowing for a clock that is %+.0f s off", self._network, ahead)

    def time_of(self, line: Line) -> datetime:
        now = datetime.now(UTC)
        stamp = stamp_of(line)
        return min(stamp + self._behind, now) if stamp else now


def stamp_of(line: Line) -> datetime | None:
    try:
        stamp = datetime.fromisoformat(line.tags.get("time") or "").astimezone(UTC)
    except (ValueError, OverflowError):
        return None
    return stamp if 1970 <= stamp.year < 3000 else None
