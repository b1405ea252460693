"""When each member of a channel came, and which of them are bots. It never touches a socket."""

from datetime import datetime

from ..audience import END, Audience
from .connection import Line
from .modes import Modes
from .roster import Roster
from .services import is_from_service

BOT_TAGS = frozenset(["bot", "draft/bot"])


class Audiences:
    def __init__(self, roster: Roster, relays: list[str]) -> None:
        self.modes = Modes(roster)
        self._roster = roster
        self._relays = relays
        self._arrivals: dict[str, dict[str, datetime]] = {}  # by folded channel and nick
        self._bots: set[str] = set()  # folded nicks
        self._unlisted: list[str] = []  # the channels whose bots have not been asked for

    def of(self, channel: str) -> Audience:
        roster = self._roster
        members = roster.members(channel)
        if not members:
            return Audience()
        arrivals = self._arrivals.get(roster.fold(channel), {})
        own = arrivals.get(roster.fold(roster.nick), END)  # all that is known of earlier members
        times = (arrivals.get(nick, own) for nick in members)
        bots = members.keys() & {*self._bots, *map(roster.fold, self._relays)}
        return Audience(
            members={roster.person(member.nick): member.nick for member in members.values()},
            bots={roster.person(nick) for nick in bots},
            arrived=max(times),
            hidden_until=self.modes.hidden_until(channel),
        )

    def next_query(self) -> str | None:
        if query := self.modes.next_query():
            return query
        return f"WHO {self._unlisted.pop(0)}" if self._unlisted else None

    def update(self, line: Line, time: datetime) -> None:
        """Read a line after the roster has."""
        self.modes.update(line, time)
        roster = self._roster
        nick = roster.fold(line.nick)
        if not BOT_TAGS.isdisjoint(line.tags) or is_from_service(line):
            self._bots.add(nick)
        match line.command, line.params:
            case "join", [channel, *_] if roster.is_me(line.nick):
                self._arrivals[roster.fold(channel)] = {nick: time}
                if roster.features.get("BOT"):
                    self._unlisted.append(channel)
            case "join", [channel, *_]:
                self._arrivals.get(roster.fold(channel), {})[nick] = time
            case "whoreply", [_, _, _, _, _, listed, flags, *_]:
                if (flag := roster.features.get("BOT")) and flag in flags:
                    self._bots.add(roster.fold(listed))
            case "nick", [new, *_]:
                self._rename(nick, roster.fold(new))
            case "kick", [_, kicked, *_]:
                self._forget(roster.fold(kicked))
        if line.command in ("part", "quit", "privmsg", "notice"):
            self._forget(nick)

    def _rename(self, old: str, new: str) -> None:
        for arrivals in self._arrivals.values():
            if old in arrivals:
                arrivals[new] = arrivals.pop(old)
        if old in self._bots:
            self._bots.remove(old)
            self._bots.add(new)

    def _forget(self, nick: str) -> None:
        """Wherever they are not a member."""
        channels = self._roster.channels
        for channel, arrivals in self._arrivals.items():
            if nick not in channels.get(channel, ()):
                arrivals.pop(nick, None)
        if not any(nick in members for members in channels.values()):
            self._bots.discard(nick)
