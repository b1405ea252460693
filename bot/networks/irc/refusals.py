"""What the server has refused, in its own words, for as long as that may hold."""

import logging
from collections.abc import Callable
from typing import NamedTuple

from cachetools import FIFOCache

from .connection import Line
from .roster import Roster
from .text import plain

logger = logging.getLogger(__name__)

INVALID_NICK = "432"  # too long or reserved: unlike one in use, it will never be free
MAX_LISTED = 50
MAX_CHARACTERS = 300
LISTED_SECONDS = 3600  # longer than any wait between tries, so what still holds is met again
# The RFCs keep 400 to 599 for errors. Later ones lie among other replies, or above SASL's.
ERRORS = {
    *range(400, 600),
    *(263, 691, 696, 707, 712, 713, 714, 716, 723, 734, 742, 743, 902, 904, 905, 906, 907),
    *range(910, 1000),
} - {422}  # there is no message of the day


class _Refusal(NamedTuple):
    subject: str  # a folded channel or nick, or else what the server names first
    words: str


class Refusals:
    """It outlasts a connection, since a refused login ends one."""

    def __init__(self, network: str) -> None:
        self._network = network
        self._last_met: FIFOCache[_Refusal, float] = FIFOCache(MAX_LISTED)

    def listed(self) -> list[str]:
        return [refusal.words for refusal in self._last_met]

    def note(self, line: Line, roster: Roster, now: float) -> None:
        """Read a line before the roster does."""
        match line.command, line.params:
            case "error", [*_, reason]:
                self._add("ERROR", [], reason, roster, now)
            case "fail", [command, code, *context, reason]:
                self._add(f"FAIL {command} {code}", context, reason, roster, now)
            case "unknowncommand" | "notregistered", [*_, "CAP" | "ISON", _]:
                pass  # an old server, which the bot gets on with
            case _, [_, *context, reason] if line.numeric in ERRORS:
                self._add(str(line.numeric), context, reason, roster, now)
            case "join", [channel, *_] if roster.is_me(line.nick):
                self.lift(roster.fold(channel))
            case "nick", [nick, *_] if roster.is_me(line.nick):
                self.lift(roster.fold(nick))

    def lift(self, subject: str) -> None:
        self._drop(lambda refusal: refusal.subject == subject)

    def lift_before(self, time: float) -> None:
        self._drop(lambda refusal: self._last_met[refusal] < time)

    def _drop(self, is_over: Callable[[_Refusal], bool]) -> None:
        for refusal in list(filter(is_over, self._last_met)):
            del self._last_met[refusal]

    def _add(self, code: str, context: list[str], reason: str, roster: Roster, now: float) -> None:
        words = plain(f"{' '.join([code, *context])}: {reason}")[:MAX_CHARACTERS]
        refusal = _Refusal(roster.fold(context[0]) if context else "", words)
        if refusal not in self._last_met:
            logger.warning("%s: the server refused: %s", self._network, words)
        self._last_met[refusal] = now
