"""Erases a person from the tables, and then from the database's files."""

import logging
from datetime import UTC, datetime
from uuid import uuid4

from sqlalchemy import ColumnElement, Engine, delete, false, func, or_, select, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from ..network import ME
from .choices import Choices, Identity
from .database import describe
from .tables import HINDSIGHT, VERDICT, Channel, Choice, Movement, Record, Restraint

logger = logging.getLogger(__name__)

OPERATOR = "operator"  # the key of the choice that says when the operator last erased someone


def erase_person(session: Session, network: str, identity: Identity) -> set[int]:
    """Delete their messages on a network, and what came of them. Returns the channels affected."""
    run = session.connection().execute
    channels = select(Channel.id).filter_by(network=network)
    here = Record.channel_id.in_(channels)
    people = {identity.person, identity.nick or identity.person}
    people |= set(session.scalars(select(Record.person).where(here, _by(identity)).distinct()))
    theirs = _by(identity) | Record.person.in_(people) & Record.account.is_(None)
    affected = set(session.scalars(select(Record.channel_id).where(here, theirs).distinct()))
    touched, ids = Record.channel_id.in_(affected), select(Record.id).where(here, theirs)

    for columns in VERDICT, HINDSIGHT:
        _, addressee, _, _, actionable, reply_to, _ = (getattr(Record, name) for name in columns)
        unjudged = dict.fromkeys(columns) | {actionable.key: False}
        run(
            update(Record)
            .where(touched, addressee.in_(people) | reply_to.in_(ids))
            .values(unjudged)
        )
    answers = Record.quoted.in_(ids) | Record.aside  # a command's output may quote them
    run(delete(Record).where(touched, Record.person == ME, answers))
    run(update(Record).where(touched, Record.quoted.in_(ids)).values(quoted=None))
    called = update(Record).where(touched, Record.called_person.in_(people))
    run(called.values(called_person=None, called_name=None))
    run(delete(Record).where(here, theirs))

    moves = Movement.channel_id.in_(channels)
    gone = delete(Movement).where(moves, Movement.person.in_(people)).returning(Movement.channel_id)
    affected |= set(run(gone).scalars())
    acted = update(Movement).where(moves, Movement.other_person.in_(people))
    run(acted.values(other_person=None, other=None))
    dismissals = delete(Restraint).filter_by(kind="dismissed").where(Restraint.person.in_(people))
    run(dismissals.where(Restraint.channel_id.in_(channels)))
    # On IRC, a private conversation is named after its nick.
    for channel in session.scalars(channels.where(Channel.private, Channel.id.in_(affected))).all():
        run(update(Channel).filter_by(id=channel).values(name=uuid4().hex, alias=None))
    return affected


def erase_by_name(session: Session, network: str, name: str) -> int:
    """Erase whoever has a nick, an account or a user id. Returns the number of their messages."""
    here = Record.channel_id.in_(select(Channel.id).filter_by(network=network))
    on_matrix, folded = name.startswith("@"), name.lower()
    named = Record.person == name
    if not on_matrix:  # display names are not unique, so only IRC's speakers count
        spoke = (func.lower(Record.speaker) == folded) & ~Record.person.startswith("@")
        named = or_(Record.person == folded, Record.account == folded, spoke)
    rows = select(Record.person, Record.account, func.count()).where(
        here, named, Record.person != ME
    )
    found = session.execute(rows.group_by(Record.person, Record.account)).all()
    people = {Identity(person, None, account) for person, account, _ in found}
    people.add(Identity(name if on_matrix else folded))
    choices = Choices(session, network, people)
    for identity in people:
        erased = erase_person(session, network, identity)
        choices.note_forgotten(identity, datetime.now(UTC), bool(erased))
    session.merge(Choice(key=OPERATOR, forgotten=datetime.now(UTC)))
    return sum(count for *_, count in found)


def last_erasure(engine: Engine) -> datetime | None:
    """By the operator, whose process cannot reach the running bot's windows."""
    with engine.connect() as connection:
        return connection.scalar(select(Choice.forgotten).filter_by(key=OPERATOR))


def scrub(engine: Engine) -> bool:
    """Rewrite the files if someone has been erased. False if other users prevent it for now."""
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        started = datetime.now(UTC)
        if connection.scalar(select(Choice.key).filter_by(scrubbed=False).limit(1)) is None:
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
                update(Choice).where(Choice.forgotten <= started).values(scrubbed=True)
            )
        except OperationalError as error:
            logger.warning("Cannot rewrite the database yet: %s", describe(error))
            return False
    return True


def _by(identity: Identity) -> ColumnElement[bool]:
    """Lines under an account are that account's alone, whoever holds the nick."""
    spoke = func.lower(Record.speaker) == identity.nick if identity.nick else false()
    # A relayed speaker has a person id with an @ in it, and is not the nick's owner.
    by_name = (Record.person == identity.person) | spoke & ~Record.person.contains("@")
    by_account = Record.account == identity.account if identity.account else false()
    return (Record.person != ME) & (by_account | by_name & Record.account.is_(None))
