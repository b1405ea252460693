"""The running bot: its networks, the store, the responding loop and the scheduled jobs."""

import asyncio
import logging
import signal
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rarm.model import RarmError, Tracker

from .answering import Answering
from .commands import parse_command
from .config import Config, ModelConfig, read_config
from .housekeeping import Housekeeping
from .network import Event, Heard, Network
from .pacing import Notices
from .reloading import reloaded
from .responders.chain import Chain, build_responders
from .responders.faq import Faq, read_faq
from .responding import Responding
from .settings import Settings
from .startup import Prepared
from .store.worker import StoreWorker

logger = logging.getLogger(__name__)

DRAIN_SECONDS = 10


class Bot:
    def __init__(self, prepared: Prepared, tracker: Tracker) -> None:
        self.store, self.networks, self.tracker = prepared.store, prepared.networks, tracker
        self.settings = Settings(prepared.config, {n.name: n for n in self.networks})
        self.run_query = StoreWorker()
        faq = Faq(prepared.faq, tracker.embed, prepared.config.responder.min_similarity)
        chain = Chain(faq, prepared.responders)
        self.answering = Answering(self.settings, self.store, self.run_query, chain)
        self.responding = Responding(self.answering, tracker)
        self.housekeeping = Housekeeping(self.responding, tracker)
        self._notices = Notices()
        self._stopping = asyncio.Event()
        self._heard = asyncio.Event()
        self._turn = asyncio.Lock()

    def stop(self) -> None:
        self._stopping.set()

    async def run(self) -> None:
        """Run until stopped, then finish what is under way. Raises if no network can work."""
        async with AsyncExitStack() as stack:
            if (monitoring := self.settings.config.monitoring).port:
                from .monitoring import Monitoring  # slow to import

                serving = Monitoring(self.answering).serving(monitoring.host, monitoring.port)
                await stack.enter_async_context(serving)
            self.housekeeping.start()
            stack.push_async_callback(self.housekeeping.stop)
            await self._serve()

    async def settle(self) -> None:
        """Return once what has been heard is decided, and the answers are sent."""
        await self._catch_up()
        if self.answering.under_way:
            await asyncio.wait(self.answering.under_way)
        await asyncio.gather(*(network.drain() for network in self.networks))
        await self._catch_up()

    async def reload(self, path: Path) -> None:
        """Take up a changed config. One with a mistake changes nothing."""
        try:
            config = reloaded(self.settings.config, read_config(path))
            chain = await asyncio.to_thread(self._chain, config)
        except RarmError as error:
            logger.error("Not reloaded: %s", error)
            return
        self.settings.config, self.answering.chain = config, chain
        self.answering.pacing.config = config.bot
        logger.info("Reloaded %s", path)
        await self.housekeeping.apply_retention()

    async def receive(self, network: str, events: Sequence[Event], cursor: str | None) -> None:
        heard = (event for event in events if isinstance(event, Heard))
        parsed = ((h.event_id, parse_command(h, self.settings.config.bot.prefix)) for h in heard)
        commands = {event_id: command.name for event_id, command in parsed if command}
        received = await self.run_query(self.store.add, network, events, cursor, commands)
        self.responding.forget(received.rewritten)
        if "forget" in commands.values():
            await self.housekeeping.finish_erasures()
        self.responding.unstored += received.unstored
        self._heard.set()
        for channel, person in received.newcomers:
            if self.settings.manners(channel).newcomer_notice and self._notices.allow(network):
                text = f"{channel.title} is logged. {'. '.join(self.settings.policy(channel))}"
                self.settings.networks[network].notify(channel.place, person, text)

    def _chain(self, config: Config) -> Chain:
        entries = read_faq(config.responder.faq, config.bot.prefix)
        faq = Faq(entries, self.tracker.embed, config.responder.min_similarity)
        return Chain(faq, build_responders(config.responders))

    async def _serve(self) -> None:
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
            tasks += self.answering.under_way
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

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


async def run_with_signals(bot: Bot, config: Path) -> None:
    loop, reloads = asyncio.get_running_loop(), set()
    with suppress(NotImplementedError):  # Windows
        loop.add_signal_handler(signal.SIGINT, bot.stop)
        loop.add_signal_handler(signal.SIGTERM, bot.stop)
        loop.add_signal_handler(
            signal.SIGHUP, lambda: reloads.add(loop.create_task(bot.reload(config)))
        )
    await bot.run()
