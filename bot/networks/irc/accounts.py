"""Who is logged in to which services account, also where the server has no `account-tag`."""

from dataclasses import replace
from typing import NamedTuple

from cachetools import LRUCache

from ..events import Event, Heard, MembershipChanged
from .connection import Line
from .roster import Roster

WHOX_TOKEN = "616"
WHO_SECONDS = 15
LOGGED_OUT = "*", "0"
REMEMBERED = 50_000


class _User(NamedTuple):
    host: str
    account: str


class Accounts:
    """What is heard while a channel's WHO is unanswered waits, as its author may have opted out."""

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._users: LRUCache[str, _User] = LRUCache(REMEMBERED)  # by connection
        self._deadlines: dict[str, float] = {}  # by folded channel
        self._held: list[Event] = []

    @property
    def need_whox(self) -> bool:
        return "WHOX" in self._roster.features and "account-tag" not in self._roster.capabilities

    @property
    def are_told(self) -> bool:
        by_capability = self._roster.capabilities & {"account-tag", "extended-join"}
        return bool(by_capability) or "WHOX" in self._roster.features

    def hold_for(self, channel: str, now: float) -> None:
        self._deadlines[self._roster.fold(channel)] = now + WHO_SECONDS

    def update(self, line: Line) -> None:
        match line.command, line.params:
            case ("join", [_, account, _]) | ("account", [account]):
                self._note(self._roster.connection_of(line), line.host, account)
            case "whospcrpl", [_, token, user, host, nick, account] if token == WHOX_TOKEN:
                self._note(self._roster.connection(nick), f"{user}@{host}", account)
            case "endofwho", [_, channel, *_]:
                self._deadlines.pop(self._roster.fold(channel), None)

    def of(self, line: Line, history: bool = False) -> str | None:
        """A replayed line may be from an earlier holder of the nick."""
        if tag := line.tags.get("account"):
            return self._roster.fold(tag)
        if history or "account-tag" in self._roster.capabilities:
            return None
        user = self._users.get(self._roster.connection_of(line) or "")
        return user.account if user else None

    def hold(self, events: list[Event]) -> None:
        self._held += events

    def release(self, now: float) -> list[Event]:
        """The events that need wait no longer, with the accounts that have been learnt since."""
        if any(deadline > now for deadline in self._deadlines.values()):
            return []
        events = list(map(self._with_account, self._held))
        self._held.clear()
        return events

    def _note(self, connection: str | None, host: str, account: str) -> None:
        if account in LOGGED_OUT:
            self._users.pop(connection or "", None)
        elif connection:
            self._users[connection] = _User(host, self._roster.fold(account))

    def _with_account(self, event: Event) -> Event:
        if not isinstance(event, Heard | MembershipChanged) or event.account or not event.nick:
            return event
        user = self._users.get(self._roster.connection(event.nick) or "")
        return replace(event, account=user.account) if user and user.host == event.host else event


def whox(target: str) -> str:
    """Asks for the user, host, nick and account of a nick, or of everyone in a channel."""
    return f"WHO {target} %tuhna,{WHOX_TOKEN}"
