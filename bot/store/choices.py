"""Who has opted out, and who has been forgotten."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256

from sqlalchemy import select
from sqlalchemy.orm import Session

from .tables import ChoiceRow

NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Identity:
    """All that someone goes by at one moment."""

    person: str
    nick: str | None = None
    account: str | None = None


class Choices:
    """The choices of some people on one network. An account's are its own, whatever its nick."""

    def __init__(self, session: Session, network: str, people: Iterable[Identity]) -> None:
        self.session, self.network = session, network
        self._keys = {identity: self._keys_of(identity) for identity in set(people)}
        keys = {key for keys in self._keys.values() for key in keys}
        self._rows = {
            c.key: c for c in session.scalars(select(ChoiceRow).where(ChoiceRow.key.in_(keys)))
        }

    def opted_out(self, identity: Identity) -> bool:
        stored = self._stored(identity)
        return any(c.opted_out and not (c.borrowed and identity.account) for c in stored)

    def keeps_out(self, identity: Identity, time: datetime) -> bool:
        """A line from before someone opted in again may have been said while they were out."""
        return self.opted_out(identity) or time < self._opted_in(identity)

    def forgotten_since(self, identity: Identity, time: datetime) -> bool:
        return any(c.forgotten and time < c.forgotten for c in self._stored(identity))

    def opt_out(self, identity: Identity, time: datetime) -> None:
        if time < self._opted_in(identity):
            return
        account = identity.account
        # Logged in, it binds only the account and the nick of that name.
        for name in [f"account {account}", account] if account else _names(identity):
            choice = self._row(name)
            choice.opted_out, choice.borrowed = True, False

    def opt_in(self, identity: Identity, time: datetime) -> None:
        own = [self._row(identity.account)] if identity.account else []
        for choice in *self._stored(identity), *own:
            if choice.opted_out:
                choice.opted_out, choice.borrowed, choice.chosen = False, False, time

    def lend(self, identity: Identity) -> None:
        """An opt-out covers its owner's new nick while they hold it, so it outlasts a restart."""
        lends = identity.nick if not identity.account and self.opted_out(identity) else None
        if lends and not (choice := self._row(lends)).opted_out:
            choice.opted_out = choice.borrowed = True

    def vacate(self, nick: str) -> None:
        if (choice := self._find(self._key(nick))) and choice.borrowed:
            choice.opted_out = choice.borrowed = False

    def note_forgotten(self, identity: Identity, time: datetime) -> None:
        for name in _names(identity):
            self._row(name).forgotten = time

    def _opted_in(self, identity: Identity) -> datetime:
        return max((c.chosen for c in self._stored(identity) if c.chosen), default=NEVER)

    def _stored(self, identity: Identity) -> list[ChoiceRow]:
        return [self._rows[key] for key in self._keys[identity] if key in self._rows]

    def _find(self, key: str) -> ChoiceRow | None:
        return self._rows.get(key) or self.session.get(ChoiceRow, key)

    def _row(self, name: str) -> ChoiceRow:
        key = self._key(name)
        self._rows[key] = self._find(key) or ChoiceRow(key=key, opted_out=False, borrowed=False)
        self.session.add(self._rows[key])
        return self._rows[key]

    def _keys_of(self, identity: Identity) -> list[str]:
        return [self._key(name) for name in _names(identity)]

    def _key(self, name: str) -> str:
        return sha256(f"{self.network} {name}".encode(errors="replace")).hexdigest()


def _names(identity: Identity) -> set[str]:
    account = identity.account and f"account {identity.account}"
    return {name for name in (identity.person, identity.nick, account) if name}
