"""Waiting before the next try."""

from collections.abc import Iterator
from random import uniform


def back_off(first: float = 1, longest: float = 120) -> Iterator[float]:
    """Ever longer waits, in seconds, with jitter so that bots do not retry in step."""
    while True:
        yield first * uniform(0.8, 1.2)
        first = min(2 * first, longest)
