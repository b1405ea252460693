"""Erases a person from the tables, and then from the database's files."""

import logging
from datetime import UTC, datetime
from uuid import uuid4

from sqlalchemy import ColumnElement, Engine, delete, false, func, or_, select, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from ..values import ME
from .choices import Choices, Identity
from .database import describe
from .tables import HINDSIGHT, VERDICT, ChannelRow, ChoiceRow, MessageRow, MovementRow, RestraintRow

logger = logging.getLogger(__name__)

OPERATOR = "operator"  # the key of the choice that says when the operator last erased someone


def erase_person(session: Session, network: str, identity: Identity) -> set[int]:
    """Delete their messages on a network, and what came of them. Returns the channels affected."""
    run = session.connection().execute
    channels = select(ChannelRow.id).filter_by(network=network)
    here = MessageRow.channel_id.in_(channels)
    people = {identity.person, identity.nick or identity.person}
    people |= set(session.scalars(select(MessageRow.person).where(here, _by(identity)).distinct()))
    theirs = _by(identity) | MessageRow.person.in_(people) & MessageRow.account.is_(None)
    affected = set(session.scalars(select(MessageRow.channel_id).where(here, theirs).distinct()))
    touched, ids = MessageRow.channel_id.in_(affected), select(MessageRow.id).where(here, theirs)

    for columns in VERDICT, HINDSIGHT:
        _, addressee, _, _, actionable, reply_to, _ = (
            getattr(MessageRow, name) for name in columns
        )
        unjudged = dict.fromkeys(columns) | {actionable.key: False}
        run(
            update(MessageRow)
            .where(touched, addressee.in_(people) | reply_to.in_(ids))
            .values(unjudged)
        )
    answers = MessageRow.quoted.in_(ids) | MessageRow.aside  # a command's output may quote them
    run(delete(MessageRow).where(touched, MessageRow.person == ME, answers))
    run(update(MessageRow).where(touched, MessageRow.quoted.in_(ids)).values(quoted=None))
    called = update(MessageRow).where(touched, MessageRow.called_person.in_(people))
    run(called.values(called_person=None, called_name=None))
    run(delete(MessageRow).where(here, theirs))

    moves = MovementRow.channel_id.in_(channels)
    gone = (
        delete(MovementRow)
        .where(moves, MovementRow.person.in_(people))
        .returning(MovementRow.channel_id)
    )
    affected |= set(run(gone).scalars())
    acted = update(MovementRow).where(moves, MovementRow.other_person.in_(people))
    run(acted.values(other_person=None, other=None))
    dismissals = (
        delete(RestraintRow).filter_by(kind="dismissed").where(RestraintRow.person.in_(people))
    )
    run(dismissals.where(RestraintRow.channel_id.in_(channels)))
    # On IRC, a private conversation is named after its nick.
    for channel in session.scalars(
        channels.where(ChannelRow.private, ChannelRow.id.in_(affected))
    ).all():
        run(update(ChannelRow).filter_by(id=channel).values(name=uuid4().hex, alias=None))
    return affected


def erase_by_name(session: Session, network: str, name: str) -> int:
    """Erase whoever has a nick, an account or a user id. Returns the number of their messages."""
    here = MessageRow.channel_id.in_(select(ChannelRow.id).filter_by(network=network))
    on_matrix, folded = name.startswith("@"), name.lower()
    named = MessageRow.person == name
    if not on_matrix:  # display names are not unique, so only IRC's speakers count
        spoke = (func.lower(MessageRow.speaker) == folded) & ~MessageRow.person.startswith("@")
        named = or_(MessageRow.person == folded, MessageRow.account == folded, spoke)
    rows = select(MessageRow.person, MessageRow.account, func.count()).where(
        here, named, MessageRow.person != ME
    )
    found = session.execute(rows.group_by(MessageRow.person, MessageRow.account)).all()
    people = {Identity(person, None, account) for person, account, _ in found}
    people.add(Identity(name if on_matrix else folded))
    choices = Choices(session, network, people)
    for identity in people:
        erased = erase_person(session, network, identity)
        choices.note_forgotten(identity, datetime.now(UTC), bool(erased))
    session.merge(ChoiceRow(key=OPERATOR, forgotten=datetime.now(UTC)))
    return sum(count for *_, count in found)


def last_erasure(engine: Engine) -> datetime | None:
    """By the operator, whose process cannot reach the running bot's windows."""
    with engine.connect() as connection:
        return connection.scalar(select(ChoiceRow.forgotten).filter_by(key=OPERATOR))


def scrub(engine: Engine) -> bool:
    """Rewrite the files if someone has been erased. False if other users prevent it for now."""
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        started = datetime.now(UTC)
        if connection.scalar(select(ChoiceRow.key).filter_by(scrubbed=False).limit(1)) is None:
            return True
        try:
            if engine.dialect.name == "sqlite":
                connection.exec_driver_sql("VACUUM")
                if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                    return False
            else:
                connection.detach()  # its setting must not return to the pool
                connection.exec_driver_sql("SET lock_timeout = '2s'")
                connection.exec_driver_sql("VACUUM FULL messages, movements, channels, restraints")
            connection.execute(
                update(ChoiceRow).where(ChoiceRow.forgotten <= started).values(scrubbed=True)
            )
        except OperationalError as error:
            logger.warning("Cannot rewrite the database yet: %s", describe(error))
            return False
    return True


def _by(identity: Identity) -> ColumnElement[bool]:
    """Lines under an account are that account's alone, whoever holds the nick."""
    spoke = func.lower(MessageRow.speaker) == identity.nick if identity.nick else false()
    # A relayed speaker has a person id with an @ in it, and is not the nick's owner.
    by_name = (MessageRow.person == identity.person) | spoke & ~MessageRow.person.contains("@")
    by_account = MessageRow.account == identity.account if identity.account else false()
    return (MessageRow.person != ME) & (by_account | by_name & MessageRow.account.is_(None))
