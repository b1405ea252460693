"""Works out which names in log files are one person."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rarm.chat.logs import Log
from rarm.chat.message import MembershipEvent

from ..values import ME
from .nicks import Nicks, folded


class LogPeople:
    """Give it each entry in turn. It has read ahead, as a rename can show who spoke earlier."""

    def __init__(self, logs: Sequence[Log], bot: str | None) -> None:
        self._nicks = Nicks(enumerate(_membership_events(logs), 1))
        self._bot = self._nicks.holders(bot) if bot else set()
        self._moves = 0
        self._latest: dict[str, str] = {}
        self.names = {
            name: self._identify(self._nicks.first_holder(name))
            for log in logs
            for name in log.names
        }

    def speaker(self, name: str) -> str:
        self._latest[folded(name)] = self._identify(self._nicks.holder(name, self._moves))
        return self._latest[folded(name)]

    def addressee(self, name: str) -> str:
        """Whoever was last seen under that name, though they may have changed it since."""
        return self._latest.get(folded(name)) or self.speaker(name)

    def moved(self, membership: MembershipEvent) -> MembershipEvent:
        if membership.kind == "rename":
            self.speaker(membership.name)
        self._moves += 1
        other = membership.other and self.speaker(membership.other)
        if membership.kind == "rename" and other:
            return replace(membership, person=other, other_person=other)
        person = None if membership.names_a_mask else self.speaker(membership.name)
        return replace(membership, person=person, other_person=other)

    def _identify(self, holder: str) -> str:
        return ME if holder in self._bot else holder


def _membership_events(logs: Sequence[Log]) -> Iterator[MembershipEvent]:
    for log in logs:
        for _, entries in log.channels():
            yield from (entry for entry in entries if isinstance(entry, MembershipEvent))
