"""Keeps two bots off one network's messages, where each would answer for the other."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from zlib import crc32

from filelock import FileLock, Timeout
from sqlalchemy import Engine, func, select
from sqlalchemy.exc import DBAPIError, OperationalError

from rarm.chat.errors import RarmError

# PostgreSQL releases a killed bot's lock only once it notices that the connection has closed.
PATIENCE_MILLISECONDS = 3000
LOCK_NOT_AVAILABLE = "55P03"


def claim(engine: Engine, network: str) -> AbstractContextManager[None]:
    lock = _file_lock if engine.dialect.name == "sqlite" else _advisory_lock
    return lock(engine, network)


@contextmanager
def _file_lock(engine: Engine, network: str) -> Iterator[None]:
    try:
        lock = FileLock(f"{engine.url.database}.{network}.lock").acquire(timeout=0)
    except Timeout:
        raise _taken(engine, network) from None
    with lock:
        yield


@contextmanager
def _advisory_lock(engine: Engine, network: str) -> Iterator[None]:
    key = crc32(network.encode())
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.detach()  # its setting must not return to the pool
        connection.exec_driver_sql(f"SET lock_timeout = {PATIENCE_MILLISECONDS}")
        try:
            connection.execute(select(func.pg_advisory_lock(key)))
        except OperationalError as error:
            if getattr(error.orig, "sqlstate", None) != LOCK_NOT_AVAILABLE:
                raise
            raise _taken(engine, network) from None
        try:
            yield
        finally:
            with suppress(DBAPIError):  # a lost connection holds no lock
                connection.execute(select(func.pg_advisory_unlock(key)))


def _taken(engine: Engine, network: str) -> RarmError:
    return RarmError(
        f'another bot is running with the network name "{network}" on {engine.url}: '
        "stop it, or give this network another name"
    )
