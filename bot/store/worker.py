"""Runs the store's transactions off the event loop, and waits out a locked or full database."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from sqlalchemy.exc import DBAPIError

from ..backoff import back_off
from .faults import describe, explain, is_damage, is_transient

logger = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")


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
                if not is_transient(error):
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
