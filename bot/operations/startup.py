"""Opens all that a config names. This comes before the models, so that mistakes show at once."""

import socket
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rarm.chat.errors import RarmError

from ..config import Config, ModelConfig
from ..networks.interface import Network, NetworkConfig
from ..networks.kinds import build_network
from ..responders import Responder
from ..responders.kinds import build_responders
from ..responders.knowledge.library import read_faqs
from ..store import Store, Unavailable
from ..store.faults import faults_explained

if TYPE_CHECKING:
    from rarm.model import Tracker


@dataclass(frozen=True)
class Prepared:
    config: Config
    responders: dict[str, Responder]
    store: Store
    networks: list[Network]


@contextmanager
def prepare(config: Config) -> Iterator[Prepared]:
    networks = build_networks(config)
    read_faqs(config)
    responders = build_responders(config.responders)
    with ExitStack() as stack:
        store = stack.enter_context(closing(Store(config.store)))
        for network in networks:
            stack.enter_context(store.claim(network.name))
        with faults_explained(), suppress(Unavailable):
            store.finish_erasures()
            store.scrub(at_any_size=True)  # nobody is waiting for an answer yet
        for table in config.networks:
            stack.enter_context(table.own_server())
        yield Prepared(config, responders, store, networks)


def build_networks(config: Config) -> list[Network]:
    """This reads their secrets and certificates, and connects to nothing."""
    return [build_network(table, config.bot) for table in require_networks(config)]


def listen(host: str, port: int) -> socket.socket:
    """For /health and /metrics."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise RarmError(f"monitoring.port: {error.strerror}: choose another") from None


def require_networks(config: Config) -> list[NetworkConfig]:
    if not config.networks:
        raise RarmError("the config names no network: add an [[irc]] or a [[matrix]] table")
    return config.networks


def load_tracker(config: ModelConfig) -> "Tracker":
    from rarm.model import Tracker  # slow to import

    tracker = Tracker(weights=config.weights, encoder=config.encoder, device=config.device)
    # This builds the reader now, so that the channels' windows can fill the memory that it frees.
    tracker.observe("start", "someone", "I hear that rarm is starting", bot="rarm")
    tracker.forget("start")
    return tracker
