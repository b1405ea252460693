"""Keeps private conversations apart. A nick is no key for them, as anyone can take it next."""

import re
from dataclasses import replace
from hashlib import sha256
from typing import NamedTuple
from uuid import uuid4

from cachetools import FIFOCache

from rarm.bot.values import Place

from ..events import Heard
from .connection import Line
from .roster import Roster

USERHOST = re.compile(r"([^ *=]+)\*?=[+-](\S+)")  # the signs mark operators, and who is away


class _Asker(NamedTuple):
    connection: str | None
    host: str


class PrivateChats:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._salt = uuid4().hex
        self._askers: FIFOCache[str, _Asker] = FIFOCache(20_000)  # by event
        self._hosts: dict[str, str] | None = None  # by folded nick, from the latest USERHOST

    def placed(self, heard: Heard, line: Line) -> Heard:
        """In its sender's conversation, whose name gives nothing away, since the store keeps it."""
        owner = f"account {heard.account}" if heard.account else self._roster.connection(line.nick)
        if owner:
            return replace(heard, place=_place_of(owner))
        # The bot cannot see this one quit, so each line stands alone. Limits go by the host.
        return replace(heard, place=_place_of(self._salt + line.host), thread=heard.event_id)

    def note(self, event_id: str, nick: str, host: str = "") -> None:
        self._askers[event_id] = _Asker(self._roster.connection(nick), host)

    def update(self, line: Line) -> None:
        match line.command, line.params:
            case "userhost", [_, replies]:
                found = USERHOST.findall(replies)
                self._hosts = {self._roster.fold(nick): host for nick, host in found}

    def is_unseen(self, event_id: str) -> bool:
        """Its author shared no channel, so only the server can tell who has the nick now."""
        return event_id in self._askers and not self._askers[event_id].connection

    def look_up(self, nick: str) -> str:
        """The line to send, whose answer `nick_of` needs for an unseen author."""
        self._hosts = None
        return f"USERHOST {nick}"

    @property
    def looked_up(self) -> bool:
        return self._hosts is not None

    def nick_of(self, event_id: str, nick_then: str) -> str | None:
        """Where a private reply to a line goes now: nowhere, if its author may have gone."""
        if not (asker := self._askers.get(event_id)):
            return None
        if asker.connection:
            return self._roster.nick_on(asker.connection)
        host_now = (self._hosts or {}).get(self._roster.fold(nick_then))
        return nick_then if host_now == asker.host else None


def _place_of(owner: str) -> Place:
    return Place(sha256(owner.encode()).hexdigest()[:32], private=True)
