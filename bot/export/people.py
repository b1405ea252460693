"""Works out which ids and names are one person, in the store and in log files alike."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from rarm.chat.message import MembershipEvent

from ..values import ME
from .nicks import Nicks


def _goes_by_nick(id: str) -> bool:
    """False for the bot, Matrix users and those behind a relay, whose ids can be relied on."""
    return id != ME and "@" not in id


class People:
    """An account is one person, and so is a nick's holder, who may have logged in to one.

    It reads all the membership events first, as a rename can show who spoke earlier. A moment
    is a time or a position, in rising order.
    """

    def __init__(
        self,
        network: str = "",
        sightings: Iterable[tuple[str, str, str | None]] = (),  # an id, a name and an account
        events: Iterable[tuple[float, MembershipEvent]] = (),  # each with its moment
        logins: Iterable[tuple[tuple[str, str, str], float]] = (),  # a sighting, and its moment
        bot: str | None = None,  # its name, where its id is not ME
    ) -> None:
        self._network = network
        self._sightings = list(sightings)
        self.ids = sorted({id for id, _, _ in self._sightings})  # pseudonyms depend on the order
        self._nicks = Nicks((at, e) for at, e in events if e.person and _goes_by_nick(e.person))
        self._bot = self._nicks.holders(bot) if bot else set()
        self._accounts: dict[str, set[str]] = defaultdict(set)
        for (id, name, account), moment in logins:
            self._accounts[self._holder(id, name, moment)].add(account)
        self._latest: dict[str, tuple[float, str]] = {}

    def speaker(self, id: str, name: str, moment: float, account: str | None = None) -> str:
        """Call it for each line in turn: an addressee is whoever was last seen under that id."""
        person = self._identify(self._holder(id, name, moment), account)
        self._latest[id] = moment, person
        return person

    def addressee(self, id: str, name: str | None, moment: float) -> str:
        if id in self._latest and self._latest[id][0] <= moment:
            return self._latest[id][1]
        return self._identify(self._holder(id, name or id, moment))

    def identified(self, event: MembershipEvent, moment: float) -> MembershipEvent:
        """The same event, with people in the place of its ids."""
        if event.person and event.kind == "rename" and event.other:
            renamed = self.speaker(event.person, event.other, moment)
            self._latest[event.other_person or event.person] = moment, renamed
            return replace(event, person=renamed, other_person=renamed)
        if event.person and event.kind == "join":
            self.speaker(event.person, event.name, moment)
        person = event.person and self.addressee(event.person, event.name, moment)
        other = event.other_person and self.addressee(event.other_person, event.other, moment)
        return replace(event, person=person, other_person=other)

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
        """Every name, account and user id, with the first person who went by it."""
        names = {}
        for id, name, account in self._sightings:
            holder = self._nicks.first_holder(self._nick(id, name)) if _goes_by_nick(id) else id
            names[name] = self._identify(holder, account)
        return names | self._lasting_names()

    def _lasting_names(self) -> dict[str, str]:
        accounts = {a: self._identify(id, a) for id, _, a in self._sightings if a}
        return accounts | {id: self._identify(id) for id in self.ids if id.startswith("@")}

    def _holder(self, id: str, name: str, moment: float) -> str:
        return self._nicks.holder(self._nick(id, name), moment) if _goes_by_nick(id) else id

    def _nick(self, id: str, name: str) -> str:
        """If no event shows the name, its id stands in: the nick that the bot first saw."""
        return name if name in self._nicks else id

    def _identify(self, holder: str, account: str | None = None) -> str:
        if holder in self._bot:
            return ME
        accounts = [account] if account else list(self._accounts.get(holder, ()))
        person = f"${accounts[0]}" if len(accounts) == 1 else holder
        return person if person == ME else f"{self._network} {person}"
