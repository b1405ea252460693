"""Turns each message into a line: the facts about it that the models read."""

import math
import re
from collections import deque
from collections.abc import Container, Iterable
from dataclasses import dataclass
from zlib import crc32

from cachetools import FIFOCache

from rarm.chat.calls import Call, all_called, find_call, without_call
from rarm.chat.mentions import URL, Mention, find_mentions, misspelt
from rarm.chat.message import Addressee, Message
from rarm.chat.text import without_formatting

from .strangers import may_be_a_slip, reads_as_a_word, stranger_called

REACH = 80  # how many earlier messages a verdict looks at
KNOWN_SPEAKERS = 2000
RECENT_TEXTS = 8  # a word that these use for a thing is no name
SLIPS = Mention.ALIKE, Mention.MISSPELT_CALL
MAX_CHARACTERS = 1000
ENDING_CHARACTERS = 150  # of a longer text, for the reader
MAX_WORDS = 40
RELAYS = "bot", "bridge", "relay"  # such a speaker opens a line with its author's name, not a call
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
    speaker: str  # a person's id, as are the keys of `mentions` and the `bot`
    seconds: float  # in whole minutes, like the training logs, so all formats are judged alike
    mentions: dict[str, Mention]
    normalised: str  # what the encoder reads
    words: tuple[int, ...]
    surface: tuple[float, ...]
    text: str = ""  # as written, but for a call
    bot: str | None = None
    names: tuple[tuple[str, str], ...] = ()  # the case-folded name and id of everyone mentioned
    meant: frozenset[str] | None = None  # if it calls an unknown name, whom that may be a slip for
    member: str | None = None  # the name of whom it calls, if they are only known to be there
    also_called: tuple[Addressee, ...] = ()  # besides `called`; the models read only the first

    @property
    def to_stranger(self) -> bool:
        return self.meant is not None

    @property
    def called(self) -> str | None:
        for who, how in self.mentions.items():
            if how is Mention.CALL:
                return who
        return None


@dataclass(frozen=True)
class _Union:
    """The names in either of two collections. It is far quicker to search than a ChainMap."""

    first: Container[str]
    second: Container[str]

    def __contains__(self, name: object) -> bool:
        return name in self.first or name in self.second


