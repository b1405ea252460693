"""Runs the store's transactions off the event loop, and waits out a locked or full database."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from sqlalchemy.exc import OperationalError

from ..backoff import back_off
from .database import describe

logger = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")


class StoreWorker:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "store")
        self.failing = False

    async def __call__(self, transaction: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        job, waits, failed = partial(transaction, *args, **kwargs), back_off(0.5, 10), False
        while True:
            try:
                result = await asyncio.get_running_loop().run_in_executor(self._thread, job)
            except OperationalError as error:
                self.failing = failed = True
                logger.error(
                    "Cannot use the database: %s. Messages wait until it works.", describe(error)
                )
                await asyncio.sleep(next(waits))
            else:
                if failed:
                    self.failing = False
                    logger.info("The database works again.")
                return result
