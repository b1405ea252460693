"""Erases a person from the tables, in steps that are too short to hold up anyone else."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from uuid import uuid4

from sqlalchemy import ColumnElement, delete, exists, false, func, or_, select, text, true, update
from sqlalchemy.orm import Session

from ..values import ME
from .choices import Choices
from .identity import Identity, held_by_others, ids_at_host, others_at_host
from .names import remember_names
from .records import HINDSIGHT, LIVE, verdict_columns
from .tables import (
    SHORT_SPEAKER,
    ChannelRow,
    ErasureRow,
    EventTable,
    MembershipRow,
    MessageRow,
    MuteRow,
)
from .withdrawal import Removal, command_output, count_erasure, delete_messages

STEP = 1000  # rows
PAUSE_SECONDS = 0.06  # between steps; the several transactions of an answer fit in it


def order_erasure(
    session: Session, network: str, identity: Identity, others: Mapping[str, str]
) -> bool:
    """Store an order to erase all that someone has said and done, so that it outlasts a crash.

    `others` are present, and are spared. False if something stays that may be the person's.
    """
    at_host = ids_at_host(session, identity)
    # A user@host may be a gateway's, so it proves nothing without the nick.
    ids = _ids_used(session, network, identity) | _fallback_nicks(at_host, identity)
    in_doubt = at_host - ids - others_at_host(session, identity, others)
    held = held_by_others(session, ids, others)
    order = ErasureRow(network=network, account=identity.account)
    order.people = sorted(ids - held)
    if identity.host_hash:
        sources = [identity.connection, identity.host_hash]
        if identity.person in held:  # whoever holds it may have the same user@host
            order.people = [identity.person]
            sources = [identity.connection]
        order.sources = list(filter(None, sources))
    order.last_message = session.scalar(select(func.max(MessageRow.id))) or 0
    order.last_movement = session.scalar(select(func.max(MembershipRow.id))) or 0
    columns = MessageRow.person + "", MessageRow.channel_id, MessageRow.speaker
    theirs = select(*columns, func.min(MessageRow.id)).where(_on(network), _theirs(order))
    rows = session.execute(theirs.group_by(*columns)).all()
    order.channels = sorted({channel for _, channel, _, _ in rows})
    if order.sources is not None and _is_shared(session, order):
        order.shared_from = min((first for *_, first in rows), default=order.last_message + 1)
    session.add(order)
    names = {*order.people, identity.account, *(speaker for _, _, speaker, _ in rows)}
    remember_names(session, network, filter(None, names))
    return not (held or in_doubt) and order.shared_from is None


def _ids_used(session: Session, network: str, identity: Identity) -> set[str]:
    """Their own, and those of whoever spoke under their nick or their account."""
    # A relayed speaker has a person id with an @ in it, and is not the nick's owner.
    spoke = _spoke_as(identity.nick) & ~MessageRow.person.contains("@")
    spoke &= MessageRow.account.is_(None)
    found = select(MessageRow.person + "").distinct().where(_on(network), MessageRow.person != ME)
    ids = session.scalars(found.where(spoke | _logged_in_as(identity.account)))
    return {identity.person, identity.name, *ids}


def _fallback_nicks(ids: set[str], identity: Identity) -> set[str]:
    """A client that finds its nick taken adds an underscore or a backtick."""
    nick = identity.name.rstrip("_`")
    return {id for id in ids if id.rstrip("_`") == nick}


def _is_shared(session: Session, order: ErasureRow) -> bool:
    """Whether rows that the order does not reach have one of its ids."""
    said = _on(order.network) & MessageRow.person.in_(order.people)
    moved = _on(order.network, MembershipRow) & MembershipRow.person.in_(order.people)
    moved &= MembershipRow.host_hash.is_not(None)  # a kick has none
    lines = exists().where(said, _theirs(order).is_not(true()))
    moves = exists().where(moved, _theirs(order, MembershipRow).is_not(true()))
    return bool(session.scalar(select(lines | moves)))


def order_by_name(session: Session, network: str, name: str) -> int:
    """Order the erasure of a nick, an account or a user id. Returns its number of messages."""
    on_matrix = name.startswith("@")
    folded = name.lower()
    named = MessageRow.person == name
    if not on_matrix:  # display names are not unique, so only IRC's speakers count
        spoke = _spoke_as(folded) & ~MessageRow.person.startswith("@")
        named = or_(MessageRow.person == folded, MessageRow.account == folded, spoke)
    rows = select(MessageRow.person, MessageRow.account, func.count())
    rows = rows.where(_on(network), named, MessageRow.person != ME)
    found = session.execute(rows.group_by(MessageRow.person, MessageRow.account)).all()
    people = {Identity(person, None, account) for person, account, _ in found}
    people.add(Identity(name if on_matrix else folded))
    choices = Choices(session, network, people)
    for identity in people:
        order_erasure(session, network, identity, others={})
        choices.note_forgotten(identity, datetime.now(UTC))
    return sum(count for *_, count in found)


def erase_some(session: Session) -> bool:
    """Take a step of the newest order, so that a long one delays no other. False if none waits."""
    newest = select(ErasureRow).order_by(ErasureRow.id.desc()).limit(1).with_for_update()
    order = session.scalar(newest)
    if not order:
        return False
    theirs = _earlier(order) & _theirs(order)
    ids = session.scalars(select(MessageRow.id).where(theirs).limit(STEP)).all()
    touched = delete_messages(session, ids)
    budget = STEP - len(ids)
    for removal in _traces(order):
        channels = removal.apply(session, limit=budget)
        touched.update(channels)
        budget -= len(channels)
    if budget:
        touched |= _erase_from_shared_calls(session, order)
        _finish(session, order)
    count_erasure(session, touched)
    return True


def _traces(order: ErasureRow) -> Iterator[Removal]:
    """What else points at them. No row still matches once it is changed."""
    people = order.people
    earlier = _may_call_them(order)
    yield from command_output(MessageRow.channel_id.in_(order.channels))
    called = earlier & MessageRow.called_person.in_(people)
    yield Removal(MessageRow, called, {"called_person": None, "called_name": None})
    for columns in LIVE, HINDSIGHT:
        judged = earlier & getattr(MessageRow, columns["addressee_person"]).in_(people)
        yield Removal(MessageRow, judged, verdict_columns(None, columns))
    moves = _on(order.network, MembershipRow) & (MembershipRow.id + 0 <= order.last_movement)
    moved = moves & MembershipRow.person.in_(people)
    if order.shared_from is not None:
        yield Removal(MembershipRow, moved & _theirs(order, MembershipRow))
        return
    yield Removal(MembershipRow, moved)
    acted = moves & MembershipRow.other_person.in_(people)
    yield Removal(MembershipRow, acted, {"other_person": None, "other": None})


def _erase_from_shared_calls(session: Session, order: ErasureRow) -> set[int]:
    """Take them out of each line that calls several people. Returns the channels that changed."""
    shared = select(MessageRow.id, MessageRow.also_called)
    shared = shared.where(_may_call_them(order), MessageRow.also_called.is_not(None))
    touched: set[int] = set()
    for id, called in session.execute(shared).all():
        kept = tuple(other for other in called if other.person not in order.people)
        if kept != called:
            removal = Removal(MessageRow, MessageRow.id == id, {"also_called": kept})
            touched.update(removal.apply(session))
    return touched


def _finish(session: Session, order: ErasureRow) -> None:
    run = session.connection().execute
    ours = MuteRow.channel_id.in_(select(ChannelRow.id).filter_by(network=order.network))
    dismissals = delete(MuteRow).filter_by(kind="dismissed")
    if order.shared_from is None:
        run(dismissals.where(ours, MuteRow.person.in_(order.people)))
    # Earlier releases named a private conversation after its nick.
    private = select(ChannelRow.id).filter_by(network=order.network, private=True)
    named = ChannelRow.id.in_(order.channels) | ChannelRow.name.in_(order.people)
    renamed = session.scalars(private.where(named)).all()
    for channel in renamed:
        run(update(ChannelRow).filter_by(id=channel).values(name=uuid4().hex, alias=None))
    count_erasure(session, renamed)
    session.delete(order)


def _earlier(order: ErasureRow) -> ColumnElement[bool]:
    return _on(order.network) & (MessageRow.id + 0 <= order.last_message)


def _may_call_them(order: ErasureRow) -> ColumnElement[bool]:
    """If someone else has had their id, a call from before their first line is not to them."""
    return _earlier(order) & (MessageRow.id + 0 >= (order.shared_from or 0))


def _on(network: str, table: EventTable = MessageRow) -> ColumnElement[bool]:
    # The + 0 keeps SQLite off that column's index, and on a narrower one.
    return (table.channel_id + 0).in_(select(ChannelRow.id).filter_by(network=network))


def _spoke_as(nick: str | None) -> ColumnElement[bool]:
    return (func.lower(MessageRow.speaker) == nick) & text(SHORT_SPEAKER) if nick else false()


def _logged_in_as(account: str | None, table: EventTable = MessageRow) -> ColumnElement[bool]:
    """Lines under an account are that account's alone, whoever holds the nick."""
    return table.account == account if account else false()


def _theirs(order: ErasureRow, table: EventTable = MessageRow) -> ColumnElement[bool]:
    """The rows under their account, and those under one of their ids from their own host."""
    without_account = table.person.in_(order.people) & table.account.is_(None)
    if order.sources is not None:
        without_account &= table.host_hash.in_(order.sources) | table.connection.in_(order.sources)
    return (_logged_in_as(order.account, table) | without_account).self_group()
