"""Reads an event's time by the bot's own clock, however far the server's is from it."""

from datetime import UTC, datetime

from rarm.chat.logs.matrix_events import RoomEvent, at

TOLERATED_SECONDS = 5


def time_of(event: RoomEvent, seconds_ahead: float = 0) -> datetime:
    """Goes by the event's age if the server's clock is off. At most `seconds_ahead` from now."""
    now = datetime.now(UTC).timestamp()
    seconds = event.milliseconds / 1000
    age = at(event.source, "unsigned", "age")
    if isinstance(age, int) and abs(now - age / 1000 - seconds) > TOLERATED_SECONDS:
        seconds = now - age / 1000
    return datetime.fromtimestamp(max(0, min(seconds, now + seconds_ahead)), UTC)
