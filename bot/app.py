"""The running bot: its networks, the store, the responding loop and the scheduled jobs."""

import asyncio
import logging
import signal
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from rarm.model import RarmError, Tracker

from .commands import parse_command
from .config import ModelConfig
from .faq import Faq
from .network import Event, Heard, Network
from .responding import Responding
from .startup import Prepared
from .store.worker import StoreWorker

logger = logging.getLogger(__name__)

DRAIN_SECONDS = 10


class Bot:
    def __init__(self, prepared: Prepared, tracker: Tracker) -> None:
        self.config, self.store, self.networks = prepared.config, prepared.store, prepared.networks
        self.run_query = StoreWorker()
        faq = Faq(prepared.faq, tracker.embed, self.config.responder.min_similarity)
        by_name = {network.name: network for network in self.networks}
        self.responding = Responding(
            self.config.bot, by_name, self.store, self.run_query, tracker, faq
        )
        self._stopping = asyncio.Event()
        self._heard = asyncio.Event()
        self._turn = asyncio.Lock()

    def stop(self) -> None:
        self._stopping.set()

    async def run(self) -> None:
        """Run until stopped, then finish what is under way. Raises if no network can work."""
        scheduler = AsyncIOScheduler(timezone=UTC)
        # APScheduler drops a job that starts a second late, unless told not to.
        scheduler.add_job(
            self.apply_retention,
            "interval",
            hours=1,
            next_run_time=datetime.now(UTC),
            misfire_grace_time=None,
        )
        scheduler.start()
        connections = asyncio.gather(*map(self._connect, self.networks))
        responding = asyncio.create_task(self._respond())
        stopping = asyncio.create_task(self._stopping.wait())
        tasks: list[asyncio.Future[Any]] = [connections, responding, stopping]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            if responding.done():
                responding.result()
            if not stopping.done():
                raise RarmError("no network is left to run on")
            await self._drain(connections)
        finally:
            scheduler.shutdown(wait=False)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def settle(self) -> None:
        """Return once what has been heard is decided, and the answers are sent."""
        await self._catch_up()
        await asyncio.gather(*(network.drain() for network in self.networks))
        await self._catch_up()

    async def apply_retention(self) -> None:
        self.responding.forget(await self.run_query(self.store.purge, datetime.now(UTC)))

    async def receive(self, network: str, events: Sequence[Event], cursor: str | None) -> None:
        heard = (event for event in events if isinstance(event, Heard))
        commands = {h.event_id for h in heard if parse_command(h, self.config.bot.prefix)}
        self.responding.forget(
            await self.run_query(self.store.add, network, events, cursor, commands)
        )
        self._heard.set()

    async def _connect(self, network: Network) -> None:
        try:
            await network.run(_Inbox(self, network.name))
        except RarmError as error:
            logger.error("%s: stopped: %s", network.name, error)
        except Exception:
            logger.exception("%s: stopped by a fault", network.name)

    async def _respond(self) -> None:
        while True:
            await self._catch_up()
            await self._heard.wait()
            self._heard.clear()

    async def _catch_up(self) -> None:
        async with self._turn:
            await self.responding.catch_up()

    async def _drain(self, connections: asyncio.Future[list[None]]) -> None:
        logger.info("Stopping")
        with suppress(TimeoutError):
            await asyncio.wait_for(self.settle(), DRAIN_SECONDS)
        for network in self.networks:
            network.stop()
        try:
            async with asyncio.timeout(DRAIN_SECONDS):
                await connections
        except TimeoutError:
            raise RarmError("stopped before the last messages could be stored") from None
        with suppress(TimeoutError):
            await asyncio.wait_for(self._catch_up(), DRAIN_SECONDS)


@dataclass(frozen=True)
class _Inbox:
    bot: Bot
    network: str

    async def deliver(self, events: Sequence[Event], cursor: str | None = None) -> None:
        await self.bot.receive(self.network, events, cursor)

    async def cursor(self) -> str | None:
        return await self.bot.run_query(self.bot.store.cursor, self.network)


def load_tracker(config: ModelConfig) -> Tracker:
    return Tracker(weights=config.weights, encoder=config.encoder, device=config.device)


async def run_until_signal(bot: Bot) -> None:
    for number in signal.SIGINT, signal.SIGTERM:
        with suppress(NotImplementedError):  # Windows
            asyncio.get_running_loop().add_signal_handler(number, bot.stop)
    await bot.run()
