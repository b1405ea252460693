"""Finds out whether the server took a message. It never touches a socket."""

import re

from ..events import Heard
from .connection import Line
from .refusals import ERRORS
from .roster import Roster
from .services import is_from_software

# Solanum's flood control and ZNC say so in words alone.
DROPPED = re.compile(r"(?:message|notice) to (\S+) (?:throttled|got lost)", re.IGNORECASE)


class Delivery:
    """An echo with a `msgid` is the server's own, and proves it. A bouncer's echo does not.

    Otherwise the bot sends ISON, as any refusal comes before the answer to the next command.
    A PING would not do, since a bouncer answers that itself.
    """

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._target = ""
        self._own: Heard | None = None
        self.settled = True
        self.refused = False
        self.needs_ison = False

    def follow(self, target: str, own: Heard | None) -> None:
        self._target = self._roster.fold(target)
        self._own = own
        self.settled = False
        self.refused = False
        self.needs_ison = "echo-message" not in self._roster.capabilities

    def update(self, line: Line) -> Heard | None:
        """The bot's own message, once the server has taken it."""
        if self.settled:
            return None
        if self._is_refusal(line):
            self.refused = True
            # An ISON's answer is still waited for, or it would settle the next message.
            self.settled = not self.needs_ison
        elif line.command == "ison" or (line.command == "unknowncommand" and "ISON" in line.params):
            self.settled = self.needs_ison
        elif self._is_echo(line, self._target) and not self.needs_ison:
            self.settled = "msgid" in line.tags
            self.needs_ison = not self.settled
        return self._own if self.settled and not self.refused else None

    def _is_echo(self, line: Line, target: str) -> bool:
        is_own = line.command in ("privmsg", "notice") and self._roster.is_me(line.nick)
        return is_own and target in map(self._roster.fold, line.params[:1])

    def _is_refusal(self, line: Line) -> bool:
        match line.command, line.params:
            case _ if self._is_echo(line, f"@{self._target}"):
                return True  # under +z, only the operators got it
            case "unknowncommand", _:
                return False
            case "fail", ["PRIVMSG" | "NOTICE", *_]:
                return True
            case "privmsg" | "notice", [_, text] if is_from_software(line):
                dropped = DROPPED.search(text)
                return dropped is not None and self._roster.fold(dropped[1]) == self._target
            case _, [_, *context, _] if line.numeric in ERRORS:
                subjects = {self._target, "privmsg", "notice"}
                return not context or not subjects.isdisjoint(map(self._roster.fold, context))
        return False
