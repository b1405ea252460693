"""Who reads what the bot says in a place."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ..values import Utterance

BEGINNING = datetime.min.replace(tzinfo=UTC)
END = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True, kw_only=True)
class Audience:
    members: Mapping[str, str] = field(default_factory=dict)  # the name of each person
    bots: Set[str] = frozenset()  # the people who are flagged as bots, services or relays
    arrived: datetime = END  # when the newest member joined
    hidden_until: datetime = END  # lines up to then were shown only to those who had joined

    def could_see(self, line: Utterance) -> bool:
        """Whether every member could have read the line."""
        is_public = line.time > self.hidden_until and not line.closed
        return is_public or line.time > self.arrived
