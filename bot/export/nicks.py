"""Works out who held each nick when, from joins, departures and renames."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter

from rarm.chat.message import MembershipEvent

from ..networks.irc.text import fold

HANDED_OUT = re.compile(r"(?:web)?guest[-_]?\d*")  # by a server or a web client, to anyone
ORNAMENT = re.compile(r"^[_|{}^`-]+|(?<=\w)[_|{^`-].*|\d+$")  # as in ann_, ann|away and ann2


def folded(nick: str) -> str:
    return fold(nick.casefold(), "rfc1459")


class Nicks:
    """A nick stays with its holder until there is a sign that someone else has it.

    Each event comes with its moment: a time or a position, in rising order.
    """

    def __init__(self, membership_events: Iterable[tuple[float, MembershipEvent]]) -> None:
        self._holders: dict[str, list[tuple[float, str]]] = defaultdict(list)  # from each moment
        self._first: dict[str, str] = {}  # who first took or gave up each nick in a rename
        self._given_up: dict[str, str] = {}  # each nick's last holder, while here under another
        self._seen: set[str] = set()
        self._left: set[str] = set()
        self._renamers: dict[tuple[str, str], str] = {}  # who first went from one nick to another
        self._same: dict[str, str] = {}  # a union-find forest of those who proved to be one
        for moment, membership in membership_events:
            nick = folded(membership.name)
            self._seen.add(nick)
            if membership.kind == "join":
                self._join(nick, moment)
            elif membership.kind in ("leave", "kick"):
                self._leave(nick, moment)
            elif membership.kind == "rename" and membership.other:
                self._rename(nick, folded(membership.other), moment)

    def __contains__(self, name: str) -> bool:
        return folded(name) in self._seen or folded(name) in self._holders

    def holder(self, name: str, moment: float) -> str:
        nick = folded(name)
        holders = self._holders.get(nick, [])
        before = bisect_right(holders, moment, key=itemgetter(0))
        return self._root(holders[before - 1][1] if before else nick)

    def first_holder(self, name: str) -> str:
        nick = folded(name)
        return self._root(self._first.get(nick, nick))

    def holders(self, name: str) -> set[str]:
        nick = folded(name)
        later = [person for _, person in self._holders.get(nick, [])]
        return {self._root(person) for person in (nick, *later)}

    def _join(self, nick: str, moment: float) -> None:
        if self._given_up.pop(nick, None) or (nick in self._left and HANDED_OUT.fullmatch(nick)):
            self._hand_over(nick, moment)
        self._left.discard(nick)

    def _leave(self, nick: str, moment: float) -> None:
        """They may come back under any nick that they gave up, if nobody has taken it since."""
        person = self.holder(nick, moment)
        self._left.add(nick)
        for former in [n for n, owner in self._given_up.items() if self._root(owner) == person]:
            del self._given_up[former]
            self._hand_over(former, moment, person)

    def _rename(self, old: str, new: str, moment: float) -> None:
        if old == new:
            return
        person = self.holder(old, moment)
        alike = ORNAMENT.sub("", old) == ORNAMENT.sub("", new)
        if HANDED_OUT.fullmatch(old):
            takes_back = not HANDED_OUT.fullmatch(new) and new not in self._given_up
            self._hand_over(old, moment)
        else:
            takes_back = alike
            self._unite(self._renamers.setdefault((old, new), person), person)
            self._given_up[old] = person
            if not alike:
                self._hand_over(old, moment)
        if takes_back:
            self._unite(self.holder(new, moment), person)
        self._given_up.pop(new, None)
        self._left.discard(new)
        self._first.setdefault(old, person)
        self._first.setdefault(new, person)
        self._hand_over(new, moment, person)

    def _hand_over(self, nick: str, moment: float, person: str | None = None) -> None:
        """By default, to a stranger."""
        holders = self._holders[nick]
        holders.append((moment, person or f"{nick} {len(holders) + 2}"))

    def _unite(self, first: str, second: str) -> None:
        if self._root(first) != self._root(second):
            self._same[self._root(second)] = self._root(first)

    def _root(self, person: str) -> str:
        while person in self._same:
            person = self._same[person]
        return person
