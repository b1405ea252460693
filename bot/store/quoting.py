"""Which stored lines the bot may repeat. Commands and responders get them through this alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..networks.audience import Audience
from ..values import Post
from .history import History
from .records import Record


@dataclass
class Quoting:
    """Each reply has its own, which remembers what the reply draws on."""

    history: History
    audience: Audience
    quoted: list[Post] = field(default_factory=list)  # all that it has let through

    def allowed(self, records: Sequence[Record], most: int | None = None) -> list[Record]:
        """The last of those that everyone could have seen, and nobody has opted out of. Blocks."""
        seen = [record for record in records if self.audience.could_see(record.post)]
        allowed = self.history.without_opted_out(seen)
        if most:
            allowed = allowed[-most:]
        self.quoted += [record.post for record in allowed]
        return allowed
