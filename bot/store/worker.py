"""Runs the store's transactions off the event loop, and waits out a locked or full database."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from sqlalchemy.exc import DBAPIError, OperationalError

from ..backoff import back_off
from .database import describe, explain, is_damage

logger = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")
TRANSIENT_ON_SQLITE = tuple(
    f"SQLITE_{fault}"
    for fault in ("BUSY", "LOCKED", "FULL", "IOERR", "CANTOPEN", "READONLY", "NOMEM", "PROTOCOL")
)
# Connections, a read-only standby, deadlocks, resources, locks, shutdowns and the disk.
TRANSIENT_ON_POSTGRESQL = "08", "25006", "40", "53", "55", "57", "58"


class StoreWorker:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "store")
        self.failing = False

    async def __call__(self, transaction: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Raises RarmError for a damaged database, and any fault that waiting cannot mend."""
        job = partial(transaction, *args, **kwargs)
        waits = back_off(0.5, 10)
        failed = False
        while True:
            try:
                result = await asyncio.get_running_loop().run_in_executor(self._thread, job)
            except DBAPIError as error:
                if is_damage(error):
                    raise explain(error) from None
                if not _is_transient(error):
                    raise
                self.failing = True
                failed = True
                logger.error(
                    "Cannot use the database: %s. Messages wait until it works.", describe(error)
                )
                await asyncio.sleep(next(waits))
            else:
                if failed:
                    self.failing = False
                    logger.info("The database works again.")
                return result


def _is_transient(error: DBAPIError) -> bool:
    """Whether the fault lies with the database's state, and not with what it was given."""
    if sqlite := getattr(error.orig, "sqlite_errorname", None):
        return str(sqlite).startswith(TRANSIENT_ON_SQLITE)
    if state := getattr(error.orig, "sqlstate", None):
        return str(state).startswith(TRANSIENT_ON_POSTGRESQL)
    return isinstance(error, OperationalError)  # the connection is lost
