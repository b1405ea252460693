"""Tells whether one stage of the bot's work has stopped."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

STALLED_SECONDS = 30
FAILURES_IN_A_ROW = 3
FAILURES_LAST_SECONDS = 300


class StageHealth:
    def __init__(self) -> None:
        self._under_way: list[float] = []  # when each piece of work began
        self._failures = 0
        self._failed_at = 0.0

    @contextmanager
    def working(self) -> Iterator[None]:
        started = monotonic()
        self._under_way.append(started)
        try:
            yield
        finally:
            self._under_way.remove(started)

    def note(self, succeeded: bool) -> None:
        self._failures = 0 if succeeded else self._failures + 1
        self._failed_at = monotonic()

    @property
    def alive(self) -> bool:
        """False while one piece of work hangs, or after several have failed."""
        now = monotonic()
        stalled = bool(self._under_way) and now - self._under_way[0] > STALLED_SECONDS
        failing = self._failures >= FAILURES_IN_A_ROW
        return not stalled and not (failing and now - self._failed_at < FAILURES_LAST_SECONDS)
