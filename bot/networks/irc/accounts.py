"""Who is logged in to which services account, also where the server has no `account-tag`."""

from collections.abc import Iterable
from dataclasses import replace

from ..events import Event, Heard, MembershipChanged
from .connection import Line
from .roster import Roster

WHOX_TOKEN = "616"
WHO_SECONDS = 15
LOGGED_OUT = "*", "0", ""


class Accounts:
    """What is heard while a channel's WHO is unanswered waits, as its author may have opted out."""

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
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
                self._note(line.nick, line.host, account)
            case "whospcrpl", [_, token, user, host, nick, account] if token == WHOX_TOKEN:
                self._note(nick, f"{user}@{host}", account)
            case "endofwho", [_, channel, *_]:
                self._deadlines.pop(self._roster.fold(channel), None)

    def hold(self, events: Iterable[Event]) -> None:
        self._held += events

    def release(self, now: float) -> list[Event]:
        """The events that need wait no longer, with the accounts that have been learnt since."""
        if any(deadline > now for deadline in self._deadlines.values()):
            return []
        events = list(map(self._with_account, self._held))
        self._held.clear()
        return events

    def _note(self, nick: str, host: str, account: str) -> None:
        if user := self._roster.user(nick):
            user.host = host
            user.account = None if account in LOGGED_OUT else self._roster.fold(account)

    def _with_account(self, event: Event) -> Event:
        if not isinstance(event, Heard | MembershipChanged) or event.account or not event.nick:
            return event
        user = self._roster.user(event.nick)
        if user and user.account and user.host == event.host:
            return replace(event, account=user.account)
        return event


def account_of(line: Line, roster: Roster, history: bool = False) -> str | None:
    """The sender's. A replayed line may be from an earlier holder of the nick."""
    if tag := line.tags.get("account"):
        return roster.fold(tag)
    if history or "account-tag" in roster.capabilities:
        return None
    user = roster.user(line.nick)
    return user.account if user else None


def whox(target: str) -> str:
    """Asks for the user, host, nick and account of a nick, or of everyone in a channel."""
    return f"WHO {target} %tuhna,{WHOX_TOKEN}"
