"""Finds the names that stand in a message short of a call."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from enum import IntEnum

from .calls import NICK, OPENING_CALL

URL = re.compile(r"\b(?:[a-z][a-z0-9+.-]{1,9}://|www\.)\S+", re.IGNORECASE)
# A name that is part of a path, a host name or an e-mail address is not a mention.
DOMAIN = r"\.(?:[\w-]{1,63}+\.){0,3}(?:com|org|net|io|dev)\b"
WORD = re.compile(rf"(?<![\w/\[\]\\`^{{}}|-])(?<!\w[.@])(?>{NICK})(?![/@]\w|{DOMAIN})")


class Mention(IntEnum):
    """How a message names someone, weakest first."""

    ALIKE = 1  # a word near the start or end is part of the name
    PASSING = 2  # ask bob about it
    LAST_WORD = 3  # thanks bob
    MISSPELT_CALL = 4  # bbo: try this
    FIRST_WORD = 5  # bob try this
    CALL = 6  # bob: try this


def words_in(text: str) -> list[re.Match[str]]:
    """The words that could be names, which those inside a link cannot."""
    return list(WORD.finditer(URL.sub(lambda url: "/" * len(url[0]), text)))


def holds_name(text: str, name: str) -> bool:
    return any(word[0].casefold() == name.casefold() for word in words_in(text))


def without_name(text: str, name: str) -> str:
    """What a line asks of someone whom it calls with no punctuation."""
    for word in reversed(words_in(text)):
        if word[0].casefold() == name.casefold():
            text = text[: word.start()].rstrip() + text[word.end() :]
    return text.strip(" ,")


def find_mentions(text: str, names: Collection[str]) -> tuple[dict[str, Mention], str]:
    """The case-folded `names` that stand in a text short of a call, and the text without them."""
    mentions: dict[str, Mention] = {}
    opening = OPENING_CALL.match(text)
    if opening and opening.end() < len(text) and (name := misspelt(opening[1].casefold(), names)):
        mentions[name] = Mention.MISSPELT_CALL
        text = text[opening.end() :]
    words = words_in(text)
    for place, found in reversed(list(enumerate(words))):
        word = found[0].casefold()
        last = place == len(words) - 1
        if word in names:
            kind = Mention.LAST_WORD if last else Mention.PASSING
            if place == 0:
                kind = Mention.FIRST_WORD
            mentions[word] = max(kind, mentions.get(word, kind))
            text = text[: found.start()] + text[found.end() :]
        elif (place < 2 or last) and (name := _shortened(word, names)):
            mentions.setdefault(name, Mention.ALIKE)
    return mentions, text.strip()


def misspelt(word: str, names: Collection[str]) -> str | None:
    """The name that a word is a slip for, or short for."""
    if " " in word or word in names:
        return None
    return _shortened(word, names) or next(iter(get_close_matches(word, names, 1, 0.75)), None)


def _shortened(word: str, names: Collection[str]) -> str | None:
    """The name that a word is short for: `lukus` for `lukus001`, or `bob` for `[bob]_`."""
    for name in names:
        if word in name:
            bare = name.strip("0123456789[]\\`^{}|_-")
            if (len(word) > 2 and word == bare) or (len(word) > 3 and bare.startswith(word)):
                return name
    return None
