"""Tells damage to the database from a fault that will pass, and explains both."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Engine, select
from sqlalchemy.exc import DBAPIError, OperationalError

from rarm.chat.errors import RarmError

from ..policy.reasons import Reason
from .tables import Base, MessageRow

SQLITE_DAMAGE = sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB
SQLITE_DAMAGE_WITHOUT_CODE = (
    "Could not decode to UTF-8",
    "unsupported file format",
    "no such table",
    "no such column",
)
POSTGRESQL_DAMAGE = "XX001", "XX002"  # to data, and to an index
TRANSIENT_ON_SQLITE = tuple(
    f"SQLITE_{fault}"
    for fault in ("BUSY", "LOCKED", "FULL", "IOERR", "CANTOPEN", "READONLY", "NOMEM", "PROTOCOL")
)
# Connections, a read-only standby, deadlocks, resources, locks, shutdowns and the disk.
TRANSIENT_ON_POSTGRESQL = "08", "25006", "40", "53", "55", "57", "58"

Unavailable = OperationalError  # the database is locked, full or out of reach


@contextmanager
def faults_explained() -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        raise explain(error) from None


def explain(error: DBAPIError) -> RarmError:
    if not is_damage(error):
        return RarmError(f"cannot use the database: {describe(error)}")
    if isinstance(error.orig, sqlite3.Error):
        return damaged(describe(error))
    return RarmError(f"the database is damaged ({describe(error)}): restore a backup")


def is_damage(error: DBAPIError) -> bool:
    """Whether the stored data is at fault, so that trying again cannot help."""
    if isinstance(error.orig, sqlite3.Error):
        primary_code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
        uncoded = describe(error).startswith(SQLITE_DAMAGE_WITHOUT_CODE)
        return primary_code in SQLITE_DAMAGE or uncoded
    return getattr(error.orig, "sqlstate", None) in POSTGRESQL_DAMAGE


def is_transient(error: DBAPIError) -> bool:
    """Whether the fault lies with the database's state, and not with what it was given."""
    if sqlite := getattr(error.orig, "sqlite_errorname", None):
        return str(sqlite).startswith(TRANSIENT_ON_SQLITE)
    if state := getattr(error.orig, "sqlstate", None):
        return str(state).startswith(TRANSIENT_ON_POSTGRESQL)
    return isinstance(error, OperationalError)  # the connection is lost


def describe(error: DBAPIError) -> str:
    """One line, without the text that sqlite3 quotes if it cannot decode it."""
    return str(error.orig).strip().partition("\n")[0].partition(" with text ")[0]


def verify(engine: Engine) -> None:
    """Read a whole SQLite file, as a query on a damaged index may just leave out some rows."""
    if engine.dialect.name != "sqlite":
        return
    with faults_explained(), engine.connect() as connection:
        try:
            found = connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar_one()
            if found != "ok":
                raise damaged(found.splitlines()[-1])
            _read_every_value(connection)  # that check does not look inside them
        except (TypeError, ValueError):
            raise damaged("a value is unreadable") from None


def _read_every_value(connection: Connection) -> None:
    for table in Base.metadata.sorted_tables:
        with connection.execute(select(table)) as rows:
            if any(bytes in map(type, row) for row in rows):
                raise ValueError("no column holds bytes")
    if set(connection.scalars(select(MessageRow.reason).distinct())) - {None, *Reason.__members__}:
        raise ValueError("an unknown reason")


def damaged(problem: str) -> RarmError:
    return RarmError(
        f"the database is damaged ({problem}): stop the bot and restore a backup, or salvage it "
        "with `umask 077; sqlite3 FILE .dump | sed 's/^ROLLBACK;.*/COMMIT;/' | sqlite3 NEW` "
        "and point store.url at NEW"
    )
