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
    arrived: datetime = END  # when the last of them came
    hidden_until: datetime = END  # lines up to then were only for those who had come

    def could_see(self, line: Utterance) -> bool:
        """Whether every one of them could."""
        is_public = line.time > self.hidden_until and not line.closed
        return is_public or line.time > self.arrived
