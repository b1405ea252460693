"""Calls by name among a channel's members, who may never have spoken."""

import re
from collections.abc import Container

from rarm.model.names import NICK, Call, find_call

from .privacy import without_nolog

# The models take these for mere mentions, which cannot point at someone who has been silent.
GREETING = re.compile(
    rf"(?:hey|hi|hello|ok|okay|thanks|thank you),? ({NICK})\s*(?:[,:!?.]+(?:\s+|$)|$)",
    re.IGNORECASE,
)
ASKING = re.compile(
    rf"(?:(?:hey|hi|hello) )?({NICK}) (?=(?:how|what|why|where|please|(?:can|could|do|are) you)\b)",
    re.IGNORECASE,
)


def find_address(text: str, names: Container[str]) -> Call | None:
    """`bob: ...`, `@bob` and `..., bob?`, and also `hey bob, ...` and `bob how do I ...`."""
    text = without_nolog(text)
    if call := find_call(text, names):
        return call
    for pattern in GREETING, ASKING:
        if (found := pattern.match(text)) and found[1].casefold() in names:
            return Call(found[1].casefold(), text[found.end() :] or text[: found.start(1)].strip())
    return None
