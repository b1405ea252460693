"""What the words of a question, and of its withdrawal, look like. Most of the rules are English."""

import re

from rarm.chat.names import TOKEN
from rarm.chat.text import QUESTION_MARK

ANYONE = r"(?:any|some) ?(?:one|body)"
ASKING = re.compile(
    rf"\b(?:(?:does|do|can|could|would|is|has|did) {ANYONE}"
    rf"|{ANYONE} (?:here )?(?:know|help|got|tried|familiar|have)"
    r"|how (?:do|can|would|to)|(?:what|where|why|which) (?:is|are|do|does|can|should)|is there"
    r"|can i|(?:need|please) (?:some )?help|help me|trying to"
    r"|(?:have|having|got) (?:an? |some )?(?:problem|trouble|issue)s?)\b",
    re.IGNORECASE,
)
SMALL_TALK = re.compile(
    r"\b(?:how(?: are|'?s| is) (?:you|u|it going|every(?:one|body)|things)|what'?s (?:up|happening)"
    rf"|(?:{ANYONE}|you) (?:in )?(?:t?here|around|awake|alive|home))"
    r"(?: all| guys| doing| today)*\W*+$",
    re.IGNORECASE,
)
WITHDRAWAL = re.compile(
    r"\b(?:never ?mind|nvm|n/m|(?:ignore|disregard) (?:me|that|my (?:last )?question))\b"
    r"|^(?:(?:ok(?:ay)?|oh|ah+|aha|wait|sorry|nm)\W++)*+(?:nm\W*+$|(?:i(?:'ve| have)? )?(?:just )?"
    r"(?:(?:found|fixed|solved|got) it(?: working| now| myself)*+(?: ?[^\w\s?]|$)"
    r"|(?:figured|worked|sorted) it out|(?:it )?works now|(?:problem )?solved\W*+$))",
    re.IGNORECASE,
)
COMMON = frozenset(
    "about anybody anyone could does from have hello help here know please should somebody someone "  # noqa: SIM905
    "that there this what when where which with would".split()
)
SHORTEST_KEYWORD = 4
SAME_QUESTION = 0.2  # a repeat has more than this share of its keywords, and at least two


def asks(text: str) -> bool:
    return bool(QUESTION_MARK.search(text) or ASKING.search(text))


def count_words(text: str) -> int:
    """A script without spaces has a token for each character."""
    return len(text.split()) if text.isascii() else len(TOKEN.findall(text))


def repeats(later: str, question: str) -> bool:
    keywords = _keywords(question)
    shared = keywords & _keywords(later)
    return later == question or len(shared) > max(1, SAME_QUESTION * len(keywords))


def _keywords(text: str) -> set[str]:
    words = TOKEN.findall(text.casefold())
    return {word for word in words if len(word) >= SHORTEST_KEYWORD} - COMMON
