"""The Prometheus metrics of the bot and of the service. docs/operating.md lists them."""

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
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.messages = Counter(
            "rarm_messages", "Messages dealt with", ["network"], registry=registry
        )
        self.verdicts = Counter("rarm_verdicts", "Verdicts", ["basis"], registry=registry)
        self.decisions = Counter("rarm_decisions", "Decisions", ["reason"], registry=registry)
        self.answers = Counter("rarm_answers", "Answers given", ["responder"], registry=registry)
        self.second_opinions = Counter(
            "rarm_second_opinions", "Second opinions asked for", ["opinion"], registry=registry
        )
        self.latency = Histogram(
            "rarm_latency_seconds",
            "From a message to its verdict, or to its answer",
            ["until"],
            buckets=SECONDS,
            registry=registry,
        )
        self.queue = Gauge("rarm_queue_depth", "Work that waits", ["queue"], registry=registry)
        self.connected = Gauge("rarm_connected", "1 if logged in", ["network"], registry=registry)

    def response(self) -> Response:
        return Response(generate_latest(self.registry), media_type=CONTENT_TYPE_LATEST)
