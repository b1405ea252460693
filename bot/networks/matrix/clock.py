"""Reads an event's time by the bot's own clock, however far the server's is from it."""

from datetime import UTC, datetime
from typing import Any

from rarm.chat.logs.matrix_events import at

TOLERATED_SECONDS = 5


def milliseconds(event: Any) -> int:
    """By the server's clock."""
    stamp = at(event, "origin_server_ts")
    return stamp if isinstance(stamp, int) else 0


def time_of(event: Any, seconds_ahead: float = 0) -> datetime:
    """Where the server's clock is off, the event's age tells. It is at most that far ahead."""
    now = datetime.now(UTC).timestamp()
    seconds = milliseconds(event) / 1000
    age = at(event, "unsigned", "age")
    if isinstance(age, int) and abs(now - age / 1000 - seconds) > TOLERATED_SECONDS:
        seconds = now - age / 1000
    return datetime.fromtimestamp(max(0, min(seconds, now + seconds_ahead)), UTC)
