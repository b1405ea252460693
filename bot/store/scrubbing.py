"""Clears erased text out of the database's files."""

import logging
import time
from enum import Enum, auto

from sqlalchemy import Connection, Engine, Table, exists, select, text, update
from sqlalchemy.exc import OperationalError, ProgrammingError

from .database import BUSY_SECONDS
from .faults import describe
from .tables import Base, ChannelRow, SafeText

logger = logging.getLogger(__name__)

QUICK_BYTES = 32 << 20  # a database of this size is rewritten well within a second
LOCK_MILLISECONDS = 200
OLDER_TRANSACTIONS = text("""
    SELECT count(*) FROM pg_stat_activity
    WHERE pid <> pg_backend_pid() AND backend_type IS DISTINCT FROM 'autovacuum worker'
    AND (
        age(backend_xid) > age(CAST(:now AS xid))
        OR datname = current_database() AND age(backend_xmin) >= age(CAST(:now AS xid))
    )
""")
OWNS_DATABASE = text(
    "SELECT pg_has_role(datdba, 'USAGE') FROM pg_database WHERE datname = current_database()"
)


class Files(Enum):
    """What the database's files hold of the text that was erased."""

    clean = auto()
    stray_copies = auto()  # they are large, and wait for their next rewrite
    uncleared = auto()  # the disk is full, or another program is in the way


class _InUse(Exception):
    """Another program can still see the erased rows, so the database keeps them."""


def scrub(engine: Engine, at_any_size: bool) -> Files:
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        counts = select(ChannelRow.id, ChannelRow.erasures)
        due = connection.execute(counts.where(ChannelRow.erasures > ChannelRow.scrubbed)).all()
        if not due:
            return Files.clean
        clear = _clear_sqlite if engine.dialect.name == "sqlite" else _clear_postgresql
        try:
            files = clear(connection, at_any_size)
            if files is Files.clean:
                for id, count in due:
                    connection.execute(update(ChannelRow).filter_by(id=id).values(scrubbed=count))
            return files
        except _InUse:
            problem = "another program reads them"
        except (OperationalError, ProgrammingError) as error:  # the latter for a lack of rights
            problem = describe(error)
    logger.warning("Cannot clear erased text from the files yet: %s", problem)
    return Files.uncleared


def _clear_sqlite(connection: Connection, at_any_size: bool) -> Files:
    """SQLite overwrites a deleted row, but not the copy left by a move to another page."""
    run = connection.exec_driver_sql
    size = run("PRAGMA page_count").scalar_one() * run("PRAGMA page_size").scalar_one()

    def empty_the_log() -> None:
        if run("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
            raise _InUse

    run(f"PRAGMA busy_timeout = {LOCK_MILLISECONDS}")
    try:
        empty_the_log()
        if size > QUICK_BYTES and not at_any_size:
            return Files.stray_copies
        run("VACUUM")
        empty_the_log()
    finally:
        run(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
    return Files.clean


def _clear_postgresql(connection: Connection, at_any_size: bool) -> Files:
    run = connection.exec_driver_sql
    tables = Base.metadata.tables
    size = sum(run(f"SELECT pg_total_relation_size('{name}')").scalar_one() for name in tables)
    if size > QUICK_BYTES and not at_any_size:
        return Files.stray_copies
    connection.detach()  # its setting must not return to the pool
    run(f"SET lock_timeout = {LOCK_MILLISECONDS}")
    for table in tables.values():
        _renew_statistics(connection, table)
    _outwait_older_transactions(connection)
    run(f"VACUUM FULL {', '.join(tables)}, pg_statistic")
    if not connection.scalar(OWNS_DATABASE):  # PostgreSQL has then skipped pg_statistic
        logger.error(
            "Old samples of erased text may stay in pg_statistic's file: "
            "give the bot's role the database, with ALTER DATABASE ... OWNER TO"
        )
    return Files.clean


def _renew_statistics(connection: Connection, table: Table) -> None:
    """The query planner's statistics hold samples of each column's values."""
    if connection.scalar(select(exists(table.select()))):
        connection.exec_driver_sql(f"ANALYZE {table.name}")
        return
    # ANALYZE leaves an empty table's old samples. Restating a column's type drops them.
    texts = [column.name for column in table.columns if isinstance(column.type, SafeText)]
    changes = ", ".join(f'ALTER "{name}" TYPE text' for name in texts)
    connection.exec_driver_sql(f"ALTER TABLE {table.name} {changes}")


def _outwait_older_transactions(connection: Connection) -> None:
    """Even VACUUM FULL keeps the rows that one of them could see."""
    now = connection.exec_driver_sql("SELECT pg_current_xact_id()::xid::text").scalar_one()
    for _ in range(10):
        if not connection.scalar(OLDER_TRANSACTIONS, {"now": now}):
            return
        time.sleep(0.1)
    raise _InUse
