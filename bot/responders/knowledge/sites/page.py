"""A page that has been found, and not yet read."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath


@dataclass(frozen=True)
class PageFile:
    path: str  # within the folder or the site
    suffix: str  # says how to read it
    address: str | None
    text: Callable[[], str | None]  # None for a page that is left out

    @property
    def name(self) -> str:
        """An index page is called after its folder."""
        path = PurePosixPath(self.path)
        is_index = path.stem in ("index", "_index", "")
        return (path.parent.name or "index") if is_index else path.stem


def without_index(path: str) -> str:
    """A server gives guide/index.html for guide/."""
    return re.sub(r"(^|/)index\.html$", r"\1", path)


def suffix_of(path: str) -> str:
    return PurePosixPath(path).suffix.lower()
