"""The Prometheus metrics of the bot and of the service. docs/operating.md lists them."""

from functools import partial

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.responses import Response

SECONDS = 0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter = partial(Counter, registry=self.registry)
        gauge = partial(Gauge, registry=self.registry)
        histogram = partial(Histogram, registry=self.registry, buckets=SECONDS)
        self.messages = counter("rarm_messages", "Messages dealt with", ["network"])
        self.verdicts = counter("rarm_verdicts", "Verdicts", ["basis"])
        self.decisions = counter("rarm_decisions", "Decisions", ["reason"])
        self.answers = counter("rarm_answers", "Answers given", ["responder"])
        self.second_opinions = counter(
            "rarm_second_opinions", "Second opinions asked for", ["opinion"]
        )
        self.latency = histogram(
            "rarm_latency_seconds", "From a message to its verdict, or to its answer", ["until"]
        )
        self.queue = gauge("rarm_queue_depth", "Work that waits", ["queue"])
        self.connected = gauge("rarm_connected", "1 if logged in", ["network"])

    def response(self) -> Response:
        return Response(generate_latest(self.registry), media_type=CONTENT_TYPE_LATEST)
