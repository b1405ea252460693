"""Keeps private conversations apart. A nick is no key for them, as anyone can take it next."""

from hashlib import sha256
from uuid import uuid4

from cachetools import FIFOCache

from rarm.bot.values import Place

from .connection import Line
from .roster import Roster


class PrivateChats:
    def __init__(self, roster: Roster) -> None:
        self._roster, self._salt = roster, uuid4().hex
        self._connections: FIFOCache[str, str | None] = FIFOCache(20_000)  # by event

    def place(self, line: Line, account: str, event_id: str) -> tuple[Place, str | None]:
        """With its thread. The place's name gives nothing away, since the store keeps it."""
        if owner := (account and f"account {account}") or self._roster.connection(line.nick):
            return Place(_hashed(owner), private=True), None
        # The bot cannot see this one quit, so each line stands alone. Limits go by the host.
        return Place(_hashed(self._salt + line.host), private=True), event_id

    def note(self, event_id: str, nick: str) -> None:
        self._connections[event_id] = self._roster.connection(nick)

    def nick_of(self, event_id: str, nick_then: str) -> str | None:
        """Where a private reply to a line goes now: nowhere, if its author may have gone."""
        if event_id not in self._connections:
            return None
        connection = self._connections[event_id]
        return self._roster.nick_on(connection) if connection else nick_then


def _hashed(name: str) -> str:
    return sha256(name.encode()).hexdigest()[:32]
