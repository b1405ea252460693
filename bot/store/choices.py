"""Who has opted out, and who has been forgotten."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from hashlib import sha256

from sqlalchemy import select
from sqlalchemy.orm import Session

from .identity import Identity, held_by_others, others_at_host
from .tables import ChoiceRow

NEVER = datetime.min.replace(tzinfo=UTC)
MAX_EXEMPT = 20
MAX_EXEMPT_AT_HOST = 20_000
NOBODY = ""  # the owner of an opt-out that several people have made


def hashed(network: str, name: str) -> str:
    """The key of a name's row, so that the table holds no name."""
    return sha256(f"{network} {name}".encode(errors="replace")).hexdigest()


class Choices:
    """The choices of some people on one network.

    An opt-out covers a name whoever holds it, since its owner may come back from anywhere.
    Only its owner can lift it. Anyone else who opts in is exempt from it, alone.

    Without an account it also covers the user@host, as the bot does not see every rename.

    So a choice is stored under several names: an id, a nick, a nick at a host, a host or an
    account. `others` is always the nick of everyone else who is present, by their id.
    """

    def __init__(self, session: Session, network: str, people: Iterable[Identity]) -> None:
        self.session = session
        self.network = network
        self._keys = {who: {name: self._key(name) for name in _names(who)} for who in set(people)}
        wanted = {key for keys in self._keys.values() for key in keys.values()}
        rows = session.scalars(select(ChoiceRow).where(ChoiceRow.key.in_(wanted)))
        self._rows = {row.key: row for row in rows}

    def opted_out(self, identity: Identity) -> bool:
        return bool(self._binding(identity)) or self._covers_host(identity)

    def keeps_out(self, identity: Identity, time: datetime) -> bool:
        """A line from before someone opted in again may have been said while they were out."""
        return self.opted_out(identity) or time < self._opted_in(identity)

    def forgotten_since(self, identity: Identity, time: datetime) -> bool:
        return any(c.forgotten and time < c.forgotten for c in self._stored(identity).values())

    def opt_out(self, identity: Identity, time: datetime, others: Mapping[str, str]) -> None:
        if time < self._opted_in(identity):
            return
        if account := identity.account:
            # Logged in, it binds only the account and the nick of that name.
            names = {_account_name(account), account}
        else:
            names = {identity.person, identity.name} - others.keys()
        if identity.host_hash and (account or identity.name in others):
            names.add(_at_host(identity.name, identity))
        owner = self._owner(identity)
        for name in names:
            choice = self._row(name)
            # Where two have opted out under one name, neither can lift it for the other.
            shared = choice.opted_out and not choice.borrowed and choice.owner != owner
            _impose(choice, NOBODY if shared else owner)
        if _host_name(identity) and not others_at_host(self.session, identity, others):
            self._cover_host(identity, others)

    def opt_in(self, identity: Identity, time: datetime, others: Mapping[str, str]) -> bool:
        """False if an opt-out that may be someone else's stays for their name."""
        held = held_by_others(self.session, {identity.person, identity.name}, others)
        held |= {_at_host(name, identity) for name in held}
        if identity.account:
            self._lift_account(identity.account, time)
        binding = self._binding(identity)
        for name, choice in binding.items():
            owned = choice.owner in self._proofs(identity) and name not in held
            if owned or not identity.host_hash:
                _lift(choice, time)
                continue
            # Whoever holds the name may have the same user@host.
            contested = name in held and not identity.account
            proof = identity.connection if contested else self._owner(identity)
            if proof:
                choice.exempt = [*(choice.exempt or []), proof][-MAX_EXEMPT:]
                choice.chosen = time
        lifted = {choice.key for choice in binding.values() if not choice.opted_out}
        host_is_free = self._uncover_host(identity, lifted, time)
        return host_is_free and len(lifted) == len(binding)

    def follow_nick(self, identity: Identity, former: Identity | None = None) -> None:
        """An opt-out follows its owner to a new nick, so that it outlasts a restart.

        `former` is who they were before a rename.
        """
        binding = self._binding(identity)
        if former and not identity.account:
            binding |= self._binding(former)
        if not identity.nick or not binding:
            return
        if not identity.account:
            name = identity.nick
        elif identity.host_hash and _account_name(identity.account) in binding:
            name = _at_host(identity.nick, identity)  # for when the bot cannot see the account
        else:
            return
        choice = self._row(name)
        if not choice.opted_out:
            _impose(choice, self._owner(identity), borrowed=not identity.account)

    def vacate(self, nick: str) -> None:
        """An opt-out that only followed its owner to a nick ends when they give the nick up."""
        choice = self._find(self._key(nick))
        if choice and choice.borrowed:
            choice.opted_out = choice.borrowed = False

    def note_forgotten(self, identity: Identity, time: datetime) -> None:
        names = {_at_host(name, identity) for name in (identity.person, identity.name)}
        if identity.account:
            names.add(_account_name(identity.account))
        for name in names:
            self._row(name).forgotten = time

    def _cover_host(self, identity: Identity, others: Mapping[str, str]) -> None:
        """Opt out the user@host, but for those who are present, as it may be a gateway's."""
        choice = self._row(_host_name(identity))
        owner = self._key(identity.name)
        if choice.opted_out:
            exempt = set(choice.exempt or ())
            owner = owner if choice.owner == owner else NOBODY
        else:
            exempt = {self._key(name.lower()) for name in (*others, *others.values())}
        _impose(choice, owner)
        choice.exempt = sorted(exempt - self._name_keys(identity))

    def _uncover_host(self, identity: Identity, lifted: set[str], time: datetime) -> bool:
        """A host's opt-out ends with that of the nick that made it. False if it stays."""
        if not self._covers_host(identity):
            return True
        choice = self._row(_host_name(identity))
        if choice.owner in lifted:
            _lift(choice, time)
            return True
        choice.exempt = [*(choice.exempt or []), *self._name_keys(identity)][-MAX_EXEMPT_AT_HOST:]
        choice.chosen = time
        return False

    def _covers_host(self, identity: Identity) -> bool:
        choice = self._stored(identity).get(_host_name(identity))
        if not (choice and choice.opted_out):
            return False
        return self._name_keys(identity).isdisjoint(choice.exempt or ())

    def _name_keys(self, identity: Identity) -> set[str]:
        return {self._key(identity.person), self._key(identity.name)}

    def _lift_account(self, account: str, time: datetime) -> None:
        key = self._key(_account_name(account))
        # Rows from before revision 0005 have no owner.
        ownerless = ChoiceRow.key.in_([key, self._key(account)]) & ChoiceRow.owner.is_(None)
        theirs = select(ChoiceRow).where(ChoiceRow.opted_out, (ChoiceRow.owner == key) | ownerless)
        for choice in self.session.scalars(theirs).all():
            _lift(choice, time)

    def _binding(self, identity: Identity) -> dict[str, ChoiceRow]:
        """The opt-outs that hold for someone, by name."""
        binding = {}
        for name, choice in self._stored(identity).items():
            if not choice.opted_out or name == _host_name(identity):
                continue
            if choice.borrowed and (identity.account or name != identity.name):
                continue
            if self._proofs(identity).isdisjoint(choice.exempt or ()):
                binding[name] = choice
        return binding

    def _owner(self, identity: Identity) -> str | None:
        if identity.account:
            return self._key(_account_name(identity.account))
        return identity.host_hash

    def _proofs(self, identity: Identity) -> set[str]:
        """All that can mark them as an opt-out's owner, or as exempt from it."""
        return set(filter(None, [self._owner(identity), identity.host_hash, identity.connection]))

    def _opted_in(self, identity: Identity) -> datetime:
        return max((c.chosen for c in self._stored(identity).values() if c.chosen), default=NEVER)

    def _stored(self, identity: Identity) -> dict[str, ChoiceRow]:
        keys = self._keys[identity].items()
        return {name: self._rows[key] for name, key in keys if key in self._rows}

    def _find(self, key: str) -> ChoiceRow | None:
        return self._rows.get(key) or self.session.get(ChoiceRow, key)

    def _row(self, name: str) -> ChoiceRow:
        key = self._key(name)
        self._rows[key] = self._find(key) or ChoiceRow(key=key, opted_out=False, borrowed=False)
        self.session.add(self._rows[key])
        return self._rows[key]

    def _key(self, name: str) -> str:
        return hashed(self.network, name)


def _impose(choice: ChoiceRow, owner: str | None, borrowed: bool = False) -> None:
    choice.opted_out = True
    choice.borrowed = borrowed
    choice.owner = owner
    choice.exempt = None


def _lift(choice: ChoiceRow, time: datetime) -> None:
    choice.opted_out = choice.borrowed = False
    choice.owner = choice.exempt = None
    choice.chosen = time


def _names(identity: Identity) -> set[str]:
    nick = identity.name
    names = {identity.person, nick, _at_host(nick, identity), _host_name(identity)}
    if identity.account:
        names.add(_account_name(identity.account))
    return names - {""}


def _account_name(account: str) -> str:
    return f"account {account}"


def _host_name(identity: Identity) -> str:
    """Empty for an account, and for a relayed speaker, whose user@host is the relay's."""
    is_own = identity.host_hash and identity.nick and not identity.account
    return f"host {identity.host_hash}" if is_own else ""


def _at_host(name: str, identity: Identity) -> str:
    return f"{name} at {identity.host_hash}" if identity.host_hash else name
