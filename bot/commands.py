"""The commands that people type in a channel. They block, so they run on the store's thread."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import func, or_

from rarm.model.features.calls import without_call

from .addressing import find_address
from .export.periods import parse_duration
from .gate import Reason
from .network import ME, Heard
from .privacy import PRIVACY_CHOICES, without_nolog
from .restraints import EVERYONE, Restraints
from .settings import Settings
from .store import Store
from .store.choices import Identity
from .store.tables import Record
from .whom import unhighlight, whom, why

FOR_MODERATORS = "quiet", "ignore", "unignore", "export"
FOR_PRIVACY = "privacy", *PRIVACY_CHOICES
NAMES = "whom", "why", "help", "notyou", *FOR_MODERATORS, *FOR_PRIVACY
WHOM_DEFAULT, WHOM_MOST = 4, 10
DISPUTABLE = timedelta(minutes=15)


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
    text = without_nolog(message.text)
    if not text.startswith(prefix):
        text = without_nolog(request(message))
    if message.person == ME or not text.startswith(prefix):
        return None
    name, _, argument = text.removeprefix(prefix).partition(" ")
    # To factoid bots, "!forget foo" is an everyday command, and it must not erase anybody.
    if name.lower() == "forget" and argument.strip().lower() not in ("", "me"):
        return None
    return Command(name.lower(), argument.strip()) if name.lower() in NAMES else None


class Invocation:
    """One use of a command. Each method named in NAMES gives the reply's items."""

    def __init__(
        self, message: Record, settings: Settings, store: Store, restraints: Restraints
    ) -> None:
        self.message, self.settings, self.store = message, settings, store
        self.config, self.restraints = settings.config.bot, restraints
        self.members = settings.networks[message.channel.network].members(message.channel.place)
        self.export_since: datetime | None = None  # an export is slow, and left to the caller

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
            f"{p}privacy: what I keep",
            f"moderators: {p}quiet 30m, {p}quiet off, {p}ignore nick, {p}unignore nick, "
            f"{p}export 2h",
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
        if not (
            duration := parse_duration(
                f"{argument}m" if argument.isdecimal() else argument or "30m"
            )
        ):
            return [f"Give a time like {self.config.prefix}quiet 30m (s, m, h or d), or off."]
        until = datetime.now(UTC) + duration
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

    def export(self, argument: str) -> list[str]:
        if self.message.channel.private:
            return [f"Say {self.config.prefix}export in the channel that you want."]
        if not (duration := parse_duration(argument or "1d")):
            return [f"Give a period like {self.config.prefix}export 2h (m, h, d or w)."]
        self.export_since = datetime.now(UTC) - duration
        return ["I'll send it to you privately."]

    def privacy(self, _: str) -> list[str]:
        return self.settings.policy(self.message.channel)

    # The store has carried out these three by now.
    def optout(self, _: str) -> list[str]:
        p = self.config.prefix
        return [
            "I won't keep your lines on this network, and will answer only when you name me",
            f"{p}forget erases the earlier ones, and {p}optin undoes this",
        ]

    def optin(self, _: str) -> list[str]:
        identity = Identity(self.message.person, account=self.message.account)
        if self.store.has_opted_out(self.message.channel.network, identity):
            return ["That opt-out belongs to an account. Log in to it first."]
        return ["I'll keep your lines again, and follow them without being named."]

    def forget(self, _: str) -> list[str]:
        return [
            "I have erased your messages on this network, and what I derived from them. "
            "Files that were already exported are not changed"
        ]

    def _find(self, name: str) -> str | None:
        """The person who goes by a name now, or else who last spoke under it."""
        name = name.rstrip(":, ")
        for person, shown in self.members.items():
            if name.casefold() in (person.casefold(), shown.casefold()):
                return person
        by_name = or_(func.lower(Record.speaker) == func.lower(name), Record.person == name)
        return next((record.person for record in self.store.latest(self.message, 1, by_name)), None)
