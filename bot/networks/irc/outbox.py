"""Replies that wait their turn, so that the bot stays within a server's flood limits."""

import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from ..events import Reply
from .text import pack, plain

logger = logging.getLogger(__name__)

BURST = 4
MAX_WAITING = 200
MAX_WAIT_SECONDS = 120
LINE_BYTES = 510
SERVER_PREFIX_BYTES = len(":!@ PRIVMSG  :") + 50 + 12 + 64  # the longest nick, user and host


@dataclass(frozen=True)
class Outgoing:
    reply: Reply
    text: str
    queued: float
    command: str


class Outbox:
    def __init__(self, network: str, seconds_per_line: float) -> None:
        self.network = network
        self.seconds_per_line = seconds_per_line
        self.waiting: deque[Outgoing] = deque()
        self._free_at = 0.0

    def add(self, reply: Reply, now: float, command: str = "PRIVMSG") -> None:
        if len(self.waiting) >= MAX_WAITING:
            logger.warning("%s: dropped a reply, as too many are waiting", self.network)
            return
        # Starting with the asker's name also keeps a line from being another bot's command.
        call = "" if reply.place.private else f"{plain(reply.speaker)}: "
        room = LINE_BYTES - SERVER_PREFIX_BYTES - len(f"{reply.place.name}{call}".encode())
        lines = pack(reply.items, max(room, 40))
        self.waiting += [Outgoing(reply, call + text, now, command) for text in lines]

    def may_send(self, now: float) -> bool:
        return self._free_at - now <= (BURST - 1) * self.seconds_per_line

    def count_line(self, now: float) -> None:
        self._free_at = max(self._free_at, now) + self.seconds_per_line

    def take(self, reachable: Callable[[Reply], bool], now: float) -> Outgoing | None:
        """The oldest line whose channel can be reached now."""
        while self.waiting and now - self.waiting[0].queued > MAX_WAIT_SECONDS:
            place = self.waiting.popleft().reply.place.name
            logger.warning("%s: dropped a reply in %s, as it came too late", self.network, place)
        outgoing = next((line for line in self.waiting if reachable(line.reply)), None)
        if outgoing:
            self.waiting.remove(outgoing)
        return outgoing
