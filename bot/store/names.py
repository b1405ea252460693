"""Hashes of the names of people who are not in the store, so that an export can hide them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

from sqlalchemy import Engine, select
from sqlalchemy.orm import Session

from rarm.chat.names import LETTER, TOKEN, UNSPACED_WORD, full_form, short_forms

from ..networks.irc.text import CASE_MAPPINGS
from .choices import hashed
from .tables import ChoiceRow

LONGEST_NAME = 100
CACHED_WORDS = 100_000
SERVERS_TRIED = 20
NICK = re.compile(rf"(?:{LETTER}++|[_\[\]\\`^{{}}|-]|\.(?={LETTER}))++|{UNSPACED_WORD.pattern}")

Span = tuple[int, int]


def remember_names(session: Session, network: str, names: Iterable[str]) -> None:
    keys: set[str] = set()
    for name in names:
        for form in full_form(name), *short_forms(name):
            keys.update(hashed(network, entry) for entry in _entries(form))
    known = set(session.scalars(select(ChoiceRow.key).where(ChoiceRow.key.in_(keys))))
    session.add_all(ChoiceRow(key=key) for key in keys - known)


def _entries(form: str) -> Iterator[str]:
    """What is hashed for one form of a name. Its first token tells an export to look closer."""
    if NICK.fullmatch(form):  # whole, with the punctuation around it
        yield f"name {form}"
    if tokens := list(TOKEN.finditer(form)):
        start = tokens[0].start()
        end = max((t.end() for t in tokens if t.end() <= start + LONGEST_NAME), default=start)
        yield f"name {form[start:end]}"
        yield f"name from {tokens[0][0]} on"


class HashedNames:
    """Finds remembered names in text, and the ids under which choices were made."""

    def __init__(self, engine: Engine, networks: Iterable[str], people: Iterable[str]) -> None:
        with engine.connect() as connection:
            self._keys = set(connection.scalars(select(ChoiceRow.key)))
        self._networks = list(networks)
        self._id_forms = [("", ""), ("account ", ""), ("name ", ""), *_id_forms(people)]
        self._starts_a_name = lru_cache(CACHED_WORDS)(lambda t: self._has(f"name from {t} on"))
        self._ids_in = lru_cache(CACHED_WORDS)(self._find_ids)

    def find(self, text: str) -> Iterator[Span]:
        """The text is `lowered`. Spans may overlap."""
        if not self._keys:
            return
        if any(map(self._starts_a_name, TOKEN.findall(text))):
            for first in TOKEN.finditer(text):
                if self._starts_a_name(first[0]):
                    yield from self._names_from(text, first.start())
        if any(map(self._ids_in, NICK.findall(text))):
            for nick in NICK.finditer(text):
                for start, end in self._ids_in(nick[0]):
                    yield nick.start() + start, nick.start() + end

    def _names_from(self, text: str, start: int) -> Iterator[Span]:
        for last in TOKEN.finditer(text, start, start + LONGEST_NAME + 1):
            if self._has(f"name {text[start : last.end()]}"):
                yield start, last.end()

    def _find_ids(self, word: str) -> list[Span]:
        """Punctuation may belong to a nick, or stand around it."""
        tokens = [token.span() for token in TOKEN.finditer(word)]
        spans = {(0, len(word)), *tokens, *(m.span() for m in re.finditer(r"[^.]+", word))}
        if tokens:
            starts = {0, min(1, tokens[0][0]), tokens[0][0]}
            ends = {len(word), max(len(word) - 1, tokens[-1][1]), tokens[-1][1]}
            spans |= {(start, end) for start in starts for end in ends}
        return [(start, end) for start, end in spans if self._is_id(word[start:end])]

    def _is_id(self, word: str) -> bool:
        folds = {word.casefold(), *map(word.translate, CASE_MAPPINGS.values())}
        return any(self._has(f"{a}{folded}{b}") for a, b in self._id_forms for folded in folds)

    def _has(self, name: str) -> bool:
        return any(hashed(network, name) in self._keys for network in self._networks)


def _id_forms(people: Iterable[str]) -> list[tuple[str, str]]:
    """What stands before and after a user name, on the commonest homeservers and relays."""
    forms: Counter[tuple[str, str]] = Counter()
    for id in people:
        if id.startswith("@"):  # @name:server
            forms["@", ":" + id.partition(":")[2]] += 1
        elif "@" in id:  # name@relay
            forms["", "@" + id.rpartition("@")[2]] += 1
    return [form for form, _ in forms.most_common(SERVERS_TRIED)]
