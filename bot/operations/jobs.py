"""The scheduled jobs: retention, erasure, hindsight, daily exports, docs and memory."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta

from apscheduler.job import Job
from apscheduler.schedulers.asyncio import AsyncIOScheduler

from rarm.chat.errors import RarmError

from ..config.current import CurrentConfig
from ..export.folder import ExportFolder
from ..judging.backlog import Backlog
from ..judging.hindsight import review_channel
from ..judging.live import Judge
from ..policy.mutes import Mutes
from ..store import Store, Unavailable
from ..store.eraser import Eraser
from ..store.faults import describe
from ..values import Channel
from .indexer import Indexer
from .memory import give_back_freed_memory

logger = logging.getLogger(__name__)
logging.getLogger("apscheduler").setLevel(logging.ERROR)  # a slow job may skip its next turn

HOUR = 3600
ERASURE_SECONDS = 15
TRIM_SECONDS = 10
FILE_SECONDS = 15
DOCS_SECONDS = 900
REVIEWED_AT_ONCE = 2  # channels, each of which keeps one core busy


class Jobs:
    def __init__(
        self,
        current: CurrentConfig,
        store: Store,
        exports: ExportFolder,
        backlog: Backlog,
        judge: Judge,
        mutes: Mutes,
        indexer: Indexer,
    ) -> None:
        self.current = current
        self.store = store
        self.exports = exports
        self.backlog = backlog
        self.judge = judge
        self.run = store.run
        self._mutes = mutes
        self._indexer = indexer
        # APScheduler drops a job that starts a second late, unless told not to.
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        self._threads = ThreadPoolExecutor(REVIEWED_AT_ONCE, "housekeeping")
        self._reviewing = asyncio.Lock()
        self._stopping = threading.Event()
        self._retaining = asyncio.Lock()
        self._file_fault: str | None = None
        self.eraser = Eraser(store)
        self._retention = self._every(HOUR, self.apply_retention)

    def start(self) -> None:
        wait = 60 * self.current.config.model.hindsight_minutes
        self._every(FILE_SECONDS, self.watch_the_file)
        self._every(ERASURE_SECONDS, self.eraser.finish)
        self._every(max(1, wait / 5), self.add_hindsight)
        self._every(HOUR, self.export_days)
        self._every(DOCS_SECONDS, self._indexer.catch_up)
        self._every(TRIM_SECONDS, give_back_freed_memory)
        self._scheduler.start()

    async def stop(self) -> None:
        self._stopping.set()
        self._indexer.stop()
        self._scheduler.shutdown(wait=False)
        await asyncio.to_thread(self._threads.shutdown, cancel_futures=True)

    async def apply_retention(self) -> None:
        async with self._retaining:
            now = datetime.now(UTC)
            channels = await self.run(self._own_channels)
            days = self._retention_days(channels)
            await self.run(self.store.retention.purge, now, days)
            self._mutes.discard(await self.run(self.store.retention.end_mutes, now, days.keys()))
            await self.run(self.exports.clear, channels, now)

    @asynccontextmanager
    async def retention_changing(self) -> AsyncIterator[None]:
        """Around a change of config. A shorter retention leaves an hour in which to undo it."""
        async with self._retaining:
            channels = await self.run(self._own_channels)
            before = self._retention_days(channels)
            yield
            after = self._retention_days(channels)
            longer = {id: days for id, days in after.items() if days > before[id]}
            await self.run(self.store.retention.set_days, longer)
            if shorter := {id: days for id, days in after.items() if days < before[id]}:
                due = datetime.now(UTC) + timedelta(seconds=HOUR)
                self._retention.modify(next_run_time=due)
                expiring = await self.run(self.store.retention.count_expired, due, shorter)
                logger.warning(
                    "The shorter retention will delete %d of the stored lines in an hour. "
                    "To keep them, raise retention_days and reload",
                    expiring,
                )

    async def watch_the_file(self) -> None:
        fault = self.store.file_fault()
        if fault and fault != self._file_fault:
            logger.error("The database: %s", fault)
        self._file_fault = fault

    async def add_hindsight(self) -> None:
        async with self._reviewing:
            channels = iter(await self.run(self._own_channels))  # the workers share it
            await asyncio.gather(
                *(self._in_background(self._review, channels) for _ in range(REVIEWED_AT_ONCE))
            )

    async def export_days(self) -> None:
        if self.current.config.export.daily:
            await self.add_hindsight()
            await self._in_background(self.exports.write_days, await self.run(self._own_channels))

    def _review(self, channel: Channel) -> None:
        wait = timedelta(minutes=self.current.config.model.hindsight_minutes)
        review_channel(self.store, self.judge, channel, wait, self._stopping)

    async def _in_background(
        self, work: Callable[[Channel], None], channels: Iterable[Channel]
    ) -> None:
        """Do the work for each public channel. What fails is tried again at the job's next turn."""
        for channel in channels:
            while self.backlog.behind:  # live verdicts come first
                await asyncio.sleep(1)
            if channel.private or self._stopping.is_set():
                continue
            try:
                await asyncio.get_running_loop().run_in_executor(self._threads, work, channel)
            except Unavailable as error:
                logger.warning("%s: a job must wait: %s", channel.title, describe(error))
            except Exception as error:
                unforeseen = not isinstance(error, RarmError | OSError)
                logger.error("%s: a job failed: %s", channel.title, error, exc_info=unforeseen)

    def _retention_days(self, channels: Iterable[Channel]) -> dict[int, float]:
        return {channel.id: self.current.retention_days(channel) for channel in channels}

    def _own_channels(self) -> list[Channel]:
        return [c for c in self.store.channels() if c.network in self.backlog.networks]

    def _every(self, seconds: float, job: Callable[[], Awaitable[object]]) -> Job:
        async def until_stopped() -> None:
            with suppress(asyncio.CancelledError):  # APScheduler would log it as a failure
                await job()

        now = datetime.now(UTC)
        return self._scheduler.add_job(
            until_stopped, "interval", name=job.__name__, seconds=seconds, next_run_time=now
        )
