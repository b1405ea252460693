"""The commands that people type in a channel. They block, so they run on the store's thread."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import func, or_

from rarm.model.names import without_call

from .addressing import find_address
from .config import BotConfig
from .gate import Reason
from .network import ME, Heard
from .restraints import EVERYONE, Restraints
from .store import Store
from .store.tables import Record
from .whom import unhighlight, whom, why

NAMES = "whom", "why", "help", "notyou", "quiet", "ignore", "unignore"
FOR_MODERATORS = "quiet", "ignore", "unignore"
WHOM_DEFAULT, WHOM_MOST = 4, 10
DISPUTABLE = timedelta(minutes=15)
DURATION = re.compile(r"(\d{1,5}) ?(s|m|min|h|d)?")
UNIT_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


@dataclass(frozen=True)
class Command:
    name: str
    argument: str


def request(message: Heard | Record) -> str:
    """What a message asks, without the bot's name."""
    if message.called_person != ME:
        return message.text
    name = message.called_name or ""
    call = find_address(message.text, {name.casefold()})
    return call.rest if call else without_call(message.text, name)


def parse_command(message: Heard | Record, prefix: str) -> Command | None:
    text = message.text if message.text.startswith(prefix) else request(message)
    if message.person == ME or not text.startswith(prefix):
        return None
    name, _, argument = text.removeprefix(prefix).partition(" ")
    return Command(name.lower(), argument.strip()) if name.lower() in NAMES else None


@dataclass(frozen=True)
class Invocation:
    """One use of a command. Each method named in NAMES gives the reply's items."""

    message: Record
    members: Mapping[str, str]
    config: BotConfig
    store: Store
    restraints: Restraints

    def run(self, command: Command) -> list[str]:
        if command.name in FOR_MODERATORS and not self.message.moderator:
            return [f"Only this channel's moderators can use {self.config.prefix}{command.name}."]
        items: list[str] = getattr(self, command.name)(command.argument)
        return items

    def help(self, _: str) -> list[str]:
        p = self.config.prefix
        return [
            f"I'm a {self.config.label}. Name me and ask; follow-ups need no name",
            f"{p}whom [N] [nick]: who the last lines were for",
            f"{p}why: what I did with your last line",
            f"{p}notyou: you did not mean me",
            f"moderators: {p}quiet 30m, {p}quiet off, {p}ignore nick, {p}unignore nick",
        ]

    def whom(self, argument: str) -> list[str]:
        number = re.search(r"(?:^| )(-?\d{1,9})(?: |$)", argument)
        count = int(number[1]) if number else WHOM_DEFAULT
        name = (argument.replace(number[0], " ", 1) if number else argument).strip()
        if count < 1:
            return [f"Give a number from 1 to {WHOM_MOST}, a nick, or both."]
        conditions = [~Record.aside, Record.thread == self.message.thread]
        if name:
            conditions.append(Record.person == self._find(name))
        records = self.store.latest(self.message, min(count, WHOM_MOST), *conditions)
        nothing = (
            "I have no messages by that name here." if name else "I have no messages here yet."
        )
        return whom(records, self.members.values()) or [nothing]

    def why(self, _: str) -> list[str]:
        last = self.store.latest(
            self.message, 1, ~Record.aside, Record.person == self.message.person
        )
        return [why(last[0], self.members.values()) if last else "I have no line of yours here."]

    def notyou(self, _: str) -> list[str]:
        message = self.message
        answered = Record.reason.in_(
            [r.name for r in (Reason.inferred, Reason.named, Reason.unknown)]
        )
        recent = Record.time > message.time - DISPUTABLE
        disputed = self.store.latest(message, 1, answered, recent, Record.person == message.person)
        for record in disputed:
            record.disputed = True
        self.store.save(disputed)
        self.restraints.impose("dismissed", message.channel_id, message.person, None)
        return ["Sorry. I'll wait until you name me."]

    def quiet(self, argument: str) -> list[str]:
        if argument.lower() == "off":
            self.restraints.lift("quiet", self.message.channel_id, EVERYONE)
            return ["I'm back."]
        if not (found := DURATION.fullmatch(argument.lower() or "30m")):
            return [f"Give a time like {self.config.prefix}quiet 30m (s, m, h or d), or off."]
        until = datetime.now(UTC) + timedelta(seconds=int(found[1]) * UNIT_SECONDS[found[2] or "m"])
        self.restraints.impose("quiet", self.message.channel_id, EVERYONE, until)
        return [f"I'll be quiet until {until:%Y-%m-%d %H:%M} UTC."]

    def ignore(self, name: str) -> list[str]:
        if not (person := self._find(name)):
            return ["I know nobody here by that name."]
        self.restraints.impose("ignored", self.message.channel_id, person, None)
        return [unhighlight(f"I'll ignore {name} here.", [name])]

    def unignore(self, name: str) -> list[str]:
        if not (person := self._find(name)):
            return ["I know nobody here by that name."]
        self.restraints.lift("ignored", self.message.channel_id, person)
        return [unhighlight(f"I'll answer {name} again.", [name])]

    def _find(self, name: str) -> str | None:
        """The person who goes by a name now, or else who last spoke under it."""
        name = name.rstrip(":, ")
        for person, shown in self.members.items():
            if name.casefold() in (person.casefold(), shown.casefold()):
                return person
        by_name = or_(func.lower(Record.speaker) == func.lower(name), Record.person == name)
        return next((record.person for record in self.store.latest(self.message, 1, by_name)), None)
