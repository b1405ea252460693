"""Finds whom a line calls by name, in the same way for the tracker and for every network.

Users' text can be 64 kB of anything, so each pattern is possessive, and takes linear time.
"""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import chain, takewhile

NICK = r"[\w\[\]\\`^{}|-]++"
LONGEST_NAME = 40
LONGEST_LIST = 400  # characters, of the names that open a line
COLON = ":\uff1a"  # with the form of Chinese and Japanese
COMMA = ",\uff0c\u3001"  # likewise
MARKS = f"{COLON}{COMMA};>"
NAME = rf"[^\s{MARKS}][^{MARKS}]{{0,{LONGEST_NAME - 1}}}?"  # a display name can hold spaces
ENDS = "?!\uff1f\uff01"
# Thai, Japanese, Chinese and Korean, in which a word can follow a name with no space.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
GREETINGS = (
    r"(?:he+y+a?|hi+(?:ya)?|h[aeu]llo+|yo+|oi|howdy|ahoy|hola|greetings|dear|(?:was+|s|what'?s )up"
    r"|(?:good )?(?:morning|afternoon|evening)|gm|g'?day|ok(?:ay)?|thanks|thank you|thx|ty|cheers)"
    r"(?: there| again)?"
)
ASKING = (
    r"(?:wh(?:at|ere|ich|o|y)|how|please|any idea|is (?:it|this|that|there)"
    r"|(?:can|could|did|do|are|have|would) (?:i|you|u))\b"
)
OPENING_CALL = re.compile(rf"\s*+@?({NAME})(?:\s*+[{MARKS}](?!//)|\s++-++\s|\s*+[?!]*+\s*+$)\s*+")
HAIL = re.compile(rf"\s*+@?({NAME}) ?[{ENDS}]++(?:\s++|(?<![?!])|(?=[{UNSPACED}]))")
SHARED_CALL = re.compile(
    rf"\s*+((?:@?{NICK}(?:\s*+[{COMMA}&+]\s*+| and )){{1,5}}@?{NICK})[{COLON}](?!//)\s*+"
)
LIST_ENDS = re.compile(rf"[{COLON}](?!//)"), re.compile(rf"[{COMMA}]")
BETWEEN_NAMES = re.compile(rf"[{COMMA}&+]| and ")
# `@bob's` talks about bob, and `@bob/cli` is a package.
AT_CALL = re.compile(
    rf"(?<![^\s{UNSPACED}\u3000-\u303f\uff01-\uff1f])@({NICK})(?!['\u2019][sS]\b|/\w)"
)
NAME_END = re.compile(rf"(?=[{UNSPACED}])|$")
CLOSING_CALL = re.compile(rf"[{COMMA}]\s*+({NICK})\s*+[?!.\uff1f\uff01\u3002]*+\s*+$")
GREETING = re.compile(
    rf"\s*+{GREETINGS}[,!]? ({NICK})\s*+"
    rf"(?:[,:!?.]++(?:\s++|$)|-++\s++|[\uff0c\uff1a]|$|(?={ASKING}))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Call:
    name: str  # case-folded
    rest: str  # the message without the call


def find_call(text: str, names: Container[str], bot: str | None = None) -> Call | None:
    """Find `bob: ...`, `bob? ...`, `@bob`, `..., bob?` or `yo bob, ...`, for case-folded `names`.

    `ann, bob: ...` calls the first of them that is known, unless another is the `bot`.
    """
    shared = SHARED_CALL.match(text) if bot else None
    if bot and shared and bot in re.findall(NICK, shared[1].casefold()):
        return Call(bot, text[shared.end() :].strip())
    for opening in OPENING_CALL.match(text), HAIL.match(text):
        if opening and opening[1].casefold() in names:
            return Call(opening[1].casefold(), text[opening.end() :].strip())
    for start, name, end in _names_within(text):
        if name.casefold() in names:
            rest = text[:start].rstrip() + text[end:]
            return Call(name.casefold(), rest.lstrip(f"{COLON}{COMMA} ").strip())
    if (greeting := GREETING.match(text)) and greeting[1].casefold() in names:
        rest = text[greeting.end() :] or text[: greeting.start(1)].strip()
        return Call(greeting[1].casefold(), rest)
    return _shared_call(text, names)


def _shared_call(text: str, names: Container[str]) -> Call | None:
    listed = _opening_list(text, names)
    if listed and (shared := SHARED_CALL.match(text)):
        return Call(listed[0], text[shared.end() :].strip())
    if len(listed) > 1:
        rest = re.split(f"[{COLON}{COMMA}]", text, maxsplit=1)[-1]
        return Call(listed[0], rest.strip())
    return None


def all_called(text: str, names: Container[str]) -> list[str]:
    """The case-folded `names` in `ann, bob: ...`, `ann: bob: ...` or `@ann @bob`, each once."""
    marked = (name for name in map(str.casefold, AT_CALL.findall(text)) if name in names)
    return list(dict.fromkeys([*_opening_list(text, names), *marked]))


def _opening_list(text: str, names: Container[str]) -> list[str]:
    opening = text[:LONGEST_LIST].casefold()
    for end in LIST_ENDS:
        lists = (_listed(part, names) for part in end.split(opening)[:-1])
        if found := list(chain.from_iterable(takewhile(bool, lists))):
            return found
    return []


def _listed(text: str, names: Container[str]) -> list[str]:
    """The `names` in a list, which may hold unknown names too. Empty if it is more than a list."""
    found: list[str] = []
    for item in BETWEEN_NAMES.split(text):
        name = item.strip(" @")
        words = [name] if name in names else re.findall(r"[^\s/@]++", name)
        if all(word in names for word in words):
            found += words
        elif len(words) > 1:
            return []
    return found


def _names_within(text: str) -> Iterator[tuple[int, str, int]]:
    """Each name that `@bob` or `..., bob?` may hold, between the call's start and its end."""
    for found in AT_CALL.finditer(text):
        ends = [end.start() for end in NAME_END.finditer(found[1][: LONGEST_NAME + 1])]
        for end in reversed(ends):
            yield found.start(), found[1][:end], found.start(1) + end
    if found_last := CLOSING_CALL.search(text):
        yield found_last.start(), found_last[1], found_last.end(1)


def without_call(text: str, addressee: str) -> str:
    """A text that is known to be for `addressee`, less the call, whatever name that uses."""
    if text.startswith(f"{addressee}:"):
        return text.removeprefix(f"{addressee}:").strip()
    name = addressee.casefold()
    if call := find_call(text, {name}, name):
        return call.rest
    opening = OPENING_CALL.match(text)
    return text[opening.end() :] if opening and ":" in opening[0] else text
