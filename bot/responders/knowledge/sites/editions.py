"""Which pages of a built site are its docs, and which are search pages, translations or old."""

import re
from collections import defaultdict
from collections.abc import Collection

GENERATED = re.compile(
    r"(?:^|/)(?:_(?:modules|sources|static|print)/|(?:genindex[^/]*|py-modindex|404)(?:\.html|/|$))"
    r"|(?:^|/)(?:search|print)\.html$|^(?:search|tags|categories)(?:/|/index\.html)?$"
)
LANGUAGE = re.compile(
    r"(?:ar|bg|bn|ca|cs|da|de|el|en|es|fa|fi|fr|he|hi|hu|id|it|ja|ko|nb|nl|no|pl|pt|ro|ru|sk|sv"
    r"|ta|th|tr|uk|vi|zh)(?:[-_][A-Za-z]{2,4})?"
)
VERSION = re.compile(r"(?:v|version-)?\d{1,9}(?:\.(?:\d{1,9}|x))*")
PREFERRED = ["", "en", "en-us", "stable", "current", "latest"]
UNRELEASED = {"next", "dev", "devel", "nightly", "main", "master"}
INDEXES = {"", "index.html"}
DEEPEST = 3


def current_pages(paths: Collection[str]) -> list[str]:
    """Of folders like de/ or v1.2/ that hold the same pages, only the best is kept."""
    kept = [path for path in paths if not GENERATED.search(path)]
    for depth in range(DEEPEST):
        repeats = _repeats(kept, depth)
        kept = [path for path in kept if path not in repeats]
    return kept


def _repeats(paths: list[str], depth: int) -> set[str]:
    """The pages of each edition at this depth that largely repeats a better one."""
    # By the folder above, by the edition, and by the path within that.
    folders: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    for path in paths:
        parts = path.split("/")
        if len(parts) > depth:
            edition = parts[depth] if len(parts) > depth + 1 and _is_edition(parts[depth]) else ""
            within = "/".join(parts[depth + bool(edition) :]).removesuffix("index.html")
            folders["/".join(parts[:depth])][edition][within] = path
    repeats: set[str] = set()
    for editions in folders.values():
        seen: set[str] = set()
        for edition in sorted(editions, key=_preference):
            own = editions[edition].keys() - INDEXES  # every folder has an index
            if own and seen and 2 * len(own & seen) >= min(len(own), len(seen)):
                repeats.update(editions[edition].values())
            else:
                seen |= own
    return repeats


def _is_edition(name: str) -> bool:
    named = name in PREFERRED or name in UNRELEASED
    return named or bool(LANGUAGE.fullmatch(name) or VERSION.fullmatch(name))


def _preference(edition: str) -> tuple[int, list[int], str]:
    """Sorts the names that are preferred first, and then the versions from the highest."""
    if edition.lower() in PREFERRED:
        return PREFERRED.index(edition.lower()), [], edition
    numbers = [-int(number) for number in re.findall(r"\d+", edition)]
    return len(PREFERRED), [*numbers, 1], edition
