"""The running bot's /health and /metrics."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ..background import Background
from ..health import StageHealth
from ..judging.backlog import Backlog
from ..networks.interface import Network
from ..store import Record, Store, Unavailable
from .metrics import Metrics
from .startup import listen


@dataclass(frozen=True)
class Monitoring:
    networks: Mapping[str, Network]
    store: Store
    backlog: Backlog
    background: Background
    stages: Mapping[str, StageHealth]
    metrics: Metrics = field(default_factory=Metrics)

    @asynccontextmanager
    async def serving(self, host: str, port: int) -> AsyncIterator[None]:
        app = Starlette(routes=[Route("/health", self._health), Route("/metrics", self._report)])
        listening = listen(host, port)
        server = _Server(uvicorn.Config(app, lifespan="off", log_config=None, access_log=False))
        serving = asyncio.create_task(server.serve([listening]))
        try:
            yield
        finally:
            server.should_exit = True
            await serving

    def count(self, record: Record) -> None:
        post = record.post
        decision = record.decision
        metrics = self.metrics
        assert decision
        metrics.messages.labels(post.channel.network).inc()
        metrics.verdicts.labels(record.verdict.basis if record.verdict else "unjudged").inc()
        metrics.decisions.labels(decision.reason.name).inc()
        if record.verdict and record.verdict.second_opinion:
            metrics.second_opinions.labels(record.verdict.second_opinion).inc()
        if decision.speaks:
            otherwise = "command" if post.is_command else "none"
            metrics.answers.labels(decision.responder or otherwise).inc()
        if not post.history:
            seconds = (datetime.now(UTC) - post.time).total_seconds()
            metrics.latency.labels("answer" if decision.speaks else "verdict").observe(seconds)

    async def _health(self, _: Request) -> Response:
        networks = {name: network.connected for name, network in self.networks.items()}
        fault = self.store.file_fault()
        parts = {"store": not self.store.run.failing and not fault}
        parts |= {name: health.alive for name, health in self.stages.items()}
        parts["sending"] = all(network.sending.alive for network in self.networks.values())
        healthy = all(parts.values()) and all(networks.values())
        # A restart cures no refusal, and any user can cause one, so they leave the status alone.
        refusals = {name: list(network.refusals) for name, network in self.networks.items()}
        report = {"healthy": healthy, **parts, "networks": networks, "refusals": refusals}
        if fault:
            report["error"] = fault
        return JSONResponse(report, 200 if healthy else 503)

    async def _report(self, _: Request) -> Response:
        queue = self.metrics.queue
        with suppress(Unavailable):
            queue.labels("models").set(await asyncio.to_thread(self.backlog.count))
        queue.labels("responders").set(len(self.background.tasks))
        queue.labels("networks").set(sum(network.backlog for network in self.networks.values()))
        for name, network in self.networks.items():
            self.metrics.connected.labels(name).set(network.connected)
        return self.metrics.response()


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The bot has signal handlers of its own, which uvicorn must not replace."""
        yield