class LineParser:
    """Reads one channel's messages in order, and learns who goes by which name.

    Of a finished log, `everyone` has all the names, even those that first appear later.
    """

    def __init__(self, everyone: Iterable[str] = ()) -> None:
        self._people = FIFOCache[str, str](KNOWN_SPEAKERS)  # ids, by case-folded name
        self._recent: deque[str] = deque(maxlen=REACH)  # the latest speakers' names
        self._members = FIFOCache[str, str](KNOWN_SPEAKERS)  # as written, by case-folded name
        self._everyone = {name.casefold(): name for name in everyone}
        self._present = _Union(self._people, self._members)
        self._known = _Union(self._present, self._everyone)
        self._texts: deque[str] = deque(maxlen=RECENT_TEXTS)

    def parse(self, message: Message) -> Line:
        own_name = message.speaker.casefold()
        bot_name = message.bot.casefold() if message.bot else None
        speaker = self._learn(own_name, message.person)
        bot = self._learn(bot_name, message.bot_person) if bot_name else None
        for name in message.members:
            self._members[name.casefold()] = name
        for other in message.also_called:
            self._learn(other.name.casefold(), other.person)
        written = without_formatting(message.text)
        call, text = self._call(message, written, speaker, bot_name)
        ending = text[MAX_CHARACTERS:][-ENDING_CHARACTERS:]
        text = text[:MAX_CHARACTERS]

        others = dict.fromkeys(reversed(self._recent))
        if bot_name:
            others[bot_name] = None
        others.pop(own_name, None)
        found, nameless = find_mentions(text, others)
        people = {name: self._people[name] for name in found}
        mentions = {people[name]: how for name, how in found.items() if people[name] != speaker}
        member = None
        also_called: tuple[Addressee, ...] = ()
        if call:
            name, called = call
            member = None if name in self._people else self._as_written(name)
            also_called = self._also_called(message, written, but={speaker, called})
            people[name] = called
            mentions[called] = Mention.CALL

        opens_to_bot = mentions.get(bot or "", 0) >= Mention.MISSPELT_CALL
        is_relay = own_name.endswith(RELAYS)
        stranger = None if call or opens_to_bot or is_relay else self._stranger(text, bot_name)
        meant = None
        if stranger:
            alike = {self._people[name] for name in others if may_be_a_slip(stranger, name)}
            alike |= {who for who, how in mentions.items() if how in SLIPS}
            meant = frozenset(alike - {bot})

        self._recent.append(own_name)
        self._texts.append(text)
        normalised, words, surface = describe(nameless)
        return Line(
            speaker=speaker,
            seconds=message.time.timestamp() // 60 * 60,
            mentions=mentions,
            normalised=normalised,
            words=words,
            surface=surface,
            text=text + ending,
            bot=bot,
            names=tuple(people.items()),
            meant=meant,
            member=member,
            also_called=also_called,
        )

    def _stranger(self, text: str, bot_name: str | None) -> str | None:
        """The unknown name that a text is addressed to."""
        name = stranger_called(text, self._texts)
        if not name or name in self._people:
            return None
        return None if bot_name and misspelt(name, [bot_name]) else name

    def _call(
        self, message: Message, text: str, speaker: str, bot_name: str | None
    ) -> tuple[tuple[str, str] | None, str]:
        """The name and id of whoever is called, and the text without the call."""
        call = None
        typed = self._typed_call(text, bot_name)
        if typed and (person := self._people.get(typed.name, typed.name)) != speaker:
            call = typed.name, person
            text = typed.rest
        name = (message.addressee or "").casefold()
        if message.addressee and (message.addressee_person or name) != speaker:
            if not call:
                text = without_call(text, message.addressee)
            call = name, self._learn(name, message.addressee_person)
        return call, text

    def _typed_call(self, text: str, bot_name: str | None) -> Call | None:
        """In years of logs someone goes by `ok`, which does not make each `ok, ...` a call."""
        call = find_call(text, self._known, bot_name)
        if call and self._is_only_a_word(call.name, text):
            return find_call(text, self._present, bot_name)
        return call

    def _is_only_a_word(self, name: str, text: str) -> bool:
        return name not in self._present and reads_as_a_word(name, text)

    def _as_written(self, name: str) -> str:
        return self._members.get(name) or self._everyone.get(name, name)

    def _also_called(self, message: Message, text: str, but: set[str]) -> tuple[Addressee, ...]:
        called = {other.person: other for other in message.also_called}
        for name in all_called(text, self._known):
            if not self._is_only_a_word(name, text):
                person = self._people.get(name, name)
                called.setdefault(person, Addressee(self._as_written(name), person))
        return tuple(other for person, other in called.items() if person not in but)

    def _learn(self, name: str, person: str | None) -> str:
        self._people[name] = person or name
        return person or name


def describe(text: str) -> tuple[str, tuple[int, ...], tuple[float, ...]]:
    """A normalised text, its word ids and surface cues.

    Capitals and sentence punctuation are taken out, so that tidy writing cannot look like noise.
    """
    plain = URL.sub("link", text).encode(errors="ignore").decode().lower()
    normalised = " ".join(SENTENCE_PUNCTUATION.sub("", plain).split())
    words = [1 + crc32(word.encode()) % (VOCABULARY - 1) for word in WORD.findall(normalised)]
    shapes = [1.0 if pattern.search(text) else 0.0 for pattern in SURFACE]
    surface = (*shapes, math.log1p(len(words)) / 3, math.log1p(len(text)) / 5)
    return normalised, tuple(words[:MAX_WORDS]), surface
