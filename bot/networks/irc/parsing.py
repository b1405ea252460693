"""Turns PRIVMSG and NOTICE lines into what the bot hears."""

import re
from collections.abc import Container
from dataclasses import dataclass
from uuid import uuid4

from rarm.bot.policy.privacy import PRIVACY_CHOICES, without_nolog
from rarm.bot.values import ME, Place
from rarm.chat.calls import all_called, find_call
from rarm.chat.mentions import words_in
from rarm.chat.message import Addressee
from rarm.chat.relays import relayed

from ..events import Heard
from .accounts import Accounts
from .clock import Clock
from .config import IrcConfig
from .connection import Line
from .fingerprints import Fingerprints
from .private import PrivateChats
from .replays import Replays
from .replies import Original, Replies
from .roster import Roster
from .services import is_from_service, is_from_software
from .text import plain

ACTION = re.compile(r"\x01ACTION ([^\x01]*)\x01?")
RANKS = "~&@%+!"  # a relay from another IRC network can put one before a name


class MessageParser:
    def __init__(self, config: IrcConfig, roster: Roster, clock: Clock, replies: Replies) -> None:
        self.config = config
        self.roster = roster
        self.clock = clock
        self.replies = replies
        self.private = PrivateChats(roster)
        self.accounts = Accounts(roster)
        self._replays = Replays(roster)
        self._fingerprints = Fingerprints()

    def hear(self, line: Line) -> Heard | None:
        self._replays.update(line)
        match line.command, line.params:
            case "join", _ if self.roster.is_me(line.nick):
                self._fingerprints.start_again()  # a replay may follow
            case "privmsg" | "notice", [_, text] if self.roster.is_me(line.nick):
                self.replies.note_echo(line, text)
            case "privmsg" | "notice", [target, text] if not is_from_software(line):
                return self._message(line, target, text)
        return None

    def _message(self, line: Line, target: str, text: str) -> Heard | None:
        roster = self.roster
        private = roster.is_me(target)
        notice = line.command == "notice"
        service = is_from_service(line)
        if action := ACTION.fullmatch(text):
            text = action[1]
        history, text = self._replays.read(line, target, text)
        # What services say in private can hold secrets.
        wanted = not (notice or service) if private else roster.fold(target) in roster.channels
        if not wanted or text.startswith("\x01") or not (text := plain(text)):
            return None

        speaker = line.nick
        person = roster.person(line.nick)
        automated = notice or service or "bot" in line.tags or "draft/bot" in line.tags
        account = self.accounts.of(line, history) or ""
        nick: str | None = roster.fold(line.nick)
        trusted = bool(account) and account in map(roster.fold, self.config.moderators)
        moderator = trusted or roster.is_operator(target, line.nick)
        if roster.fold(line.nick) in map(roster.fold, self.config.relays):
            moderator = False
            nick = None
            account = ""
            if passed_on := relayed(text, self.config.relay_pattern):
                speaker = passed_on.name.lstrip(RANKS) or passed_on.name
                text = passed_on.text
                person = f"{speaker.casefold()}@{roster.fold(line.nick)}"
                automated = notice

        called = roster.nick if private else self._called(target, text, speaker)
        called_person = called and roster.person(called)
        original = self.replies.original_of(line)
        if not called and original and self._is_for_its_author(original, person, target, text):
            called_person = original.person
            called = roster.nick if original.person == ME else original.speaker
        event_id = line.tags.get("msgid") or self._fingerprints.of(line) or uuid4().hex
        place = Place(roster.fold(target))
        thread = None
        if private:
            place, thread = self.private.place(line, account, event_id)
        if private or moderator:
            self.private.note(event_id, line.nick, line.host)
        self.replies.note(line, Original(event_id, person, speaker))
        may_choose = any(choice in text.casefold() for choice in PRIVACY_CHOICES)
        return Heard(
            place=place,
            thread=thread,
            event_id=event_id,
            time=self.clock.time_of(line),
            person=person,
            speaker=speaker,
            text=text,
            nick=nick,
            account=account or None,
            host=line.host,
            connection=None if history else roster.connection(line.nick),
            others=roster.others(line.nick) if may_choose else {},
            called_person=called_person,
            called_name=called,
            also_called=self._also_called(target, text, but={speaker, called}) if called else (),
            reply_to_event=original.event_id if original else None,
            automated=automated,
            history=history,
            moderator=moderator,
        )

    def _is_for_its_author(self, original: Original, person: str, channel: str, text: str) -> bool:
        """People also reply to the bot's answer to show it to someone: "cc ivy"."""
        named = {self.roster.fold(word[0]) for word in words_in(text)[:2]}
        others = named & self.roster.members(channel).keys() - {self.roster.fold(self.roster.nick)}
        return original.person not in ("", person) and not (original.person == ME and others)

    def _called(self, channel: str, text: str, speaker: str) -> str | None:
        members = self.roster.members(channel)
        call = find_call(
            without_nolog(text), _Nicks(self.roster, members), self.roster.nick.casefold()
        )
        nick = members[self.roster.fold(call.name)].nick if call else None
        return nick if nick != speaker else None

    def _also_called(self, channel: str, text: str, but: set[str]) -> tuple[Addressee, ...]:
        members = self.roster.members(channel)
        names = all_called(without_nolog(text), _Nicks(self.roster, members))
        nicks = (members[self.roster.fold(name)].nick for name in names)
        return tuple(Addressee(nick, self.roster.person(nick)) for nick in nicks if nick not in but)


@dataclass(frozen=True)
class _Nicks:
    """A channel's nicks, compared by the server's case mapping."""

    roster: Roster
    members: Container[str]

    def __contains__(self, name: object) -> bool:
        return self.roster.fold(str(name)) in self.members
