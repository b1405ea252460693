"""Whom a Matrix message calls, as clients write it. A pill within a sentence is only a mention."""

import re
from collections.abc import Callable, Iterator

from ..calls import UNSPACED
from .matrix_events import Content, user_name

SENTENCE_ENDS = tuple(",.!?\n")


def marked_addressees(
    content: Content, replied_to: str | None, shown: Callable[[str], str]
) -> Iterator[str]:
    """The users whom it may be for, likeliest first. `shown` gives a user's display name."""
    places = {
        user: list(_spellings(user, content, shown(user)).finditer(content.text))
        for user in content.marked
    }
    yield from (user for user, found in places.items() if found and found[0].start() == 0)
    yield from (user for user, found in places.items() if found and _stands_last(found[-1]))
    if replied_to:
        yield replied_to
    if not content.copies_mentions:
        # These are in `m.mentions`, though the text does not name them.
        yield from (user for user, found in places.items() if not found)


def with_plain_name(content: Content, user: str, shown: str, name: str) -> str:
    """The text with one word for a user, however the client wrote them."""
    pilled = any(pill.user == user for pill in content.pills)
    if not pilled and shown == name and user not in content.text:
        return content.text
    # An @ that is typed makes a call. A pill's is only the client's style.
    return _spellings(user, content, shown).sub(
        lambda found: f"@{name}" if found[0][0] == "@" and not pilled else name, content.text
    )


def _spellings(user: str, content: Content, shown: str) -> re.Pattern[str]:
    """Finds a user's id or any of their names, bare or as a Markdown link."""
    pill_labels = (pill.label for pill in content.pills if pill.user == user)
    labels = {label.removeprefix("@") for label in (user, user_name(user), shown, *pill_labels)}
    labels.discard("")
    name = "|".join(map(re.escape, sorted(labels, key=len, reverse=True))) or "(?!)"
    link = r"(?:\(https://matrix\.to/[^\s()]{1,800}\))?"
    return re.compile(
        rf"(?<![\w/@])(?:@?\[@?(?:{name})\]{link}|@?(?:{name})(?!\w)"
        rf"|@(?:{name})(?=[{UNSPACED}]))"
    )


def _stands_last(name: re.Match[str]) -> bool:
    before = name.string[: name.start()].rstrip(" ")
    after = name.string[name.end() :]
    return before.endswith(SENTENCE_ENDS) and not after.strip(" :?!.")
