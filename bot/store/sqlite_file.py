"""Notices a SQLite file that is deleted or replaced while it is open, as SQLite itself does not."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Engine, event


class SqliteFile:
    """The database, its write-ahead log and that log's index."""

    def __init__(self, engine: Engine) -> None:
        self._path = Path(engine.url.database or "")
        self._opened = self._path.stat()
        with engine.connect() as connection:  # the logs exist while the pool keeps this open
            connection.exec_driver_sql("PRAGMA schema_version").all()
        logs = (Path(f"{self._path.resolve()}-{suffix}") for suffix in ("wal", "shm"))
        self._logs = {log: log.stat() for log in logs}
        event.listen(engine, "do_connect", self._refuse_another)
        event.listen(engine, "checkin", self._rescue_log)
        event.listen(engine, "engine_disposed", self._forget_logs)

    def fault(self) -> str | None:
        if change := _change(self._path, self._opened):
            return f"{change}, so what is stored now will be lost: move it back, or restart the bot"
        if change := self._log_change():
            return f"{change}: restart the bot before another program opens the database"
        return None

    def _log_change(self) -> str | None:
        changes = (_change(log, opened) for log, opened in self._logs.items())
        return next(filter(None, changes), None)

    def _refuse_another(self, *_: object) -> None:
        """A new connection would make an empty database, or mix this one's log into another."""
        if fault := self.fault():
            raise sqlite3.OperationalError(fault)

    def _rescue_log(self, connection: sqlite3.Connection | None, _: object) -> None:
        """A deleted log dies with the process, so each transaction is copied out of it."""
        if connection and self._log_change():
            with suppress(sqlite3.Error):  # the next transaction tries again
                connection.execute("PRAGMA wal_checkpoint").fetchall()

    def _forget_logs(self, _: Engine) -> None:
        self._logs = {}  # SQLite deletes them with its last connection


def _change(path: Path, opened: os.stat_result) -> str | None:
    try:
        if os.path.samestat(opened, path.stat()):
            return None
    except FileNotFoundError:
        pass
    except OSError as error:
        return f"{path} cannot be found ({error.strerror})"
    return f"{path} was deleted or replaced"
