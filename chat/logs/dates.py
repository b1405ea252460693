"""Reads a written date, in any of the usual languages and orders."""

import re
from collections.abc import Iterator
from functools import lru_cache
from os.path import commonprefix
from typing import NamedTuple

# A month is known by how it starts. Where two languages clash, the earlier one wins.
LANGUAGES = "en fr de de-at nb sv nl id es pt it ro hu fi pl cs tr ru bg el uk"
NOT_IN_ARROW = {"mrz": 3, "čen": 6, "čec": 7, "července": 7}  # German and Czech variants
SHORTEST_NAME = 3

WORD = r"[^\W\d_]{3,20}"
YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
TIME_OF_DAY = re.compile(r"\d\d?:\d\d(?::\d\d)?")
YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})[-/.年년] ?(\d\d?)[-/.月월] ?(\d\d?)(?!\d)")
YEAR_LAST = re.compile(r"(?<!\d)(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
NUMBERED_MONTH = re.compile(r"(\d\d?)[月월] *(\d\d?)")
DAY = re.compile(r"(?<!\d)\d\d?(?!\d)")


class Date(NamedTuple):
    year: int | None
    month: int
    day: int


@lru_cache(256)
def readings(text: str) -> tuple[Date, ...]:
    """The dates that a text can mean. 04/05/2021 has two: day first, and then month first."""
    text = TIME_OF_DAY.sub("", text)
    if found := YEAR_FIRST.search(text):
        return (Date(*map(int, found.groups())),)
    if found := YEAR_LAST.search(text):
        first = int(found[1])
        second = int(found[3])
        full_year = _full_year(int(found[4]))
        day_first = Date(full_year, second, first)
        month_first = Date(full_year, first, second)
        if found[2] == "." or first > 12:
            return (day_first,)
        return (month_first,) if second > 12 else (day_first, month_first)
    found = YEAR.search(text)
    year = int(found[0]) if found else None
    if found := NUMBERED_MONTH.search(text):
        return (Date(year, int(found[1]), int(found[2])),)
    if day := DAY.search(text):
        # Only the words beside the day count, as a weekday can look like a month: "mar. 4 mai".
        after = re.findall(WORD, text[day.end() :])
        before = re.findall(WORD, text[: day.start()])
        for word in after[:1] + before[-1:]:
            if month := _month(word):
                return (Date(year, month, int(day[0])),)
    return ()


def _full_year(year: int) -> int:
    return year if year > 99 else year + (1900 if year > 80 else 2000)


@lru_cache(256)
def _month(word: str) -> int | None:
    best = None
    most_letters = SHORTEST_NAME - 1
    for name, month in _month_names():
        letters = len(commonprefix([name, word.lower()]))  # noqa: RUF071
        if letters == len(word):  # which spares loading the other languages
            return month
        if letters > most_letters:
            best = month
            most_letters = letters
    return best


def _month_names() -> Iterator[tuple[str, int]]:
    from arrow.locales import get_locale  # slow to import

    for locale in map(get_locale, LANGUAGES.split()):
        for month in range(1, 13):
            yield locale.month_abbreviation(month).lower(), month
            yield locale.month_name(month).lower(), month
    yield from NOT_IN_ARROW.items()
