"""Reads times as people type them: `2h`, `2026-05-01` or `2026-05-01T14:00`."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from rarm.chat.errors import RarmError

from ..store.archive import Period

DURATION = re.compile(r"(\d{1,5}) ?([a-z]+)")
UNITS = "seconds", "minutes", "hours", "days", "weeks"
LONGEST = timedelta(days=36500)


def parse_duration(text: str) -> timedelta | None:
    """A number and a unit, which may be cut short: `30m`, `2 hours`."""
    if not (found := DURATION.fullmatch(text.strip().lower())):
        return None
    unit = next((unit for unit in UNITS if unit.startswith(found[2])), None)
    return min(timedelta(**{unit: int(found[1])}), LONGEST) if unit else None


def parse_moment(text: str, option: str, end_of_day: bool = False) -> datetime:
    """A duration counts back from now. Times are in UTC, unless they carry an offset."""
    if (duration := parse_duration(text)) is not None:
        return datetime.now(UTC) - duration
    with suppress(ValueError, OverflowError):
        return datetime.combine(date.fromisoformat(text), time(), UTC) + timedelta(days=end_of_day)
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    raise RarmError(f"{option} {text} is no time: write it like 2h, 2026-05-01 or 2026-05-01T14:00")


def parse_period(since: str | None, until: str | None) -> Period:
    period = Period(
        parse_moment(since, "--since") if since else None,
        parse_moment(until, "--until", end_of_day=True) if until else None,
    )
    if period.since and period.until and period.since >= period.until:
        raise RarmError("--since is not before --until: swap them")
    return period
