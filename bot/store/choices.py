"""Who has opted out, and who has been forgotten."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from sqlalchemy import select
from sqlalchemy.orm import Session

from .tables import ChoiceRow


@dataclass(frozen=True)
class Identity:
    """All that someone goes by at one moment."""

    person: str
    nick: str | None = None
    account: str | None = None


class Choices:
    """The choices of some people on one network. A choice holds for each id that they have."""

    def __init__(self, session: Session, network: str, people: Iterable[Identity]) -> None:
        self.session, self.network = session, network
        self._keys = {identity: self._keys_of(identity) for identity in set(people)}
        keys = {key for keys in self._keys.values() for key in keys}
        self._rows = {
            c.key: c for c in session.scalars(select(ChoiceRow).where(ChoiceRow.key.in_(keys)))
        }

    def opted_out(self, identity: Identity) -> bool:
        """An opt-out spreads to the ids that its owner takes on, so it outlasts a rename."""
        choice = next((c for c in self._stored(identity) if c.opted_out), None)
        if choice and identity.nick:
            spread = self._row(self._key(identity.nick))
            spread.opted_out, spread.account = True, choice.account
        return choice is not None

    def forgotten_since(self, identity: Identity, time: datetime) -> bool:
        return any(c.forgotten and time < c.forgotten for c in self._stored(identity))

    def opt_out(self, identity: Identity) -> None:
        for choice in map(self._row, self._keys[identity]):
            if not choice.opted_out:
                choice.opted_out, choice.account = True, self._account_key(identity)

    def opt_in(self, identity: Identity) -> None:
        """Whoever borrows a nick cannot undo the choice of an account."""
        for choice in self._stored(identity):
            if choice.account in (None, self._account_key(identity)):
                choice.opted_out, choice.account = False, None

    def note_forgotten(self, identity: Identity, time: datetime, erased_any: bool) -> None:
        for choice in map(self._row, self._keys[identity]):
            choice.forgotten, choice.scrubbed = time, choice.scrubbed and not erased_any

    def _stored(self, identity: Identity) -> list[ChoiceRow]:
        return [self._rows[key] for key in self._keys[identity] if key in self._rows]

    def _row(self, key: str) -> ChoiceRow:
        if key not in self._rows:
            self._rows[key] = ChoiceRow(key=key, opted_out=False, scrubbed=True)
            self.session.add(self._rows[key])
        return self._rows[key]

    def _keys_of(self, identity: Identity) -> list[str]:
        keys = (self._key(name) for name in (identity.person, identity.nick) if name)
        return list(dict.fromkeys(filter(None, [self._account_key(identity), *keys])))

    def _account_key(self, identity: Identity) -> str | None:
        return identity.account and self._key(f"account {identity.account}")

    def _key(self, name: str) -> str:
        return sha256(f"{self.network} {name}".encode(errors="replace")).hexdigest()
