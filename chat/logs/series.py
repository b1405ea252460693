"""Joins the consecutive files of one channel, such as a client writes day by day."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import accumulate
from pathlib import Path

from ..message import Message
from .clock import STEP_BACK, WRITTEN_IN_PATH
from .entries import Entry
from .log import Log

DATE_OR_MONTH = re.compile(r"(?<!\d)(?:19|20)\d\d(?:[-/_.]?\d\d){0,2}(?!\d)")
ROTATED = re.compile(r"(?:\.\d{1,3})?(?:\.gz)?$")
LONGEST_PAUSE = timedelta(days=7)


class Series:
    """One log, in one file or several. Each file's lines are numbered on from the one before."""

    def __init__(self, logs: Sequence[Log]) -> None:
        self.logs = logs
        self.dated = logs[0].dated
        self.names = {name for log in logs for name in log.names}
        self._offsets = list(accumulate((log.last_line for log in logs[:-1]), initial=0))
        self._parts = list(zip(self._offsets, logs, strict=True))
        self.thread_roots = {at + root for at, log in self._parts for root in log.thread_roots}

    @property
    def title(self) -> str:
        first = Path(self.logs[0].name).name
        last = Path(self.logs[-1].name).name
        return first if first == last else f"{first} to {last}"

    def channels(self) -> Iterator[tuple[str, Iterator[Entry]]]:
        if len(self.logs) == 1:
            yield from self.logs[0].channels()
        else:
            yield min(self.logs[0].channel_names, default=""), self._renumbered()

    def place_of(self, line: int) -> tuple[str, int]:
        """The name of a line's file, and its number there."""
        part = bisect_left(self._offsets, line) - 1
        return self.logs[part].name, line - self._offsets[part]

    def _renumbered(self) -> Iterator[Entry]:
        for offset, log in self._parts:
            for entry in log.entries():
                if isinstance(entry, Message):
                    line = offset + entry.line
                    reply_to = entry.reply_to and offset + entry.reply_to
                    thread = entry.thread and offset + entry.thread
                    entry = replace(entry, line=line, reply_to=reply_to, thread=thread)
                yield entry


def in_series(logs: Iterable[Log]) -> list[Series]:
    """Files are of one channel if their paths differ only by a date or a rotation's number."""
    by_channel = defaultdict(list)
    for log in logs:
        path = WRITTEN_IN_PATH.sub("", ROTATED.sub("", Path(log.name).as_posix()))
        by_channel[DATE_OR_MONTH.sub("", path)].append(log)
    runs: list[list[Log]] = []
    for alike in by_channel.values():
        alike.sort(key=lambda log: log.start)
        runs.append(alike[:1])
        for log in alike[1:]:
            if _continues(log, runs[-1][-1]):
                runs[-1].append(log)
            else:
                runs.append([log])
    return list(map(Series, runs))


def _continues(log: Log, earlier: Log) -> bool:
    one_channel = len(log.channel_names) <= 1 and log.channel_names == earlier.channel_names
    follows = -STEP_BACK <= log.start - earlier.end <= LONGEST_PAUSE
    return one_channel and log.dated and earlier.dated and follows
