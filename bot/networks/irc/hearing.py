"""Turns PRIVMSG and NOTICE lines into what the bot hears."""

import re
from collections.abc import Container
from dataclasses import dataclass
from hashlib import sha256
from uuid import uuid4

from rarm.bot.policy.privacy import without_nolog
from rarm.bot.values import Place
from rarm.model.features.calls import find_call

from ..events import Heard
from .clock import Clock
from .config import IrcConfig
from .connection import Line
from .private import PrivateChats
from .roster import Roster
from .text import plain

ACTION = re.compile(r"\x01ACTION ([^\x01]*)\x01?")
RELAYED = re.compile(r"(?:\[[^\]]{1,30}\] )?<([^<>]{1,60})> (.+)")
HISTORY_BATCHES = "chathistory", "draft/chathistory", "znc.in/playback"


class Hearing:
    def __init__(self, config: IrcConfig, roster: Roster, clock: Clock) -> None:
        self.config, self.roster, self.clock = config, roster, clock
        self.private = PrivateChats(roster)
        self._replays: set[str] = set()

    def hear(self, line: Line) -> Heard | None:
        match line.command, line.params:
            case "batch", [reference, kind, *_] if kind in HISTORY_BATCHES:
                self._replays.add(reference[1:])
            case "batch", [reference]:
                self._replays.discard(reference[1:])
            # The bot's own lines were stored when it sent them, and a nick has no dot.
            case "privmsg" | "notice", [target, text] if line.nick and "." not in line.nick:
                return None if self.roster.is_me(line.nick) else self._message(line, target, text)
        return None

    def _message(self, line: Line, target: str, text: str) -> Heard | None:
        roster, private, notice = self.roster, self.roster.is_me(target), line.command == "notice"
        if action := ACTION.fullmatch(text):
            text = action[1]
        # Private notices come from services, and can hold secrets.
        wanted = not notice if private else roster.fold(target) in roster.channels
        if not wanted or text.startswith("\x01") or not (text := plain(text)):
            return None

        speaker, person = line.nick, roster.person(line.nick)
        automated = notice or "bot" in line.tags or "draft/bot" in line.tags
        account = roster.fold(line.tags.get("account") or "")
        nick: str | None = roster.fold(line.nick)
        trusted = bool(account) and account in map(roster.fold, self.config.moderators)
        moderator = trusted or roster.is_operator(target, line.nick)
        if roster.fold(line.nick) in map(roster.fold, self.config.relays):
            moderator, nick, account = False, None, ""
            if relayed := RELAYED.fullmatch(text):
                speaker, text = relayed[1].replace("\u200b", ""), relayed[2]
                person, automated = f"{speaker.casefold()}@{roster.fold(line.nick)}", notice

        called = roster.nick if private else self._called(target, text, speaker)
        stamp = line.tags.get("time")
        event_id = line.tags.get("msgid") or (stamp and _fingerprint(stamp, line)) or uuid4().hex
        place, thread = Place(roster.fold(target)), None
        if private:
            place, thread = self.private.place(line, account, event_id)
        if private or moderator:
            self.private.note(event_id, line.nick)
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
            called_person=called and roster.person(called),
            called_name=called,
            automated=automated,
            history=line.tags.get("batch") in self._replays,
            moderator=moderator,
        )

    def _called(self, channel: str, text: str, speaker: str) -> str | None:
        members = self.roster.members(channel)
        call = find_call(
            without_nolog(text), _Nicks(self.roster, members), self.roster.nick.casefold()
        )
        nick = members[self.roster.fold(call.name)].nick if call else None
        return nick if nick != speaker else None


@dataclass(frozen=True)
class _Nicks:
    """A channel's nicks, compared by the server's case mapping."""

    roster: Roster
    members: Container[str]

    def __contains__(self, name: object) -> bool:
        return self.roster.fold(str(name)) in self.members


def _fingerprint(stamp: str, line: Line) -> str:
    """Recognises a replayed message, on servers that give a time but no id."""
    return sha256(repr((stamp, line.nick, line.params)).encode()).hexdigest()[:32]
