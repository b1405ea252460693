"""Progress bars, on standard error."""

import sys
from collections.abc import Collection, Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def track(items: Collection[T], description: str) -> Iterable[T]:
    """A bar for work that turns out slow. In a log file it is redrawn only now and then."""
    if len(items) < 2:
        return items
    pause = 0.5 if sys.stderr.isatty() else 10
    bar: Iterable[T] = tqdm(items, description, leave=False, delay=pause, mininterval=pause)
    return bar
