"""Turns each message into a line: the facts about it that the models read."""

import math
import re
from collections import deque
from dataclasses import dataclass
from zlib import crc32

from ..message import Message
from ..recent import Recent
from ..text import without_formatting
from .calls import find_call, without_call
from .mentions import URL, Mention, find_mentions

REACH = 80  # how many earlier messages a verdict looks at
KNOWN_SPEAKERS = 2000
MAX_CHARACTERS = 1000
MAX_WORDS = 40
VOCABULARY = 1 << 14  # words are hashed into this many ids, and 0 is padding
WORD = re.compile(r"\w+|[^\w\s]+")
SENTENCE_PUNCTUATION = re.compile(r"['\u2019]|(?<=[\w)\"])\s?[,.!?]+(?=\s|$)|(?<=\w)[:;](?=\s|$)")
SURFACE = tuple(
    re.compile(pattern)
    for pattern in (
        r"\?",
        r"\?\W*$",
        r"!\s*$",
        r"(\.\.|,|:|-)\s*$",
        r"^\s*(\.\.|\(|\*|s/|\^)|\*\s*$",  # goes on from, or corrects, an earlier line
        r"^\s*[!@#.]\w",  # a command for some bot
        r"^\s*[^\s:]{2,20}:\s",  # calls a stranger
        r"[:;=]-?[()DPpS/]|\b[xX]D\b",
        r"://|www\.",
        r"[/`$_=]|\s--?\w",
        r"\d",
        r"^\W*$",
    )
)
SURFACE_CUES = len(SURFACE) + 2


@dataclass(frozen=True, slots=True)
class Line:
    speaker: str  # case-folded, like every name here
    seconds: float  # in whole minutes, like the training logs, so all formats are judged alike
    mentions: dict[str, Mention]
    gist: str  # what the encoder reads
    words: tuple[int, ...]
    surface: tuple[float, ...]
    text: str = ""  # as written, but for a call
    bot: str | None = None

    @property
    def called(self) -> str | None:
        return next((name for name, how in self.mentions.items() if how is Mention.CALL), None)


class LineParser:
    """Reads one channel's messages in order, and learns the speakers' names as it goes."""

    def __init__(self) -> None:
        self._known: Recent[str, None] = Recent(KNOWN_SPEAKERS)
        self._recent: deque[str] = deque(maxlen=REACH)

    def parse(self, message: Message) -> Line:
        speaker, called = self._learn(message.speaker), None
        text = without_formatting(message.text)
        bot = self._learn(message.bot) if message.bot else None
        if (call := find_call(text, self._known, bot)) and call.name != speaker:
            called, text = call.name, call.rest
        if message.addressee and message.addressee.casefold() != speaker:
            if not called:
                text = without_call(text, message.addressee)
            called = self._learn(message.addressee)
        text, others = text[:MAX_CHARACTERS], dict.fromkeys(reversed(self._recent))
        others |= {bot: None} if bot else {}
        others.pop(speaker, None)
        mentions, nameless = find_mentions(text, others)
        if called:
            mentions[called] = Mention.CALL
        self._recent.append(speaker)
        seconds = message.time.timestamp() // 60 * 60
        return Line(speaker, seconds, mentions, *describe(nameless), text, bot)

    def _learn(self, name: str) -> str:
        folded = name.casefold()
        self._known[folded] = None
        return folded


def describe(text: str) -> tuple[str, tuple[int, ...], tuple[float, ...]]:
    """A text's gist, word ids and surface cues.

    The gist has no capitals or sentence punctuation, so tidy writing cannot look like noise.
    """
    plain = URL.sub("link", text).encode(errors="ignore").decode().lower()
    gist = " ".join(SENTENCE_PUNCTUATION.sub("", plain).split())
    words = [1 + crc32(word.encode()) % (VOCABULARY - 1) for word in WORD.findall(gist)]
    shapes = [1.0 if pattern.search(text) else 0.0 for pattern in SURFACE]
    surface = (*shapes, math.log1p(len(words)) / 3, math.log1p(len(text)) / 5)
    return gist, tuple(words[:MAX_WORDS]), surface
