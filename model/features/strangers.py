"""Tells a call to an unknown name, `mia, where is it?`, from `ok, where is it?`.

The evidence is the word itself, what follows it, and how the channel has just used it.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from rarm.chat.calls import ASKING, GREETINGS, LONGEST_NAME, NICK

ASSETS = Path(__file__).with_name("assets")
GIVEN_NAMES = frozenset((ASSETS / "given-names.txt").read_text("utf-8").split())
WORDS = frozenset((ASSETS / "words.txt").read_text("utf-8").split()) - GIVEN_NAMES
NAMES_OR_WORDS = frozenset({"max", "nick", "will"})  # names only in a line to someone
ANY_BOT = frozenset({"bot", "robot", "assistant"})
# People also write other languages in English channels, so WORDS holds these.
FOREIGN = re.compile(
    r"\b(?:ist|und|nicht|aber|ich|das|que|por|pero|como|est|pas|je|mais|het|niet|che|nie)\b",
    re.IGNORECASE,
)
LEAST_ENGLISH = 0.6  # the share of a text's words that are in WORDS

OPENING = re.compile(
    rf"(?:(?:{GREETINGS}|sorry|oh|and|so|also|btw)[,!]? )?(?P<at>@)?(?P<name>{NICK})"
    r"(?P<surname>(?: (?:and|&) @?\w++| (?-i:[A-Z][a-z]++))(?=[:,] ))?"
    r"(?P<mark>\s?[:,\uff1a\uff0c](?![:/\\\d.])|[?!;>]++(?=\s|$)| -++ |\s|\.?$)\s*+",
    re.IGNORECASE,
)
CLOSING = re.compile(rf"(?:,\s|(?<=\s)(?=@))(?P<at>@)?(?P<name>{NICK})\s?[?!.]*+$")
LETTERS = re.compile(r"[^\W\d_]++")
REPEATS = re.compile(r"(.)\1++")
NICK_MARK = re.compile(r"[_|^`\[\]{}]")
LATIN = re.compile(r"[a-z\xe0-\u024f]")
# Laughter, slang like m8, versions, devices, options and the names of exceptions and constants.
NOT_A_NICK = re.compile(
    r"(?i:[aeh]*h[aeh]*|[lo]++|\w\w?8|v?\d.*|-.*|.|(?:[sh]d[a-z]|eth|wlan|tty)\d*)|[A-Z\d]++_[A-Z\d_]++"
    r"|\w+(?:Error|Exception|Warning)|\w++\[\w++\]"
)
# What follows a program's name in its output.
OUTPUT = re.compile(
    r"\S+:\s|[/'`\u2018(\[<]|(?:\S++ ){0,5}(?:error|fatal|warning|cannot|could ?n[o']t|can't|unable"
    r"|fail(?:ed|ure)|invalid|illegal|unknown|unrecogni[sz]ed|unexpected|missing|no such|no space"
    r"|not (?:found|permitted|supported|a)|denied|refused|timed out|fault|exited|aborted)\b",
    re.IGNORECASE,
)
PERSONAL = re.compile(r"\b(?:i|im|me|my|we|you|your|u|ur|please|thanks)\b|\?", re.IGNORECASE)
TO_SOMEONE = re.compile(rf"{ASKING}|(?:thanks?|you)\b", re.IGNORECASE)
# What follows the answer to "which one?", as in `nixos, the latest one`.
DETAIL = re.compile(
    r"v?\d|(?:version|latest|the (?:\S++ ){1,2}(?:one|version|release|build)|on|in|with|via|from"
    r"|but|and|or|because|not|installed|running|i (?:think|guess|believe)\W*+$)\b",
    re.IGNORECASE,
)
# What follows a decorator that is talked about, as in `@cached is not working`.
PREDICATE = re.compile(
    r"(?:(?:is|was|does)(?! (?:it|this|that|there|the|my|your?|any\w*+)\b)|(?:is|does|did|wo)n'?t"
    r"|not|fails|gives|throws|raises|returns|works|breaks|decorator|annotation|rule|quer(?:y|ies)"
    r"|tag|directive|def|class|public|private)\b",
    re.IGNORECASE,
)
YOU = re.compile(r"\b(?:you|your|u)\b", re.IGNORECASE)
BEFORE_A_THING = "the|a|an|my|your|in|on|via|of|use|using|need|add|run|running|install|installed"


def stranger_called(text: str, earlier: Iterable[str] = ()) -> str | None:
    """The case-folded name that a text is plainly addressed to. `earlier` are the latest texts."""
    text = text.strip()
    opening = OPENING.match(text)
    if opening and _opens_with_call(opening) and not _is_a_thing(opening, earlier):
        return opening["name"].casefold()
    closing = CLOSING.search(text)
    if closing and _closes_with_call(closing) and not _is_a_thing(closing, earlier):
        return closing["name"].casefold()
    return None


def reads_as_a_word(name: str, text: str) -> bool:
    """Whether a case-folded name is an ordinary word, which no colon or `@` marks in this text."""
    lowered = text.casefold()
    return name in WORDS and f"{name}:" not in lowered and f"@{name}" not in lowered


def may_be_a_slip(name: str, known: str) -> bool:
    """Tab completion picks the wrong nick among those that start alike."""
    return name not in GIVEN_NAMES and name[:2] == known[:2]


def _opens_with_call(opening: re.Match[str]) -> bool:
    name = opening["name"]
    rest = opening.string[opening.end() :]
    mark = opening["mark"].strip(" .")
    greeted = opening.start("name") > 0
    if opening["at"]:
        if name.casefold() in ANY_BOT or (not mark and PREDICATE.match(rest)):
            return False
        return _may_be_a_name(name) or bool(mark or PERSONAL.search(rest))
    if name.casefold() in NAMES_OR_WORDS:
        return bool(mark and PERSONAL.search(rest)) or (greeted and not rest)
    if name.casefold() in GIVEN_NAMES:
        return bool(mark or TO_SOMEONE.match(rest)) or (greeted and not rest)
    if not _may_be_a_name(name):
        return False
    if not rest:
        return greeted
    if not mark or not _is_english(rest):
        return False
    if mark[0] in "?!":
        return greeted or bool(YOU.search(rest))
    if mark == ":":
        return bool(PERSONAL.search(rest)) or not OUTPUT.match(rest)
    return bool(YOU.search(rest) or NICK_MARK.search(name)) or not DETAIL.match(rest)


def _closes_with_call(closing: re.Match[str]) -> bool:
    name = closing["name"]
    before = closing.string[: closing.start()]
    if name.casefold() in GIVEN_NAMES - NAMES_OR_WORDS:
        return True
    if not _may_be_a_name(name):
        return False
    if closing["at"]:
        return not re.search(rf"\b(?:{BEFORE_A_THING}|about|with)\s$", before, re.IGNORECASE)
    is_a_list = "," in before
    return not is_a_list and bool(TO_SOMEONE.match(before)) and _is_english(before)


def _may_be_a_name(name: str) -> bool:
    word = name.casefold()
    if word in GIVEN_NAMES:
        return True
    if not LATIN.search(word) or len(word) > LONGEST_NAME or NOT_A_NICK.fullmatch(name):
        return False
    spellings = {word, REPEATS.sub(r"\1", word), REPEATS.sub(r"\1\1", word)}  # sooo, goood
    is_a_compound = WORDS.issuperset(word.split("-"))  # apt-get
    return not is_a_compound and WORDS.isdisjoint(spellings)


def _is_english(text: str) -> bool:
    """In another language, any word would pass for a name."""
    words = LETTERS.findall(text.casefold())
    known = sum(word in WORDS for word in words)
    return known >= LEAST_ENGLISH * len(words) and not FOREIGN.search(text)


def _is_a_thing(call: re.Match[str], earlier: Iterable[str]) -> bool:
    """Whether the channel has just used the word as in "are you on nixos?"."""
    if call["name"].casefold() in GIVEN_NAMES:
        return False
    word = re.escape(call["name"])
    use = rf"(?:\b(?:{BEFORE_A_THING}) @?|`@?){word}\b|\b{word} (?:or |-|v?\d)|\bor {word}\?"
    return any(re.search(use, text, re.IGNORECASE) for text in earlier)
