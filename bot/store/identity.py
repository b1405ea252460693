"""What tells one person from another. On IRC a nick does not, as anyone can take it next."""

import hmac
from collections.abc import Mapping
from dataclasses import dataclass, replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from ..networks.events import Edited, Event, Heard, MembershipChanged
from ..values import ME
from .tables import HostKeyRow, MembershipRow, MessageRow


@dataclass(frozen=True)
class Identity:
    """All that someone goes by at one moment. Where there is no host, the id alone is trusted."""

    person: str
    nick: str | None = None
    account: str | None = None
    host_hash: str | None = None
    connection: str | None = None

    @property
    def name(self) -> str:
        """The id that they would get if they connected now."""
        return self.nick or self.person


class Identities:
    def __init__(self, session: Session, network: str) -> None:
        self._network = network
        self._key = session.scalars(select(HostKeyRow.key)).one().encode()

    def of(self, event: Event) -> Identity:
        match event:
            case Heard():
                person = event.person
            case MembershipChanged():
                person = event.membership.person or ""
            case Edited():
                return self.of(event.edit)
            case _:
                return Identity("")
        host_hash = None if event.host is None else self._hash(event.host)
        return Identity(person, event.nick, event.account, host_hash, event.connection)

    def former(self, event: Event) -> Identity:
        """Who its author was just before it, which differs only at a rename."""
        identity = self.of(event)
        if isinstance(event, MembershipChanged) and event.membership.kind == "rename":
            return replace(identity, nick=event.vacated or identity.person)
        return identity

    def _hash(self, host: str) -> str:
        message = f"{self._network} {host}".encode(errors="replace")
        return hmac.new(self._key, message, "sha256").hexdigest()[:32]


def held_by_others(session: Session, ids: set[str], others: Mapping[str, str]) -> set[str]:
    """Those of the `ids` that belong to someone who is present.

    `others` has the nick of each such person, by their id. After a restart they have new ids,
    and only a stored rename links them to the old ones.
    """
    renames = select(MembershipRow.person, MembershipRow.other).distinct().filter_by(kind="rename")
    rows = session.execute(renames.where(MembershipRow.person.in_(ids)))
    nicks = set(others.values())
    renamed = {person for person, nick in rows if person and nick in nicks}
    return renamed | (ids & others.keys())


def ids_at_host(session: Session, identity: Identity) -> set[str]:
    """The other ids that have spoken from someone's own user@host, apart from other accounts'."""
    if not (identity.host_hash and identity.nick):
        return set()
    ids = select(MessageRow.person).distinct().filter_by(host_hash=identity.host_hash)
    if identity.account:
        ids = ids.filter_by(account=None)
    return set(session.scalars(ids)) - {identity.person, identity.nick, ME}


def others_at_host(session: Session, identity: Identity, others: Mapping[str, str]) -> set[str]:
    """The other people who are present, and have spoken from someone's own user@host.

    If one of the two nicks extends the other, it may just be a dead connection of their own.
    """
    present = held_by_others(session, ids_at_host(session, identity), others)
    nick = identity.name
    return {id for id in present if not (id.startswith(nick) or nick.startswith(id))}
