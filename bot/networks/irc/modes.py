"""Each channel's own modes, and whom they keep its lines from. It never touches a socket."""

import logging
from dataclasses import dataclass, field
from datetime import datetime

from ..audience import BEGINNING, END
from .connection import Line
from .masks import may_match
from .roster import Roster, add_or_discard

logger = logging.getLogger(__name__)

CLOSING = frozenset("spik")  # secret, private, invite-only and keyed
SILENCING = frozenset("bq")  # the lists of bans and quiets


@dataclass
class _Channel:
    flags: set[str] | None = None  # none until the server has told them
    opened: datetime = BEGINNING  # when it last stopped being closed
    masks: dict[str, set[str]] = field(default_factory=lambda: {"b": set(), "q": set()})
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
        match line.numeric, line.params:
            case 367, [_, name, mask, *_]:  # the list of bans
                self._channel(name).masks["b"].add(self._roster.fold(mask))
            case 368, [_, name, *_]:  # its end
                self._channel(name).listed.add("b")
            # The list of quiets, on Solanum and on OFTC.
            case (728, [_, name, "q", mask, *_]) | (344, [_, name, mask, *_]):
                self._channel(name).masks["q"].add(self._roster.fold(mask))
            case 729 | 345, [_, name, *_]:  # its end
                self._channel(name).listed.add("q")

    def next_query(self) -> str | None:
        """A line that asks for what is not known yet. Each is given once."""
        for name, channel in self._channels.items():
            queries = [f"MODE {name}"]
            if self._gets_silenced_lines(name):
                queries += [f"MODE {name} b", f"MODE {name} q"]
            for query in queries:
                if query not in channel.asked:
                    channel.asked.add(query)
                    return query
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
        member = self._roster.member(name, line.nick)
        if member and member.modes:
            return False
        channel = self._channel(name)
        if not member or "m" in (channel.flags or ()) or channel.listed != SILENCING:
            return True
        masks = channel.masks["b"] | channel.masks["q"]
        if "R" in (channel.flags or ()) and "EXTBAN" in self._roster.features:
            masks.add(self._roster.fold("$~a"))  # Solanum's +R quiets whoever is not logged in
        if not any(may_match(mask, line, self._roster) for mask in masks):
            return False
        if not channel.warned:
            channel.warned = True
            logger.warning("%s is +z: ignoring whoever may be quieted while the bot has ops", name)
        return True

    def _channel(self, name: str) -> _Channel:
        return self._channels.get(self._roster.fold(name)) or _Channel()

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
                add_or_discard(channel.masks[mode], self._roster.fold(mask), adding)
            if mode in CLOSING and not adding:
                channel.opened = time
            if channel.flags is not None:
                add_or_discard(channel.flags, mode, adding)
