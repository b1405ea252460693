"""Whom a Matrix message calls, as clients write it. A pill within a sentence is only a mention."""

import re
from collections.abc import Callable, Iterator

from ..calls import UNSPACED
from .matrix_events import Content, user_name

SENTENCE_ENDS = tuple(",.!?\n")


def marked_addressees(
    content: Content, replied_to: str | None, shown: Callable[[str], str]
) -> Iterator[str]:
    """The strongest claim first. `shown` gives a user's display name."""
    text = content.text
    marked = list(dict.fromkeys([*(pill.user for pill in content.pills), *content.mentions]))
    found = {user: list(_written(user, content, shown(user)).finditer(text)) for user in marked}
    yield from (user for user in marked if found[user] and found[user][0].start() == 0)
    yield from (user for user in marked if found[user] and _stands_last(found[user][-1]))
    if replied_to:
        yield replied_to
    if not content.copies_mentions:
        yield from (user for user in marked if not found[user])  # the mark is all that there is


def with_plain_name(content: Content, user: str, shown: str, name: str) -> str:
    """The text with one word for a user, however the client wrote them."""
    pilled = any(pill.user == user for pill in content.pills)
    if not pilled and shown == name and user not in content.text:
        return content.text
    # An @ that is typed makes a call. A pill's is only the client's style.
    return _written(user, content, shown).sub(
        lambda found: f"@{name}" if found[0][0] == "@" and not pilled else name, content.text
    )


def _written(user: str, content: Content, shown: str) -> re.Pattern[str]:
    labels = {user, shown, *(pill.label for pill in content.pills if pill.user == user)}
    labels = {label.removeprefix("@") for label in (*labels, user_name(user))} - {""}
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
