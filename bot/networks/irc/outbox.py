"""Turns a reply into lines, and paces them so that the bot stays within a server's flood limits."""

from dataclasses import dataclass, replace

from ..audience import Audience
from ..defusing import LEAD, not_a_command, safe_items, safe_name
from ..events import Reply
from .text import pack, plain

BURST = 4
LINE_BYTES = 510
LONGEST_NICK = 50
SERVER_PREFIX_BYTES = len(":!@ PRIVMSG  :") + LONGEST_NICK + 12 + 64  # with a user and a host


@dataclass
class Pace:
    seconds_per_line: float
    _free_at: float = 0.0

    def wait(self, now: float) -> float:
        """The seconds until the next line may go."""
        return max(0, self._free_at - now - (BURST - 1) * self.seconds_per_line)

    def count_line(self, now: float) -> None:
        self._free_at = max(self._free_at, now) + self.seconds_per_line


def lines_of(reply: Reply, audience: Audience) -> list[str]:
    reply = replace(reply, speaker=plain(reply.speaker), items=list(map(plain, reply.items)))
    call = "" if reply.place.private else f"{safe_name(reply, audience)}: "
    target = LONGEST_NICK if reply.place.private else len(reply.place.name.encode())
    room = LINE_BYTES - SERVER_PREFIX_BYTES - target - len((LEAD + call).encode())
    texts = pack(safe_items(reply, audience), max(room, 40))
    return [not_a_command(call + text) for text in texts]
