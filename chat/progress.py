"""Progress, as a bar on standard error or as lines in the log."""

import logging
import sys
import time
from collections.abc import Collection, Iterable
from typing import TypeVar

from tqdm import tqdm

logger = logging.getLogger(__name__)

T = TypeVar("T")
LOG_SECONDS = 10


def track(items: Collection[T], description: str) -> Iterable[T]:
    """A bar for work that turns out slow. In a log file it is redrawn only now and then."""
    if len(items) < 2:
        return items
    pause = 0.5 if sys.stderr.isatty() else LOG_SECONDS
    bar: Iterable[T] = tqdm(items, description, leave=False, delay=pause, mininterval=pause)
    return bar


class Progress:
    """For work in the background: a line in the log now and then, once it turns out slow."""

    def __init__(self, description: str) -> None:
        self._description = description
        self._noted = time.monotonic()

    def note(self, done: int, total: int) -> None:
        if time.monotonic() - self._noted >= LOG_SECONDS:
            self._noted = time.monotonic()
            logger.info("%s: %d of %d", self._description, done, total)
