"""Clears erased text out of the database's files."""

import logging
from enum import Enum, auto

from sqlalchemy import Connection, Engine, select, update
from sqlalchemy.exc import OperationalError

from .database import BUSY_SECONDS, describe
from .tables import ChannelRow

logger = logging.getLogger(__name__)

QUICK_BYTES = 32 << 20  # a database of this size is rewritten well within a second
LOCK_MILLISECONDS = 200
TABLES = "messages", "movements", "channels", "restraints", "erasures"


class Files(Enum):
    """What the database's files hold of the text that was erased."""

    clean = auto()
    stray_copies = auto()  # they are too large to rewrite while the bot runs
    uncleared = auto()  # the disk is full, or another program is in the way


def scrub(engine: Engine, at_any_size: bool) -> Files:
    """SQLite overwrites a deleted row, but not the copy left by a move to another page."""
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        counts = select(ChannelRow.id, ChannelRow.erasures)
        due = connection.execute(counts.where(ChannelRow.erasures > ChannelRow.scrubbed)).all()
        if not due:
            return Files.clean
        clear = _clear_sqlite if engine.dialect.name == "sqlite" else _clear_postgresql
        try:
            if (files := clear(connection, at_any_size)) is Files.clean:
                for channel, count in due:
                    connection.execute(
                        update(ChannelRow).filter_by(id=channel).values(scrubbed=count)
                    )
        except OperationalError as error:
            logger.warning("Cannot clear erased text from the files yet: %s", describe(error))
            return Files.uncleared
    return files


def _clear_sqlite(connection: Connection, at_any_size: bool) -> Files:
    run = connection.exec_driver_sql
    size = run("PRAGMA page_count").scalar_one() * run("PRAGMA page_size").scalar_one()
    rewrite = at_any_size or size <= QUICK_BYTES

    def empty_the_log() -> bool:
        return not run("PRAGMA wal_checkpoint(TRUNCATE)").scalar()

    run(f"PRAGMA busy_timeout = {LOCK_MILLISECONDS}")
    try:
        emptied = empty_the_log()
        if emptied and rewrite:
            run("VACUUM")
            emptied = empty_the_log()
    finally:
        run(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
    if not emptied:
        logger.warning("Cannot clear erased text from the files yet: another program reads them")
        return Files.uncleared
    return Files.clean if rewrite else Files.stray_copies


def _clear_postgresql(connection: Connection, at_any_size: bool) -> Files:
    run = connection.exec_driver_sql
    size = sum(run(f"SELECT pg_total_relation_size('{table}')").scalar_one() for table in TABLES)
    if size > QUICK_BYTES and not at_any_size:
        return Files.stray_copies
    connection.detach()  # its setting must not return to the pool
    run(f"SET lock_timeout = {LOCK_MILLISECONDS}")
    run(f"VACUUM FULL {', '.join(TABLES)}")
    return Files.clean
