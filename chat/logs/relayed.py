"""Gives a bridge's lines to the people who wrote them, and spots a bridge that nobody named."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from cachetools import FIFOCache

from ..message import Message
from ..relays import relayed
from ..text import without_formatting
from .entries import Found
from .matrix_events import user_name

REMEMBERED_LINES = 10_000
BRACKETS_OR_COLOUR = tuple("<[(\x02\x03")  # "name: text" is more often a call
FEWEST_LINES = 3
FEWEST_NAMES = 2


@dataclass(frozen=True)
class Relays:
    """The bridges' nicks or Matrix ids, and their form if it is not a usual one."""

    names: Collection[str] = ()
    pattern: re.Pattern[str] | None = None

    def unwrap(self, entries: Iterable[Found]) -> Iterator[Found]:
        # A log knows a Matrix user by their user name, unless two share it.
        bridges = {form.casefold() for name in self.names for form in (name, user_name(name))}
        authors = FIFOCache[int | None, str](REMEMBERED_LINES)
        for entry in entries:
            if isinstance(entry, Message):
                if entry.addressee and entry.addressee.casefold() in bridges:
                    entry = replace(entry, addressee=authors.get(entry.reply_to))
                is_bridge = entry.speaker.casefold() in bridges
                if is_bridge and (real := relayed(without_formatting(entry.text), self.pattern)):
                    entry = replace(entry, speaker=real.name, text=real.text)
                    authors[entry.line] = real.name
            yield entry


class Speakers:
    """Counts each speaker's lines, and those that seem to be passed on."""

    def __init__(self) -> None:
        self._lines: Counter[str] = Counter()
        self._passed_on: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def note(self, message: Message) -> None:
        self._lines[message.speaker] += 1
        text = message.text
        if text.startswith(BRACKETS_OR_COLOUR) and (real := relayed(without_formatting(text))):
            self._passed_on[message.speaker][real.name] += 1

    def likely_relays(self) -> list[str]:
        return [
            speaker
            for speaker, names in self._passed_on.items()
            if len(names) >= FEWEST_NAMES
            and names.total() >= max(FEWEST_LINES, self._lines[speaker] / 2)
        ]
