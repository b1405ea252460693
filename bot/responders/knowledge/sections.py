"""Goes on with a section of the docs, whose passages overlap."""

from collections.abc import Sequence
from itertools import dropwhile, islice, pairwise

from .passages import LONGEST

FURTHEST = 30  # passages
LEAST_OVERLAP = 10  # characters; fewer can be chance


def rest(said: str, passages: Sequence[str]) -> list[str]:
    """What follows the passage `said`, in parts that are no longer than a passage."""
    parts: list[str] = []
    from_there = islice(dropwhile(said.__ne__, passages), FURTHEST)
    for earlier, later in pairwise(from_there):
        new = _after(earlier, later)
        if parts and len(parts[-1] + new) <= LONGEST:
            parts[-1] += new
        elif new:
            parts.append(new)
    return [part.lstrip(" \n·") for part in parts]


def _after(earlier: str, later: str) -> str:
    """`later`, less its start if `earlier` ends with that."""
    for end in range(len(later), LEAST_OVERLAP, -1):
        if earlier.endswith(later[:end]):
            return later[end:]
    return f"\n{later}"
