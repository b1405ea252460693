"""Who is in which channel, under which nick and with what rank. It never touches a socket."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from uuid import uuid4

from rarm.bot.values import ME

from .connection import Line
from .text import fold

OPERATOR_MODES = frozenset("qao")


@dataclass
class Member:
    nick: str
    modes: set[str] = field(default_factory=set)


class Roster:
    def __init__(self, nick: str) -> None:
        self.nick = nick
        self.features = {"CASEMAPPING": "rfc1459", "PREFIX": "(ov)@+", "CHANMODES": "beI,k,l,"}
        self.capabilities: set[str] = set()
        self.channels: dict[str, dict[str, Member]] = {}  # by folded channel, then folded nick
        self._people: dict[str, str] = {}  # the ids that differ from their folded nicks
        self._connections: dict[str, str] = {}  # by folded nick

    def fold(self, name: str) -> str:
        return fold(name, self.features["CASEMAPPING"])

    def is_me(self, nick: str) -> bool:
        return self.fold(nick) == self.fold(self.nick)

    def person(self, nick: str) -> str:
        """An id that follows a nick's owner through renames: the nick first seen."""
        if self.is_me(nick):
            return ME
        folded = self.fold(nick)
        if folded not in self._people and folded in self._people.values():
            others = (f"{folded}#{number}" for number in count(2))
            self._people[folded] = next(id for id in others if id not in self._people.values())
        return self._people.get(folded, folded)

    def connection(self, nick: str) -> str | None:
        """An id that nobody inherits. It lasts while they share a channel with the bot."""
        if not self._is_present(folded := self.fold(nick)):
            return None
        return self._connections.setdefault(folded, uuid4().hex)

    def connection_of(self, line: Line) -> str | None:
        """The sender's, even before the roster has read their first join."""
        if line.command == "join":
            return self._connections.setdefault(self.fold(line.nick), uuid4().hex)
        return self.connection(line.nick)

    def others(self, nick: str) -> dict[str, str]:
        """The nick of everyone else who is present, by their id."""
        everyone = (member for members in self.channels.values() for member in members.values())
        others = {self.person(member.nick): member.nick for member in everyone}
        others.pop(self.person(nick), None)
        return others

    def nick_on(self, connection: str) -> str | None:
        return next((nick for nick, own in self._connections.items() if own == connection), None)

    def members(self, channel: str) -> dict[str, Member]:
        return self.channels.get(self.fold(channel), {})

    def is_operator(self, channel: str, nick: str) -> bool:
        member = self.members(channel).get(self.fold(nick))
        return member is not None and not OPERATOR_MODES.isdisjoint(member.modes)

    def leave_all(self) -> None:
        self._leave(self.nick, list(self.channels))

    def update(self, line: Line) -> None:
        match line.command, line.params:
            case "welcome", [nick, *_]:
                self.nick = nick
            case "featurelist", [_, *features, _]:
                self.features.update(feature.partition("=")[::2] for feature in features)
            case "cap", [_, "ACK", *_, names]:
                self.capabilities.update(names.split())
            case "cap", [_, "DEL", *_, names]:
                self.capabilities.difference_update(names.split())
            case "join", [channel, *_]:
                if self.is_me(line.nick):
                    self.channels[self.fold(channel)] = {}
                self.members(channel)[self.fold(line.nick)] = Member(line.nick)
            case "namreply", [*_, channel, names]:
                self._list(channel, names.split())
            case "part", [channel, *_]:
                self._leave(line.nick, [self.fold(channel)])
            case "kick", [channel, nick, *_]:
                self._leave(nick, [self.fold(channel)])
            case "quit", _:
                self._leave(line.nick, list(self.channels))
            case "nick", [new, *_]:
                self._rename(line.nick, new)
            case "mode", [channel, changes, *arguments]:
                for adding, mode, argument in self.mode_changes(changes, arguments):
                    member = self.members(channel).get(self.fold(argument))
                    if member and mode in self._ranks().values():
                        (member.modes.add if adding else member.modes.discard)(mode)

    def mode_changes(self, changes: str, arguments: list[str]) -> Iterator[tuple[bool, str, str]]:
        """For each mode that takes an argument: whether it is set, its letter and the argument."""
        lists, always, when_set, *_ = [*self.features["CHANMODES"].split(","), "", ""]
        ranks = "".join(self._ranks().values())
        values = iter(arguments)
        adding = True
        for mode in changes:
            if mode in "+-":
                adding = mode == "+"
            elif mode in ranks + lists + always or (adding and mode in when_set):
                yield adding, mode, next(values, "")

    def _ranks(self) -> dict[str, str]:
        modes, _, symbols = self.features["PREFIX"].lstrip("(").partition(")")
        return dict(zip(symbols, modes, strict=False))

    def _list(self, channel: str, names: list[str]) -> None:
        ranks = self._ranks()
        for name in names:
            nick = name.lstrip("".join(ranks))
            modes = {ranks[symbol] for symbol in name.removesuffix(nick)}
            self.members(channel)[self.fold(nick)] = Member(nick, modes)

    def _leave(self, nick: str, channels: list[str]) -> None:
        folded = self.fold(nick)
        for channel in channels:
            self.members(channel).pop(folded, None)
            if self.is_me(nick):
                self.channels.pop(channel, None)
        for gone in list(self._connections) if self.is_me(nick) else [folded]:
            if not self._is_present(gone):
                self._people.pop(gone, None)
                self._connections.pop(gone, None)

    def _is_present(self, folded: str) -> bool:
        return any(folded in members for members in self.channels.values())

    def _rename(self, old: str, new: str) -> None:
        if (person := self.person(old)) == ME:
            self.nick = new
        else:
            self._people.pop(self.fold(old), None)
            self._people[self.fold(new)] = person
        if connection := self._connections.pop(self.fold(old), None):
            self._connections[self.fold(new)] = connection
        for members in self.channels.values():
            if member := members.pop(self.fold(old), None):
                members[self.fold(new)] = Member(new, member.modes)
