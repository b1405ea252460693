"""Turns a log's time stamps, which seldom have a whole date, into moments."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
STAMP = re.compile(
    r"\s*(?:\S+ (?=\d{4}-\d\d-\d\d \[))?\[?"
    r"(?:(?P<date>\d{4}-\d\d-\d\d)[T ]\[?|(?P<month>[^\W\d]{3,5})\.? +(?P<day>\d\d?) )?"
    r"(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:\.\d+)?)?"
    r"(?: ?(?P<half>[AaPp])[Mm])?(?P<zone>Z|[+-]\d\d:?\d\d)?\]?(?=\s)"
)
NUMERIC_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-/_]?(\d\d)[-/_]?(\d\d)(?!\d)")
WRITTEN_DATE = re.compile(r"(\w{3}) +(\d\d?) (?:[\d:]+ )?(\d{4})")
UNDATED = datetime(1970, 1, 1, tzinfo=UTC)
JITTER = timedelta(minutes=10)


class Clock:
    """Follows midnight, the new year, and 12-hour clocks without am or pm."""

    def __init__(self, file_name: str) -> None:
        self.day = self.last = UNDATED
        self.twelve_hours = True
        for year, month, day in NUMERIC_DATE.findall(file_name):
            self._turn_to(int(year), int(month), int(day))

    def note_header(self, row: str) -> None:
        """Take the date from a line like `--- Day changed Sat May 02 2020`."""
        if (found := WRITTEN_DATE.search(row)) and (month := _month(found[1])):
            self._turn_to(int(found[3]), month, int(found[2]))
            self.twelve_hours = False

    def read(self, stamp: re.Match[str]) -> datetime:
        """Raises ValueError for a date that does not exist."""
        hour, minute, second = (int(stamp[part] or 0) for part in ("hour", "minute", "second"))
        if stamp["half"]:
            hour = hour % 12 + 12 * (stamp["half"] in "Pp")
        if stamp["date"]:
            moment = f"{stamp['date']}T{hour:02}:{minute:02}:{second:02}{stamp['zone'] or 'Z'}"
            return datetime.fromisoformat(moment)
        if (month := _month(stamp["month"])) and (month, int(stamp["day"])) != self._date:
            self._turn_to(self.day.year + (month < self.day.month), month, int(stamp["day"]))
        self.twelve_hours &= 1 <= hour <= 12 and not stamp["half"]
        since_midnight = timedelta(hours=hour, minutes=minute, seconds=second)
        while not month and self.day + since_midnight < self.last - JITTER:
            self.day += timedelta(hours=12 if self.twelve_hours else 24)
        self.last = self.day + since_midnight
        return self.last

    @property
    def _date(self) -> tuple[int, int]:
        return self.day.month, self.day.day

    def _turn_to(self, year: int, month: int, day: int) -> None:
        with suppress(ValueError):
            self.day = self.last = datetime(year, month, day, tzinfo=UTC)


def _month(name: str | None) -> int | None:
    return MONTHS.index(name.lower()) + 1 if name and name.lower() in MONTHS else None
