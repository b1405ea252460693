"""The one notion of being called by name, for the tracker and for every network.

Users' text can be 64 kB of anything, so each pattern is possessive, and takes linear time.
"""

import re
from collections.abc import Container
from dataclasses import dataclass

NICK = r"[\w\[\]\\`^{}|-]++"
NAME = r"[^\s:,;>][^:,;>]{0,39}?"  # a display name can hold spaces
OPENING_CALL = re.compile(rf"\s*+@?({NAME})(?:\s*+[:,;>](?!//)|\s++-++\s|\s*+[?!]*+\s*+$)\s*+")
AT_CALL = re.compile(rf"(?<!\S)@({NICK})")
CLOSING_CALL = re.compile(rf",\s*+({NICK})\s*+[?!.]*+\s*+$")
GREETING = re.compile(
    rf"(?:hey|hi|hello|ok|okay|thanks|thank you),? ({NICK})\s*+(?:[,:!?.]++(?:\s++|$)|$)",
    re.IGNORECASE,
)
ASKING = re.compile(
    rf"(?:(?:hey|hi|hello) )?({NICK}) (?=(?:how|what|why|where|please|(?:can|could|do|are) you)\b)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Call:
    name: str  # case-folded
    rest: str  # the message without the call


def find_call(text: str, names: Container[str]) -> Call | None:
    """Find `bob: ...`, `@bob`, `..., bob?` or `hey bob, ...`, for the case-folded `names`."""
    if (opening := OPENING_CALL.match(text)) and opening[1].casefold() in names:
        return Call(opening[1].casefold(), text[opening.end() :].strip())
    for found in (*AT_CALL.finditer(text), *CLOSING_CALL.finditer(text)):
        if found[1].casefold() in names:
            rest = text[: found.start()].rstrip() + text[found.end(1) :]
            return Call(found[1].casefold(), rest.lstrip(":, ").strip())
    for pattern in GREETING, ASKING:
        if (led := pattern.match(text)) and led[1].casefold() in names:
            return Call(led[1].casefold(), text[led.end() :] or text[: led.start(1)].strip())
    return None


def without_call(text: str, addressee: str) -> str:
    """A text that is known to be for `addressee`, less the call, whatever name that uses."""
    if text.startswith(f"{addressee}:"):
        return text.removeprefix(f"{addressee}:").strip()
    if call := find_call(text, {addressee.casefold()}):
        return call.rest
    opening = OPENING_CALL.match(text)
    return text[opening.end() :] if opening and ":" in opening[0] else text
