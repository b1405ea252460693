"""Each channel's own modes, and whom they keep its lines from. It never touches a socket."""

import logging
import re
from dataclasses import dataclass, field
from datetime import datetime

from ..audience import BEGINNING, END
from .connection import Line
from .masks import may_match
from .roster import Roster

logger = logging.getLogger(__name__)

CLOSING = frozenset("spik")  # secret, private, invite-only and keyed
SILENCING = frozenset("bq")  # the lists of bans and quiets
RPL_QUIETLIST = 728
RPL_ENDOFQUIETLIST = 729
OFTC_QUIETLIST = 344
OFTC_ENDOFQUIETLIST = 345


@dataclass
class _Channel:
    flags: set[str] | None = None  # none until the server has told them
    opened: datetime = BEGINNING  # when it last stopped being closed
    masks: set[tuple[str, str]] = field(default_factory=set)  # each with its list's letter
    listed: set[str] = field(default_factory=set)  # the lists that have come in full
    asked: set[str] = field(default_factory=set)
    warned: bool = False


class Modes:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._channels: dict[str, _Channel] = {}

    def update(self, line: Line, time: datetime) -> None:
        match line.command, line.params:
            case "join", [name, *_] if self._roster.is_me(line.nick):
                self._channels[self._roster.fold(name)] = _Channel()
            case "channelmodeis", [_, name, flags, *_]:
                self._channel(name).flags = set(flags)
            case "mode", [name, changes, *arguments]:
                self._change(self._channel(name), changes, arguments, time)
            case "banlist", [_, name, mask, *_]:
                self._channel(name).masks.add(("b", self._roster.fold(mask)))
            case "endofbanlist", [_, name, *_]:
                self._channel(name).listed.add("b")
            case _, [_, name, "q", mask, *_] if line.numeric == RPL_QUIETLIST:
                self._channel(name).masks.add(("q", self._roster.fold(mask)))
            case _, [_, name, mask, *_] if line.numeric == OFTC_QUIETLIST:
                self._channel(name).masks.add(("q", self._roster.fold(mask)))
            case _, [_, name, *_] if line.numeric in (RPL_ENDOFQUIETLIST, OFTC_ENDOFQUIETLIST):
                self._channel(name).listed.add("q")

    def next_query(self) -> str | None:
        """A line that asks for what is not known yet. Each is given once."""
        for name, channel in self._channels.items():
            wanted = {"", *SILENCING} if self._gets_silenced_lines(name) else {""}
            if missing := wanted - channel.asked:
                letter = min(missing)
                channel.asked.add(letter)
                return f"MODE {name} {letter}".rstrip()
        return None

    def is_closed(self, name: str) -> bool:
        return not CLOSING.isdisjoint(self._channel(name).flags or ())

    def hidden_until(self, name: str) -> datetime:
        """Lines up to this time may have been only for those who were in the channel."""
        channel = self._channel(name)
        return END if channel.flags is None or self.is_closed(name) else channel.opened

    def is_for_operators(self, line: Line) -> bool:
        """Under +z, operators get a silenced user's lines, which may look like any other."""
        if line.command not in ("privmsg", "notice") or not line.params:
            return False
        name = line.params[0]
        if not self._gets_silenced_lines(name):
            return False
        member = self._roster.members(name).get(self._roster.fold(line.nick))
        if member and member.modes:
            return False
        channel = self._channel(name)
        if not member or "m" in (channel.flags or ()) or channel.listed != SILENCING:
            return True
        masks = {mask for _, mask in channel.masks}
        if "R" in (channel.flags or ()) and "EXTBAN" in self._roster.features:
            masks.add(self._roster.fold("$~a"))  # Solanum's +R quiets whoever is not logged in
        if not any(may_match(mask, line, self._roster) for mask in masks):
            return False
        if not channel.warned:
            channel.warned = True
            logger.warning("%s is +z: ignoring whoever may be quieted while the bot has ops", name)
        return True

    def _channel(self, name: str) -> _Channel:
        return self._channels.get(self._roster.fold(name), _Channel())

    def _gets_silenced_lines(self, name: str) -> bool:
        """Servers that have no list of quiets use +z for TLS."""
        has_quiets = "q" in self._roster.features["CHANMODES"].partition(",")[0]
        is_operator = self._roster.is_operator(name, self._roster.nick)
        return has_quiets and is_operator and "z" in (self._channel(name).flags or ())

    def _change(
        self, channel: _Channel, changes: str, arguments: list[str], time: datetime
    ) -> None:
        for adding, mode, mask in self._roster.mode_changes(changes, arguments):
            if mode in SILENCING:
                change = channel.masks.add if adding else channel.masks.discard
                change((mode, self._roster.fold(mask)))
        for sign, letters in re.findall(r"([+-])([^+-]*)", changes):
            if sign == "-" and not CLOSING.isdisjoint(letters):
                channel.opened = time
            if channel.flags is not None:
                flags = set(letters)
                channel.flags = channel.flags | flags if sign == "+" else channel.flags - flags
