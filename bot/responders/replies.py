"""Reads a line as a reply to what the bot has just said. The phrases are English."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from unicodedata import normalize

from .knowledge.words import holds, terms, words

LONGEST = 200  # characters
LEAD_IN = (
    r"(?:(?:yes|yeah|yep|ok|okay|oh|ah|u+m+|h+m+|well|no|nope|sorry|actually|and|but|please|try"
    r"|probably|maybe|thanks|i (?:mean|meant|want|need|think|guess|ll take)|(?:give|show) me"
    r"|it s|(?:what|how) about|let s (?:try|go with)) )*"
)
TAIL = r"(?: (?:please|pls|plz|thanks|thank you|thx|ty|then|though|sorry|really|i think|i guess))*"
THAT = r"(?:(?:that|this|it)(?: one| answer)?(?: s| is| was|s)? )"
IS_NOT = r"(?:not|isn t|isnt|wasn t)"
DID_NOT = r"(?:(?:did|does)(?: not|n t|nt))"
THOSE = r"(?: of (?:those|these|them|the above))"


def _phrase(pattern: str) -> re.Pattern[str]:
    """It is matched against a line's words, in lower case and without punctuation."""
    return re.compile(rf"{LEAD_IN}(?:{pattern}){TAIL}")


NUMBER = _phrase(
    r"(?:(?:number|nr|option|choice) )?(?P<cardinal>\d|(?<!no )one|two|three)"
    r"|(?:the )?(?P<ordinal>first|1st|second|2nd|third|3rd|last|latter|former)"
    r"(?: one| option| choice)?"
)
PLACES = {
    **dict.fromkeys(["one", "first", "1st", "former"], 1),
    **dict.fromkeys(["two", "second", "2nd"], 2),
    **dict.fromkeys(["three", "third", "3rd"], 3),
}
NO_NUMBER = re.compile(r"[-+<:;=$!^]\d|\d%")  # like +1 and <3
AROUND_A_TITLE = re.compile(
    rf"^{LEAD_IN}(?:the one (?:about|on|with) )?|(?: one)?{TAIL}$",
)
VAGUE = {*terms("what why when where which who on no not from get use one")}
CORRECTION = re.compile(
    r"(?:(?:no|nope|sorry|not that)\W{1,3}){0,2}i mean[t]?\b\W{0,3}(?=\w)", re.IGNORECASE
)


class Reply(Enum):
    no = auto()
    none = auto()
    yes = auto()
    wrong = auto()
    more = auto()


PHRASES = {
    Reply.no: _phrase(r"no|nope|nah|not really"),
    Reply.none: _phrase(
        rf"(?:none|neither)(?: one)?{THOSE}?(?: (?:fits?|helps?))?"
        r"|not (?:that|those|these)(?: one)?|something else"
    ),
    Reply.yes: _phrase(
        r"y|yes|yeah?|yep|yup|sure|exactly|correct|please|that one|i do|that(?: s| is|s) "
        r"(?:it|right|the one)"
    ),
    Reply.wrong: _phrase(
        rf"(?:{THAT}|you re |you are )?(?:just )?(?:wrong|incorrect)(?: answer)?"
        rf"|{THAT}?(?:the )?(?:other|wrong) one"
        rf"|{THAT}?{IS_NOT} (?:it|right|correct|helpful|my question"
        r"|what i (?:asked|meant|mean|want|wanted|need)(?: for)?)"
        rf"|{THAT}?{DID_NOT} (?:work|help|answer (?:it|my question))(?: me| for me| either)?"
    ),
    Reply.more: _phrase(
        r"(?:tell me |any |is there )?(?<!no )more|go on|continue|keep going|then what"
    ),
}


def read(text: str) -> Reply | None:
    said = _said(text)
    return next((reply for reply, phrase in PHRASES.items() if phrase.fullmatch(said)), None)


def number(text: str, count: int) -> int | None:
    """Which of `count` choices it names, from 1. There may be no such choice."""
    found = NUMBER.fullmatch(_said(text))
    if not found or NO_NUMBER.search(text):
        return None
    word = found["cardinal"] or found["ordinal"]
    return int(word) if word.isdecimal() else PLACES.get(word, count)


def titled(text: str, titles: Sequence[str]) -> int | None:
    """The number of the one title that holds all its words."""
    named = AROUND_A_TITLE.sub("", _said(text))
    if not set(terms(named)) - VAGUE:
        return None
    numbered = list(enumerate(map(_said, titles), 1))
    same = [place for place, title in numbered if terms(title) == terms(named)]
    fitting = same or [
        place for place, title in numbered if holds(terms(f"{place} {title}"), named)
    ]
    return fitting[0] if len(fitting) == 1 else None


def corrected(text: str) -> str | None:
    """What follows "no, I mean"."""
    found = CORRECTION.match(text)
    return text[found.end() :] if found else None


def is_reply(text: str) -> bool:
    """Whether it is a bare reply such as "yes" or "2", which names no subject."""
    return bool(read(text) or NUMBER.fullmatch(_said(text)))


def _said(text: str) -> str:
    return " ".join(words(normalize("NFKC", text))) if len(text) <= LONGEST else ""
