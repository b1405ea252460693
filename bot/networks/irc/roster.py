"""Who is in which channel, under which nick and with what rank. It never touches a socket."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from uuid import uuid4

from rarm.bot.values import ME

from ..audience import BEGINNING
from .connection import Line
from .services import is_from_bot
from .text import fold

OPERATOR_MODES = frozenset("qao")


@dataclass
class User:
    """What is known of someone, for as long as they share a channel with the bot."""

    nick: str
    connection: str = field(default_factory=lambda: uuid4().hex)  # an id that nobody inherits
    account: str | None = None  # folded
    host: str = ""  # the user@host that the server gave with the account


@dataclass
class Member:
    user: User
    modes: set[str] = field(default_factory=set)  # the letters of their ranks, such as o and v
    joined: datetime = BEGINNING  # unknown for those who came before the bot


class Roster:
    def __init__(self, nick: str) -> None:
        self.nick = nick
        self.features = {"CASEMAPPING": "rfc1459", "PREFIX": "(ov)@+", "CHANMODES": "beI,k,l,"}
        self.capabilities: set[str] = set()
        self.channels: dict[str, dict[str, Member]] = {}  # by folded channel, then folded nick
        self.bots: set[str] = set()  # folded nicks, kept even while the bot is out of a channel
        self._users: dict[str, User] = {}  # by folded nick
        self._people: dict[str, str] = {}  # the ids that differ from their folded nicks

    def fold(self, name: str) -> str:
        return fold(name, self.features["CASEMAPPING"])

    def is_among(self, name: str | None, names: Iterable[str]) -> bool:
        return name is not None and self.fold(name) in map(self.fold, names)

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

    def user(self, nick: str) -> User | None:
        folded = self.fold(nick)
        is_present = any(folded in members for members in self.channels.values())
        return self._users.get(folded) if is_present else None

    def connection(self, nick: str) -> str | None:
        user = self.user(nick)
        return user.connection if user else None

    def nick_on(self, connection: str) -> str | None:
        nicks = (nick for nick, user in self._users.items() if user.connection == connection)
        return next(nicks, None)

    def members(self, channel: str) -> dict[str, Member]:
        return self.channels.get(self.fold(channel), {})

    def member(self, channel: str, nick: str) -> Member | None:
        return self.members(channel).get(self.fold(nick))

    def nicks(self, *channels: str) -> dict[str, str]:
        """The nick of everyone in the channels, by their person id."""
        nicks = (member.user.nick for name in channels for member in self.members(name).values())
        return {self.person(nick): nick for nick in nicks}

    def ranks_of(self, channel: str, nick: str) -> set[str]:
        member = self.member(channel, nick)
        return member.modes if member else set()

    def is_operator(self, channel: str, nick: str) -> bool:
        return not OPERATOR_MODES.isdisjoint(self.ranks_of(channel, nick))

    def update(self, line: Line, time: datetime) -> None:
        match line.command, line.params:
            case "welcome", [nick, *_]:
                self.nick = nick
            case "featurelist", [_, *features, _]:
                for feature in features:
                    name, _, value = feature.partition("=")
                    self.features[name] = value
            case "cap", [_, "ACK", *_, names]:
                self.capabilities.update(names.split())
            case "cap", [_, "DEL", *_, names]:
                self.capabilities.difference_update(names.split())
            case "join", [channel, *_]:
                if self.is_me(line.nick):
                    self._enter(channel)
                self._add(channel, line.nick, modes=set()).joined = time
            case "namreply", [*_, channel, names] if self.fold(channel) in self.channels:
                ranks = self._ranks()
                for name in names.split():
                    nick = name.lstrip("".join(ranks))
                    symbols = name.removesuffix(nick)
                    self._add(channel, nick, {ranks[symbol] for symbol in symbols})
            case "whoreply", [_, _, _, _, _, nick, flags, *_]:
                if self.features.get("BOT") and self.features["BOT"] in flags:
                    self.bots.add(self.fold(nick))
            case "mode", [channel, changes, *arguments]:
                for adding, mode, nick in self.mode_changes(changes, arguments):
                    member = self.member(channel, nick)
                    if member and mode in self._ranks().values():
                        add_or_discard(member.modes, mode, adding)
        if is_from_bot(line):
            self.bots.add(self.fold(line.nick))

    def update_departures(self, line: Line) -> None:
        """These come last, as others need to know who was where. A rename is a nick's departure."""
        match line.command, line.params:
            case "part", [channel, *_]:
                self._leave(line.nick, [self.fold(channel)])
            case "kick", [channel, nick, *_]:
                self._leave(nick, [self.fold(channel)])
            case "quit", _:
                self._leave(line.nick, list(self.channels))
            case "nick", [new, *_]:
                self._rename(line.nick, new)
            case "privmsg" | "notice", _ if not self.user(line.nick):
                self.bots.discard(self.fold(line.nick))  # the bot would not see it quit

    def leave_all(self) -> None:
        self._leave(self.nick, list(self.channels))

    def mode_changes(self, changes: str, arguments: list[str]) -> Iterator[tuple[bool, str, str]]:
        """For each mode: whether it is set, its letter, and its argument if it takes one."""
        lists, _, rest = self.features["CHANMODES"].partition(",")
        always, _, rest = rest.partition(",")
        when_set = rest.partition(",")[0]
        ranks = "".join(self._ranks().values())
        values = iter(arguments)
        adding = True
        for mode in changes:
            if mode in "+-":
                adding = mode == "+"
            elif mode in ranks + lists + always or (adding and mode in when_set):
                yield adding, mode, next(values, "")
            else:
                yield adding, mode, ""

    def _ranks(self) -> dict[str, str]:
        """The mode that each prefix stands for, such as o for @."""
        modes, _, symbols = self.features["PREFIX"].lstrip("(").partition(")")
        return dict(zip(symbols, modes, strict=False))

    def _enter(self, channel: str) -> None:
        """A bouncer can join again with no PART. Any nick may have changed hands meanwhile."""
        former = self.members(channel)
        self.channels[self.fold(channel)] = {}
        for nick, member in former.items():
            self._people.pop(nick, None)
            if self.user(nick):  # still listed in another channel
                member.user.connection = uuid4().hex
                member.user.account = None
            else:
                self._users.pop(nick, None)

    def _add(self, channel: str, nick: str, modes: set[str]) -> Member:
        folded = self.fold(nick)
        user = self._users.setdefault(folded, User(nick))
        user.nick = nick
        member = self.members(channel).setdefault(folded, Member(user))
        member.modes = modes
        return member

    def _leave(self, nick: str, channels: list[str]) -> None:
        folded = self.fold(nick)
        for channel in channels:
            self.members(channel).pop(folded, None)
            if self.is_me(nick):
                self.channels.pop(channel, None)
        for gone in list(self._users) if self.is_me(nick) else [folded]:
            if not self.user(gone):
                self._people.pop(gone, None)
                self._users.pop(gone, None)
        if not self.user(nick):
            self.bots.discard(folded)

    def _rename(self, old: str, new: str) -> None:
        if (person := self.person(old)) == ME:
            self.nick = new
        else:
            self._people.pop(self.fold(old), None)
            self._people[self.fold(new)] = person
        if user := self._users.pop(self.fold(old), None):
            user.nick = new
            self._users[self.fold(new)] = user
        if self.fold(old) in self.bots:
            self.bots.remove(self.fold(old))
            self.bots.add(self.fold(new))
        for members in self.channels.values():
            if member := members.pop(self.fold(old), None):
                members[self.fold(new)] = member


def add_or_discard(items: set[str], item: str, adding: bool) -> None:
    if adding:
        items.add(item)
    else:
        items.discard(item)
