"""The running bot: builds its parts, runs them, and stops them in good order."""

import asyncio
import logging
import signal
import threading
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

from rarm.chat.errors import RarmError
from rarm.model import Tracker

from .background import Background
from .commands import Commands
from .config.current import CurrentConfig
from .export.folder import ExportFolder
from .judging.backlog import Backlog
from .judging.doubts import Doubts
from .judging.live import Judge
from .judging.second_opinion import build_second_opinion
from .networks.audience import Audience
from .networks.events import Event
from .networks.interface import Inbox, Network
from .operations.indexer import Indexer
from .operations.jobs import Jobs
from .operations.lateness import LateCalls
from .operations.newcomers import Newcomers
from .operations.reloader import Reloader
from .operations.startup import Prepared
from .pipeline import Pipeline
from .policy.mutes import Mutes
from .policy.state import PolicyState
from .responders.asking import Responders
from .responders.chain import Chain
from .responders.dialogue import Dialogue
from .responders.knowledge.library import Library
from .values import Channel

logger = logging.getLogger(__name__)

DRAIN_SECONDS = 10


class Bot:
    def __init__(self, prepared: Prepared, tracker: Tracker) -> None:
        store = prepared.store
        networks = {network.name: network for network in prepared.networks}
        current = CurrentConfig(prepared.config, networks)
        self.networks = prepared.networks
        self.tracker = tracker
        self.current = current
        self.store = store
        self._by_name = networks
        self.background = Background()
        self.exports = ExportFolder(current, store)
        mutes = Mutes(store.mutes())
        chain = Chain(Library(prepared.config, [tracker.encoder]), prepared.responders)
        self.responders = Responders(current, store, self._audience, chain)
        self.backlog = Backlog(store, networks)
        judge = Judge(tracker, store.history, lambda c: networks[c.network].my_name(c))
        second_opinion = build_second_opinion(prepared.config)
        doubts = Doubts(current, store, judge, self._audience, second_opinion)
        self.indexer = Indexer(self.responders)
        self.jobs = Jobs(current, store, self.exports, self.backlog, judge, mutes, self.indexer)
        self.reloader = Reloader(current, self.responders, doubts, self.jobs, tracker.encoder)
        commands = Commands(
            current,
            store,
            self.jobs.eraser,
            mutes,
            audience=self._audience,
            moderates=lambda channel, post: networks[channel.network].moderates(channel, post),
            start_export=lambda post, since: self.background.start(
                self.exports.send_to_moderator(networks[post.channel.network], post, since)
            ),
        )
        policy = PolicyState(mutes)
        self.pipeline = Pipeline(
            current=current,
            store=store,
            backlog=self.backlog,
            judge=judge,
            second_opinions=doubts,
            policy=policy,
            commands=commands,
            dialogue=Dialogue(store, policy.exchanges, self.responders),
            background=self.background,
            audience=self._audience,
            send=lambda network, dispatch: networks[network].send(dispatch),
            typing=lambda channel: networks[channel.network].typing(channel),
        )
        self._newcomers = Newcomers(current)
        self.pipeline.listeners.append(LateCalls().note)
        self._stopping = asyncio.Event()
        self._heard = asyncio.Event()

    def stop(self) -> None:
        self._stopping.set()

    async def reload(self, path: Path) -> None:
        if await self.reloader.reload(path):
            await self.indexer.read_again()

    async def run(self) -> None:
        """Run until stopped, then finish what is under way. Raises if no network can work."""
        async with AsyncExitStack() as stack:
            address = self.current.config.monitoring
            if address.port:
                from .operations.monitoring import Monitoring  # slow to import

                stages = {
                    "intake": self.pipeline.intake_health,
                    "judging": self.pipeline.judge.health,
                }
                monitoring = Monitoring(
                    self._by_name, self.store, self.backlog, self.background, stages
                )
                self.pipeline.listeners.append(monitoring.count)
                await stack.enter_async_context(monitoring.serving(address.host, address.port))
            self.jobs.start()
            stack.push_async_callback(self.jobs.stop)
            await self._serve()

    async def settle(self) -> None:
        """Return once what has been heard is decided, and the answers are sent."""
        await self.pipeline.catch_up()
        await self.background.wait()
        await asyncio.gather(*(network.drain() for network in self.networks))
        await self.background.wait()
        await self.pipeline.catch_up()

    async def receive(self, network: str, events: Sequence[Event], cursor: str | None) -> None:
        newcomers = await self.pipeline.receive(network, events, cursor)
        self._heard.set()
        for channel, person in newcomers:
            self._newcomers.greet(self._by_name[network], channel, person)

    def _audience(self, channel: Channel) -> Audience:
        return self._by_name[channel.network].audience(channel)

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
            tasks += self.background.tasks
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _connect(self, network: Network) -> None:
        deliver = partial(self.receive, network.name)
        cursor = partial(self.store.run, self.store.cursor, network.name)
        try:
            await network.run(Inbox(deliver, cursor))
        except RarmError as error:
            logger.error("%s: stopped: %s", network.name, error)
        except Exception:
            logger.exception("%s: stopped by a fault", network.name)

    async def _respond(self) -> None:
        while True:
            await self.pipeline.catch_up()
            await self._heard.wait()
            self._heard.clear()

    async def _drain(self, connections: asyncio.Future[list[None]]) -> None:
        """Send the waiting answers, hang up, and deal with what was heard meanwhile."""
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
            await asyncio.wait_for(self.pipeline.catch_up(), DRAIN_SECONDS)


async def run_with_signals(bot: Bot, config: Path, early_sighup: threading.Event) -> None:
    loop = asyncio.get_running_loop()
    reloads = Background()
    with suppress(NotImplementedError):  # Windows
        loop.add_signal_handler(signal.SIGINT, bot.stop)
        loop.add_signal_handler(signal.SIGTERM, bot.stop)
        loop.add_signal_handler(signal.SIGHUP, lambda: reloads.start(bot.reload(config)))
    if early_sighup.is_set():
        await bot.reloader.reload(config)  # before the outdated config can delete or say anything
    await bot.run()
