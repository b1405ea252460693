"""Bounds the number of channels that a tracker follows."""

from typing import TypeVar

from cachetools import LRUCache

from rarm.model import Tracker

T = TypeVar("T")


class Followed(LRUCache[str, T]):
    """A value for each channel. The tracker forgets one that is removed, or silent for longest."""

    def __init__(self, tracker: Tracker, most: int) -> None:
        super().__init__(most)
        self._tracker = tracker

    def __delitem__(self, channel: str) -> None:
        super().__delitem__(channel)
        self._tracker.forget(channel)
