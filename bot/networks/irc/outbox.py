"""Turns a reply into lines, and paces them so that the bot stays within a server's flood limits."""

from dataclasses import dataclass, replace
from math import inf

from ..audience import Audience
from ..defusing import LEAD, not_commands, safe_blocks, safe_items, safe_name
from ..events import Reply
from ..markdown import Block, closing_link, parse, within, wrapped
from .text import pack, plain, plain_lines

BURST = 4
ISON_SECONDS = 1  # what InspIRCd charges; and as the bot waits for the reply, nothing piles up
LINE_BYTES = 510
LEAST_ROOM = 40  # bytes
MOST_LINES = 14
MOST_LINES_WITH_LINK = 8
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
        self._spend(self.seconds_per_line, now)

    def count_ison(self, now: float) -> None:
        self._spend(min(self.seconds_per_line, ISON_SECONDS), now)

    def _spend(self, seconds: float, now: float) -> None:
        self._free_at = max(self._free_at, now) + seconds


def lines_of(reply: Reply, audience: Audience) -> list[str]:
    reply = replace(reply, speaker=plain(reply.speaker))
    call = "" if reply.place.private else f"{safe_name(reply, audience)}: "
    target = LONGEST_NICK if reply.place.private else len(reply.place.name.encode())
    room = LINE_BYTES - SERVER_PREFIX_BYTES - target - len((LEAD + call).encode())
    room = max(room, LEAST_ROOM)
    blocks = _listing(reply, audience, room) if reply.listing else _answer(reply, audience, room)
    lines = []
    for block in blocks:
        lines += not_commands([call + line for line in block.lines if line])
    return lines


def _listing(reply: Reply, audience: Audience, room: int) -> list[Block]:
    reply = replace(reply, items=list(map(plain, reply.items)))
    return [Block([line]) for line in pack(safe_items(reply, audience), room)]


def _answer(reply: Reply, audience: Audience, room: int) -> list[Block]:
    """Its lines are never joined, as two commands would become one."""

    def count_lines(block: Block) -> float:
        fits = all(len(line.encode()) <= room for line in block.lines)
        return sum(map(bool, block.lines)) if fits else inf

    blocks = safe_blocks(parse(plain_lines("\n".join(reply.items))), reply, audience)
    most = MOST_LINES_WITH_LINK if closing_link(blocks) else MOST_LINES
    kept = within(list(wrapped(blocks, room)), most, count_lines)
    return list(wrapped(kept, room))  # the line that says what was left out may be long too
