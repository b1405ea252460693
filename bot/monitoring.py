"""The running bot's /health and /metrics."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from sqlalchemy.exc import OperationalError

from rarm.model import RarmError

from .answering import Answering
from .gate import MAY_ANSWER, Reason
from .metrics import Metrics
from .store.tables import Record


class Monitoring:
    def __init__(self, answering: Answering) -> None:
        self.answering, self.networks = answering, answering.settings.networks
        self.metrics = Metrics()
        answering.listeners.append(self._count)

    @asynccontextmanager
    async def serving(self, host: str, port: int) -> AsyncIterator[None]:
        app = web.Application()
        app.add_routes([web.get("/health", self._health), web.get("/metrics", self._metrics)])
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, host, port).start()
            except OSError as error:
                raise RarmError(f"monitoring.port: {error.strerror}: choose another") from None
            yield
        finally:
            await runner.cleanup()

    def _count(self, record: Record) -> None:
        reason, metrics = Reason[record.reason or "unjudged"], self.metrics
        metrics.messages.labels(record.channel.network).inc()
        metrics.verdicts.labels(record.basis or "unjudged").inc()
        metrics.decisions.labels(reason.name).inc()
        if answered := reason in (*MAY_ANSWER, Reason.unknown):
            metrics.answers.labels(
                record.responder or ("command" if record.aside else "none")
            ).inc()
        if not record.history:
            seconds = (datetime.now(UTC) - record.time).total_seconds()
            metrics.latency.labels("answer" if answered else "verdict").observe(seconds)

    async def _health(self, _: web.Request) -> web.Response:
        networks = {name: network.connected for name, network in self.networks.items()}
        store = not self.answering.run.failing
        healthy = store and all(networks.values())
        report = {"healthy": healthy, "store": store, "networks": networks}
        return web.json_response(report, status=200 if healthy else 503)

    async def _metrics(self, _: web.Request) -> web.Response:
        queue = self.metrics.queue
        with suppress(OperationalError):
            count = self.answering.store.count_undecided
            queue.labels("models").set(await asyncio.to_thread(count, list(self.networks)))
        queue.labels("responders").set(len(self.answering.under_way))
        queue.labels("networks").set(sum(network.backlog for network in self.networks.values()))
        for name, network in self.networks.items():
            self.metrics.connected.labels(name).set(network.connected)
        body = generate_latest(self.metrics.registry)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})
