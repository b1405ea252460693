"""The one notion of being called by name, for the tracker and for every network.

Users' text can be 64 kB of anything, so each pattern is possessive, and takes linear time.
"""

import re
from collections.abc import Container
from dataclasses import dataclass

NICK = r"[\w\[\]\\`^{}|-]++"
COLON, COMMA = ":\uff1a", ",\uff0c\u3001"  # with the forms of Chinese and Japanese
MARKS = f"{COLON}{COMMA};>"
NAME = rf"[^\s{MARKS}][^{MARKS}]{{0,39}}?"  # a display name can hold spaces
OPENING_CALL = re.compile(rf"\s*+@?({NAME})(?:\s*+[{MARKS}](?!//)|\s++-++\s|\s*+[?!]*+\s*+$)\s*+")
SHARED_CALL = re.compile(
    rf"\s*+((?:@?{NICK}(?:\s*+[{COMMA}&+]\s*+| and )){{1,5}}@?{NICK})[{COLON}](?!//)\s*+"
)
AT_CALL = re.compile(rf"(?<!\S)@({NICK})")
CLOSING_CALL = re.compile(rf"[{COMMA}]\s*+({NICK})\s*+[?!.\uff1f\uff01\u3002]*+\s*+$")
GREETING = re.compile(
    rf"(?:hey|hi|hello|ok|okay|thanks|thank you),? ({NICK})\s*+(?:[,:!?.]++(?:\s++|$)|$)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Call:
    name: str  # case-folded
    rest: str  # the message without the call


def find_call(text: str, names: Container[str], bot: str | None = None) -> Call | None:
    """Find `bob: ...`, `@bob`, `..., bob?` or `hey bob, ...`, for the case-folded `names`.

    `ann, bob: ...` calls the first of them, unless another is the `bot`.
    """
    if (
        bot
        and (shared := SHARED_CALL.match(text))
        and bot in re.findall(NICK, shared[1].casefold())
    ):
        return Call(bot, text[shared.end() :].strip())
    if (opening := OPENING_CALL.match(text)) and opening[1].casefold() in names:
        return Call(opening[1].casefold(), text[opening.end() :].strip())
    for found in (*AT_CALL.finditer(text), *CLOSING_CALL.finditer(text)):
        if found[1].casefold() in names:
            rest = text[: found.start()].rstrip() + text[found.end(1) :]
            return Call(found[1].casefold(), rest.lstrip(":, ").strip())
    if (greeting := GREETING.match(text)) and greeting[1].casefold() in names:
        rest = text[greeting.end() :] or text[: greeting.start(1)].strip()
        return Call(greeting[1].casefold(), rest)
    return None


def without_call(text: str, addressee: str) -> str:
    """A text that is known to be for `addressee`, less the call, whatever name that uses."""
    if text.startswith(f"{addressee}:"):
        return text.removeprefix(f"{addressee}:").strip()
    if call := find_call(text, {name := addressee.casefold()}, name):
        return call.rest
    opening = OPENING_CALL.match(text)
    return text[opening.end() :] if opening and ":" in opening[0] else text
