"""Turns PRIVMSG and NOTICE lines into what the bot hears."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from uuid import uuid4

from rarm.bot.policy.privacy import PRIVACY_CHOICES, without_nolog
from rarm.bot.values import ME, Place
from rarm.chat.calls import all_called, find_call
from rarm.chat.mentions import words_in
from rarm.chat.message import Addressee
from rarm.chat.relays import relayed

from ..events import Heard
from .accounts import account_of
from .config import IrcConfig
from .connection import Line
from .modes import Modes
from .private import PrivateChats
from .replays import Replays
from .replies import Original, Replies
from .roster import Roster
from .services import is_from_bot, is_from_service, is_from_software
from .text import plain

ACTION = re.compile(r"\x01ACTION ([^\x01]*)\x01?")
RANKS = "~&@%+!"  # a relay from another IRC network can put one before a name


class MessageParser:
    def __init__(self, config: IrcConfig, roster: Roster, modes: Modes, replies: Replies) -> None:
        self.config = config
        self.roster = roster
        self.modes = modes
        self.replies = replies
        self.private = PrivateChats(roster)
        self._replays = Replays(roster)

    def hear(self, line: Line, time: datetime) -> Heard | None:
        if self.modes.is_for_operators(line):
            return None
        self.private.update(line)
        self._replays.update(line)
        match line.command, line.params:
            case "privmsg" | "notice", [_, _] if self.roster.is_me(line.nick):
                self.replies.note(line, Original("", ME, line.nick))
            case "privmsg" | "notice", [target, text] if self._is_wanted(line, target):
                return self._message(line, target, text, time)
        return None

    def _is_wanted(self, line: Line, target: str) -> bool:
        if is_from_software(line):
            return False
        if self.roster.is_me(target):  # what services say in private can hold secrets
            return line.command == "privmsg" and not is_from_service(line)
        return self.roster.fold(target) in self.roster.channels

    def _message(self, line: Line, target: str, text: str, time: datetime) -> Heard | None:
        roster = self.roster
        if action := ACTION.fullmatch(text):
            text = action[1]
        history, text = self._replays.read(line, target, text)
        is_ctcp = text.startswith("\x01")
        text = plain(text)
        if is_ctcp or not text:
            return None

        account = account_of(line, roster, history)
        is_listed_moderator = roster.is_among(account, self.config.moderators)
        heard = Heard(
            place=Place(roster.fold(target)),
            event_id=line.tags.get("msgid") or self._replays.fingerprint(line) or uuid4().hex,
            time=time,
            person=roster.person(line.nick),
            speaker=line.nick,
            text=text,
            nick=roster.fold(line.nick),
            account=account,
            host=line.host,
            connection=None if history else roster.connection(line.nick),
            automated=line.command == "notice" or is_from_bot(line),
            history=history,
            moderator=is_listed_moderator or roster.is_operator(target, line.nick),
            closed=self.modes.is_closed(target),
        )
        if roster.is_among(line.nick, self.config.relays):
            heard = self._from_relay(heard, line)
        heard = self._with_addressees(heard, line, target)
        if roster.is_me(target):
            heard = self.private.placed(heard, line)
        if heard.place.private or heard.moderator:
            self.private.note(heard.event_id, line.nick, line.host)
        self.replies.note(line, Original(heard.event_id, heard.person, heard.speaker))
        if any(choice in heard.text.casefold() for choice in PRIVACY_CHOICES):
            others = roster.nicks(*roster.channels)
            others.pop(roster.person(line.nick), None)
            heard = replace(heard, others=others)
        return heard

    def _from_relay(self, heard: Heard, line: Line) -> Heard:
        """The speaker is whoever the relay names, who gets none of the relay's own rights."""
        heard = replace(heard, moderator=False, nick=None, account=None)
        if not (passed_on := relayed(heard.text, self.config.relay_pattern)):
            return heard
        speaker = passed_on.name.lstrip(RANKS) or passed_on.name
        return replace(
            heard,
            person=f"{speaker.casefold()}@{self.roster.fold(line.nick)}",
            speaker=speaker,
            text=passed_on.text,
            automated=line.command == "notice",
        )

    def _with_addressees(self, heard: Heard, line: Line, target: str) -> Heard:
        """A call by name counts before the author of the line that a tag replies to."""
        roster = self.roster
        original = self.replies.original_of(line)
        if original:
            heard = replace(heard, reply_to_event=original.event_id)
        nicks = _Nicks(roster, target)
        text = without_nolog(heard.text)
        call = find_call(text, nicks, roster.nick.casefold())
        if roster.is_me(target):
            called = Addressee(roster.nick, ME)
        elif call and nicks[call.name].name != heard.speaker:
            called = nicks[call.name]
        elif original and self._is_for_its_author(heard, original):
            name = roster.nick if original.person == ME else original.speaker
            called = Addressee(name, original.person)
        else:
            return heard
        everyone = (nicks[name] for name in all_called(text, nicks))
        also = tuple(one for one in everyone if one.name not in (heard.speaker, called.name))
        return replace(
            heard, called_name=called.name, called_person=called.person, also_called=also
        )

    def _is_for_its_author(self, heard: Heard, original: Original) -> bool:
        """People also reply to the bot's answer to show it to someone: "cc ivy"."""
        if original.person != ME:
            return original.person not in ("", heard.person)
        opening = (word[0] for word in words_in(heard.text)[:2])
        others = (nick for nick in opening if not self.roster.is_me(nick))
        return not any(self.roster.member(heard.place.name, nick) for nick in others)


@dataclass(frozen=True)
class _Nicks:
    """A channel's members, looked up by the server's case mapping."""

    roster: Roster
    channel: str

    def __contains__(self, name: object) -> bool:
        return self.roster.member(self.channel, str(name)) is not None

    def __getitem__(self, name: str) -> Addressee:
        nick = self.roster.members(self.channel)[self.roster.fold(name)].user.nick
        return Addressee(nick, self.roster.person(nick))
