"""Replaces each person's names with one pseudonym, inside messages too."""

import re
from collections import defaultdict
from dataclasses import replace

from rarm.model.message import Movement
from rarm.model.text import ZERO_WIDTH_SPACE, without_formatting

from ..values import ME
from .transcript import Item, Said, Section, Transcript

WORD = re.compile(r"[^\W_]+")
USER_ID = re.compile(r"@[^\s:@]+:[\w-]+(?:\.[\w-]+)*(?::\d+)?")


def pseudonymised(transcript: Transcript) -> Transcript:
    names = Pseudonyms(transcript.names)
    sections = (Section(s.title, map(names.disguise, s.items)) for s in transcript.sections)
    return replace(transcript, sections=sections, names={})


class Pseudonyms:
    """Numbers people in the order in which they appear. The bot keeps its name."""

    def __init__(self, names: dict[str, str]) -> None:
        self._owners: dict[str, str] = {}
        self._by_first_word: dict[str, list[str]] = defaultdict(list)
        self._numbers: dict[str, int] = {}
        for name, person in names.items():
            self._learn(name, person)
        for name, person in names.items():
            # People are also called by a user name, by a first name, or by a nick without its tail.
            user_name = name[1:].partition(":")[0] if name.startswith("@") else ""
            for short in user_name, *WORD.findall(name)[:1], name.rstrip("0123456789_"):
                if len(short) > 2 and short.lower() not in self._owners:
                    self._learn(short, person)

    def disguise(self, item: Item) -> Item:
        if isinstance(item, Movement):
            return self._moved(item)
        row = dict(item.row)
        self._learn(row["speaker"], item.person)
        row["speaker"] = self._name(item.person, row["speaker"])
        if item.to and row["addressee"]:
            self._learn(row["addressee"], item.to)
            row["addressee"] = self._name(item.to, row["addressee"])
        for key in row.keys() & {"text", "answer", "live_addressee"}:
            row[key] = row[key] and self._text(row[key])
        return Said(row, item.person, item.to, item.from_bot, item.aside, item.faq_missed)

    def _moved(self, real: Movement) -> Movement:
        if real.kind == "rename" and real.other and real.person:
            self._learn(real.other, real.person)
        return replace(
            real,
            name=self._name(real.person, real.name) if real.person else "someone",
            other=real.other_person and real.other and self._name(real.other_person, real.other),
            reason=real.reason and self._text(real.reason),
        )

    def _name(self, person: str, real: str) -> str:
        if person == ME:
            return real
        return f"person{self._numbers.setdefault(person, len(self._numbers) + 1)}"

    def _learn(self, name: str, person: str) -> None:
        name = name.lower()
        if name not in self._owners and (first := WORD.search(name)):
            self._by_first_word[first[0]].append(name)
            self._by_first_word[first[0]].sort(key=len, reverse=True)
        self._owners[name] = person

    def _text(self, text: str) -> str:
        text = without_formatting(text).replace(ZERO_WIDTH_SPACE, "")
        text = USER_ID.sub(
            lambda id: self._name(self._owners.get(id[0].lower(), id[0]), id[0]), text
        )
        pieces, done = [], 0
        for word in WORD.finditer(text):
            first = word[0].lower()
            for name in self._by_first_word.get(first, ()):
                start = word.start() - name.index(first)
                end = start + len(name)
                whole = not (name[-1].isalnum() and text[end : end + 1].isalnum())
                if start >= done and whole and text[start:end].lower() == name:
                    pieces += [text[done:start], self._name(self._owners[name], text[start:end])]
                    done = end
                    break
        return "".join(pieces) + text[done:]
