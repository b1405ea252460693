"""Turns a log's time stamps, which seldom have a whole date, into moments."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import chain

from .dates import WORD, Date, readings

# What a format's stamp is built from. It holds a `date`, if only an empty one, and then TIME.
TIME = (
    r"(?P<hour>[01]?\d|2[0-3])[:.時](?P<minute>[0-5]\d)(?:[:.分](?P<second>[0-5]\d)(?:[.,]\d+|秒)?)?"
    r"(?:\s?(?P<half>[AaPp])(?:[Mm]|\.\s?[Mm]\.|(?=[\])])))?(?P<zone>Z|[+-]\d\d:?\d\d)?"
)
DATE = (
    r"\d{4}[-/.]\d\d[-/.]\d\d|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}|\d\d?[月월] +\d\d?"
    rf"|(?:{WORD},? )?(?:{WORD}\.? +\d\d?|\d\d?[ -]{WORD}\.?)(?:,?[ -]\d{{4}})?"
)
WEEKDAYS = "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"
DATE_IN_PATH = re.compile(r"(?<!\d)((?:19|20)\d\d)[-/_.]?(\d\d)[-/_.]?(\d\d)(?!\d)")
WRITTEN_IN_PATH = re.compile(r"(?<!\d)\d\d?[-_ ]?[^\W\d_]{3,9}[-_ ]?(?:19|20)\d\d(?!\d)")
OWN_ADDRESS = re.compile(r"<RRSAgent> logging to (\S+)")  # its files are named without the month
SLASHED_DATE = re.compile(r"^\W?(\d\d?)[-/](\d\d?)[-/]\d\d", re.MULTILINE)

UNDATED = datetime(1970, 1, 1, tzinfo=UTC)
JITTER = timedelta(minutes=10)
STEP_BACK = timedelta(hours=1) + JITTER  # summer time ends, or the clock is put right
PLAYBACK = timedelta(days=31)  # how old a bouncer's replayed lines can be
DAY = timedelta(hours=24)
HALF_DAY = timedelta(hours=12)


def is_dated(time: datetime) -> bool:
    """A log without a year starts in 1970, long before there was chat to log."""
    return time.year >= 1988


class Clock:
    """Follows midnight, the new year, and 12-hour clocks without am or pm."""

    def __init__(self, path: str, head: str) -> None:
        self.last = UNDATED
        self._day = UNDATED  # when the hours of a stamp start from
        self._eve = UNDATED  # the last stamp of the day before
        self._twelve_hours = True  # whether every stamp so far could be a 12-hour clock's
        self._head = head
        self._written: str | None = None  # the last stamp's date, as it was written
        self._weekday: int | None = None
        self._before_replay: tuple[datetime, datetime] | None = None  # the day and the last stamp
        if address := OWN_ADDRESS.search(head):
            path = f"{path} {address[1]}"
        written = chain.from_iterable(map(readings, WRITTEN_IN_PATH.findall(path)))
        numeric = (Date(*map(int, parts)) for parts in DATE_IN_PATH.findall(path))
        for date in chain(written, numeric):
            with suppress(ValueError):
                self._turn_to(date)

    def note_header(self, text: str) -> None:
        """Take the date from the like of `Day changed Sat May 02 2020`."""
        if (date := self._date(text, am_or_pm=text.endswith("M"))) and date.year:
            with suppress(ValueError):
                self._turn_to(date)
                self._twelve_hours = False
                self._written = None
                self._before_replay = None

    def read(self, stamp: re.Match[str]) -> datetime:
        """Raises ValueError for a date that does not exist."""
        if stamp.lastgroup == "epoch":
            self.last = datetime.fromtimestamp(int(stamp["epoch"]), UTC)
            return self.last
        written, hours, minutes, seconds, half, zone = stamp.group(
            "date", "hour", "minute", "second", "half", "zone"
        )
        hour = int(hours)
        if half:
            hour = hour % 12 + (12 if half in "Pp" else 0)
        since_midnight = timedelta(0, 3600 * hour + 60 * int(minutes) + int(seconds or 0))
        self._twelve_hours &= 1 <= hour <= 12 and not half
        if written in WEEKDAYS:
            self._turn_to_weekday(WEEKDAYS.index(written))
        elif written and written != self._written and (date := self._date(written, bool(half))):
            present = self._before_replay or (self._day, self.last)
            self._turn_to(date)
            self._written = written
            self._before_replay = present if self._day < present[0] else None
        if not written and self._before_replay:  # Pidgin dates only the history that is replayed
            self._day, self.last = self._before_replay
            self._written = self._before_replay = None
        if not written or written != self._written:
            return self._follow(since_midnight)
        self.last = self._day + since_midnight
        if zone:
            return datetime.fromisoformat(self.last.isoformat()[:19] + zone)
        return self.last

    def _follow(self, since_midnight: timedelta) -> datetime:
        """The moment of a stamp that has no date."""
        time = self._day + since_midnight
        turn = HALF_DAY if self._twelve_hours else DAY
        just_turned = self.last - self._eve <= JITTER and self._eve != UNDATED
        if just_turned and abs(time - turn - self._eve) <= JITTER:  # a step back across midnight
            return time - turn
        while self.last - time > STEP_BACK:
            self._eve = self.last
            self._day += turn
            time += turn
        self.last = time
        return time

    def _date(self, text: str, am_or_pm: bool) -> Date | None:
        """04/05/2021 goes by the log's other dates, or else is American if the clock is."""
        found = readings(text)
        if len(found) < 2:
            return found[0] if found else None
        day_first, month_first = found
        for first, second in SLASHED_DATE.findall(self._head):
            if max(int(first), int(second)) > 12:
                return month_first if int(second) > 12 else day_first
        if is_dated(self._day):
            return min(found, key=lambda date: abs(self._midnight(date) - self._day))
        return month_first if am_or_pm else day_first

    def _turn_to(self, date: Date) -> None:
        if (midnight := self._midnight(date)) > self.last > self._day:
            self._eve = self.last
        self._day = self.last = midnight

    def _turn_to_weekday(self, weekday: int) -> None:
        if self._weekday is not None and weekday != self._weekday:
            self._day += DAY * ((weekday - self._weekday) % len(WEEKDAYS))
            self.last = self._day
        self._weekday = weekday

    def _midnight(self, date: Date) -> datetime:
        """A date without a year is the next such day, unless one has only just gone by."""
        if date.year:
            return datetime(date.year, date.month, date.day, tzinfo=UTC)
        for year in range(max(self._day.year - 1, UNDATED.year), self._day.year + 5):
            with suppress(ValueError):
                midnight = datetime(year, date.month, date.day, tzinfo=UTC)
                if self._day - midnight <= PLAYBACK:
                    return midnight
        raise ValueError("no such day")
