"""Works out which ids and names are one person."""

from collections import defaultdict
from collections.abc import Iterable

from ..values import ME


class People:
    """An account is one person. Ids without one are joined by renames, and to a sole account."""

    def __init__(
        self,
        sightings: Iterable[tuple[str, str, str | None]],  # an id, a name and an account
        renames: Iterable[tuple[str, str]],  # two ids
    ) -> None:
        sightings = list(sightings)
        self.ids = {person for person, _, _ in sightings}
        self._accounts: dict[str, set[str]] = defaultdict(set)
        self._joined: dict[str, str] = {}
        self._latest: dict[str, str] = {}
        for person, _, account in sightings:
            self._accounts[person] |= {account} if account else set()
        for first, second in renames:
            self._join(self._root(first), self._root(second))
        self._names = [
            (name, self.identify(person, account)) for person, name, account in sightings
        ]
        self._names += [(a, self.identify(person, a)) for person, _, a in sightings if a]
        self._names += [(p, self.identify(p)) for p, _, _ in sightings if p.startswith("@")]

    def identify(self, person: str, account: str | None = None) -> str:
        if account:
            return f"${account}"
        accounts = self._accounts[root := self._root(person)]
        return f"${next(iter(accounts))}" if len(accounts) == 1 else root

    def speaker(self, person: str, account: str | None) -> str:
        """Call it for each message in turn: an addressee is whoever last spoke under that id."""
        self._latest[person] = self.identify(person, account)
        return self._latest[person]

    def addressee(self, person: str | None) -> str | None:
        return person and (self._latest.get(person) or self.identify(person))

    def called(self, name: str) -> set[str]:
        """Everyone who has gone by a name, an account or a user id."""
        return {person for known, person in self._names if known.casefold() == name.casefold()}

    def names(self) -> dict[str, str]:
        return dict(self._names)

    def _join(self, first: str, second: str) -> None:
        accounts = self._accounts[first] | self._accounts[second]
        if first != second and ME not in (first, second) and len(accounts) < 2:
            self._joined[second], self._accounts[first] = first, accounts

    def _root(self, person: str) -> str:
        while person in self._joined:
            person = self._joined[person]
        return person
