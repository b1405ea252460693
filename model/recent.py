"""A dictionary of bounded size. cachetools has one, but `make gpu-check` runs without it."""

from collections.abc import MutableMapping
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Recent(dict[K, V]):
    """Keeps the `most` keys that were set last."""

    # dict's own would skip __setitem__, and so the bound. An OrderedDict takes more memory.
    update, setdefault = MutableMapping.update, MutableMapping.setdefault

    def __init__(self, most: int) -> None:
        super().__init__()
        self.most = most

    def __setitem__(self, key: K, value: V) -> None:
        self.pop(key, None)
        super().__setitem__(key, value)
        if len(self) > self.most:
            del self[next(iter(self))]
