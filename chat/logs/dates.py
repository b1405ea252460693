"""Reads a written date, in any of the usual languages and orders."""

import re
from functools import lru_cache
from os.path import commonprefix
from typing import NamedTuple

# A month is known by how it starts. Where two languages clash, the earlier one wins.
LANGUAGES = [
    "january february march april may june july august september october november december",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "jänner feb märz apr mai jun jul aug sep oktober nov dezember",
    "jan feb mrz apr maj jun jul aug sep okt nov desember",
    "jan feb mrt apr mei jun jul aug sep okt nov dec",
    "jan feb maart apr mei jun jul agustus sep okt nov dec",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "jan fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre nov dicembre",
    "ianuarie feb martie apr mai iunie iulie aug sep oct noiembrie dec",
    "jan febr márc ápr máj jún júl aug szept okt nov dec",
    "tammi helmi maalis huhti touko kesä heinä elo syys loka marras joulu",
    "styczeń luty marzec kwiecień maj czerwiec lipiec sierpień wrzesień paź listopad grudzień",
    "leden únor březen duben květen června července srpen září říjen listopad prosinec",
    "led úno bře dub kvě čen čec srp zář říj lis pro",
    "ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",  # noqa: RUF001
    "январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь",
    "янв фев мар апр мая июн июл авг сен окт ноя дек",
    "януари фев март апр май юни юли авг септември окт ноември дек",
    "ιαν φεβ μαρ απρ μαΐ ιουν ιουλ αυγ σεπ οκτ νοε δεκ",  # noqa: RUF001
    "січень лютий березень квітень травень червень липень серпень вересень жовтень лис грудень",
]
MONTHS = [(name, month) for names in LANGUAGES for month, name in enumerate(names.split(), 1)]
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
    """None, one, or for the like of 04/05/2021 two: day first, and then month first."""
    text = TIME_OF_DAY.sub("", text)
    if found := YEAR_FIRST.search(text):
        return (Date(*map(int, found.groups())),)
    if found := YEAR_LAST.search(text):
        first, second, full_year = int(found[1]), int(found[3]), _full_year(int(found[4]))
        day_first, month_first = Date(full_year, second, first), Date(full_year, first, second)
        if found[2] == "." or first > 12:
            return (day_first,)
        return (month_first,) if second > 12 else (day_first, month_first)
    year = int(found[0]) if (found := YEAR.search(text)) else None
    if found := NUMBERED_MONTH.search(text):
        return (Date(year, int(found[1]), int(found[2])),)
    if day := DAY.search(text):
        # Only the words beside the day count, as a weekday can look like a month: "mar. 4 mai".
        after, before = re.findall(WORD, text[day.end() :]), re.findall(WORD, text[: day.start()])
        if month := next(filter(None, map(_month, after[:1] + before[-1:])), None):
            return (Date(year, month, int(day[0])),)
    return ()


def _full_year(year: int) -> int:
    return year if year > 99 else year + (1900 if year > 80 else 2000)


@lru_cache(256)
def _month(word: str) -> int | None:
    shared = [(len(commonprefix([name, word.lower()])), month) for name, month in MONTHS]  # noqa: RUF071
    letters, month = max(shared, key=lambda pair: pair[0])
    return month if letters >= SHORTEST_NAME else None
