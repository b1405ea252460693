"""Replaces each person's names with one pseudonym, inside messages too, and hides addresses."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from string import punctuation
from typing import NamedTuple
from urllib.parse import quote, unquote

from rarm.chat.message import MembershipEvent
from rarm.chat.names import TOKEN, as_seen, full_form, lowered, short_forms

from ..values import ME
from .addresses import USER_ID, addresses
from .transcript import FindNames, Item, Transcript

SOMEONE = "someone"
ADDRESS = "[address]"
LINK = re.compile(r"[!-~]+")


class Found(NamedTuple):
    start: int
    end: int
    person: str | None = None
    substitute: str = SOMEONE  # where it is nobody who has a pseudonym


def pseudonymised(transcript: Transcript) -> Transcript:
    names = Pseudonyms(transcript.names, transcript.find_absent)
    sections = (replace(s, items=map(names.disguise, s.items)) for s in transcript.sections)
    return replace(transcript, sections=sections, names={}, find_absent=None)


class Pseudonyms:
    """Numbers people in the order in which they appear. The bot keeps its name."""

    def __init__(self, names: dict[str, str], find_absent: FindNames | None = None) -> None:
        self._find_absent = find_absent
        self._owners: dict[str, str] = {}
        self._by_first_token: dict[str, list[str]] = defaultdict(list)
        self._numbers: dict[str, int] = {}
        for name, person in names.items():
            self._learn(full_form(name), person)
        for name, person in names.items():
            for short in short_forms(name):
                if short not in self._owners:
                    self._learn(short, person)

    def disguise(self, item: Item) -> Item:
        if isinstance(item, MembershipEvent):
            return self._event(item)
        row = dict(item.row)
        for key, person in ("speaker", item.person), ("addressee", item.to):
            row[key] = row[key] and self.name(row[key], person)
        if row.get("addressees"):
            row["addressees"] = list(map(self.name, row["addressees"], item.told))
        if row.get("live_addressee"):
            row["live_addressee"] = self.name(row["live_addressee"])
        for key in row.keys() & {"text", "answer"}:
            row[key] = row[key] and self.text(row[key])
        return replace(item, row=row)

    def name(self, name: str, person: str | None = None) -> str:
        """The pseudonym for a field that holds a name, which is that person's from now on."""
        form = full_form(name)
        if person:
            self._learn(form, person)
        return self._pseudonym(self._owners[form], name) if form in self._owners else SOMEONE

    def text(self, text: str, every_host: bool = False) -> str:
        text = as_seen(text)
        found = list(self._find(lowered(text), every_host))
        if "%" in text:
            found += self._encoded(text, every_host)
        pieces = []
        done = 0
        for start, end, person, substitute in sorted(found, key=lambda f: (f.start, -f.end)):
            if start >= done:
                shown = self._pseudonym(person, text[start:end]) if person else substitute
                pieces += [text[done:start], shown]
            done = max(done, end)
        return "".join(pieces) + text[done:]

    def _event(self, real: MembershipEvent) -> MembershipEvent:
        return replace(
            real,
            name=self.name(real.name, real.person) if real.person else SOMEONE,
            other=real.other_person and real.other and self.name(real.other, real.other_person),
            reason=real.reason and self.text(real.reason, every_host=True),
        )

    def _pseudonym(self, person: str, real: str) -> str:
        if person == ME:
            return real
        return f"person{self._numbers.setdefault(person, len(self._numbers) + 1)}"

    def _learn(self, form: str, person: str) -> None:
        if form not in self._owners and (first := TOKEN.search(form)):
            self._by_first_token[first[0]].append(form)
        self._owners[form] = person

    def _find(self, text: str, every_host: bool) -> Iterator[Found]:
        """The text is `lowered`. If two spans are the same, the one found first is used."""
        if not self._by_first_token.keys().isdisjoint(TOKEN.findall(text)):
            yield from self._known(text)
        for match in USER_ID.finditer(text):
            id = f"@{match['id']}"
            yield Found(*match.span(), self._owners.get(id, id))
        yield from (Found(*span, substitute=ADDRESS) for span in addresses(text, every_host))
        if self._find_absent:
            yield from (Found(*span) for span in self._find_absent(text))

    def _known(self, text: str) -> Iterator[Found]:
        tokens = list(TOKEN.finditer(text))
        ends = {token.end() for token in tokens}
        for token in tokens:
            for form in self._by_first_token.get(token[0], ()):
                start = token.start() - form.index(token[0])
                end = start + len(form)
                whole = end in ends or not form[-1].isalnum()
                if start >= 0 and whole and text.startswith(form, start):
                    yield Found(start, end, self._owners[form])

    def _encoded(self, text: str, every_host: bool) -> Iterator[Found]:
        """A link inside a link is encoded twice. One that hides nobody stays as it is."""
        for link in LINK.finditer(text):
            decoded = as_seen(unquote(unquote(link[0])))
            if decoded != link[0] and "%" in link[0]:
                decoded = decoded.replace("%", "\ufffd")
                if (hidden := self.text(decoded, every_host)) != decoded:
                    yield Found(*link.span(), substitute=quote(hidden, safe=punctuation))
