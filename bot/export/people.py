"""Works out which ids and names in the store are one person."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from rarm.chat.message import MembershipEvent

from ..values import ME
from .nicks import Nicks


def _goes_by_nick(id: str) -> bool:
    """Not so the bot, Matrix users and those behind a relay, whose ids can be relied on."""
    return id != ME and "@" not in id


class People:
    """An account is one person. So is a nick's holder, who is joined to a sole account."""

    def __init__(
        self,
        network: str,
        sightings: Iterable[tuple[str, str, str | None]],  # an id, a name and an account
        membership_events: Iterable[MembershipEvent],
        logins: Iterable[tuple[str, str, str, datetime]],  # the same, with a time
    ) -> None:
        self._network, self._sightings = network, list(sightings)
        self.ids = {id for id, _, _ in self._sightings}
        self._nicks = Nicks(
            (m.time.timestamp(), m)
            for m in membership_events
            if m.person and _goes_by_nick(m.person)
        )
        self._accounts: dict[str, set[str]] = defaultdict(set)
        for id, name, account, time in logins:
            self._accounts[self._holder(id, name, time)].add(account)
        self._latest: dict[str, tuple[datetime, str]] = {}

    def speaker(self, id: str, name: str, time: datetime, account: str | None = None) -> str:
        """Call it for each line in turn: an addressee is whoever was last seen under that id."""
        person = self._identify(self._holder(id, name, time), account)
        self._latest[id] = time, person
        return person

    def addressee(self, id: str | None, name: str | None, time: datetime) -> str | None:
        if not id:
            return None
        if id in self._latest and self._latest[id][0] <= time:
            return self._latest[id][1]
        return self._identify(self._holder(id, name or id, time))

    def called(self, wanted: str) -> set[str]:
        """Everyone who has gone by a name, an account or a user id."""
        found = set()
        for id, name, account in self._sightings:
            if wanted.casefold() == name.casefold():
                holders = self._nicks.holders(self._nick(id, name)) if _goes_by_nick(id) else {id}
                found |= {self._identify(holder, account) for holder in holders}
        lasting = self._lasting_names().items()
        return found | {person for name, person in lasting if name.casefold() == wanted.casefold()}

    def names(self) -> dict[str, str]:
        names = {}
        for id, name, account in self._sightings:
            holder = self._nicks.first_holder(self._nick(id, name)) if _goes_by_nick(id) else id
            names[name] = self._identify(holder, account)
        return names | self._lasting_names()

    def _lasting_names(self) -> dict[str, str]:
        accounts = {a: self._identify(id, a) for id, _, a in self._sightings if a}
        return accounts | {id: self._identify(id) for id in self.ids if id.startswith("@")}

    def _holder(self, id: str, name: str, time: datetime) -> str:
        if not _goes_by_nick(id):
            return id
        return self._nicks.holder(self._nick(id, name), time.timestamp())

    def _nick(self, id: str, name: str) -> str:
        """An id is the nick that the bot first saw, which tells of a rename that is not stored."""
        return name if name in self._nicks else id

    def _identify(self, holder: str, account: str | None = None) -> str:
        accounts = [account] if account else list(self._accounts.get(holder, ()))
        person = f"${accounts[0]}" if len(accounts) == 1 else holder
        return person if person == ME else f"{self._network} {person}"
