"""Notices a SQLite file that is deleted or replaced while it is open, as SQLite itself does not."""

import os
import sqlite3
from pathlib import Path

from sqlalchemy import Engine, event


class SqliteFile:
    def __init__(self, engine: Engine) -> None:
        self._path = Path(engine.url.database or "")
        self._opened = self._path.stat()
        event.listen(engine, "do_connect", self._refuse_another)

    def fault(self) -> str | None:
        try:
            if os.path.samestat(self._opened, self._path.stat()):
                return None
        except FileNotFoundError:
            pass
        except OSError as error:
            return f"cannot find {self._path}: {error.strerror}"
        return (
            f"{self._path} was deleted or replaced, so what is stored now will be lost: "
            "move it back, or restart the bot"
        )

    def _refuse_another(self, *_: object) -> None:
        """A new connection would make an empty database, or mix this one's log into another."""
        if fault := self.fault():
            raise sqlite3.OperationalError(fault)
