"""Opens all that a config names. This comes before the models, so that mistakes show at once."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from rarm.model import RarmError

from .config import Config
from .config.networks import IrcConfig, MatrixConfig
from .irc.network import IrcNetwork
from .irc.server import local_server
from .network import Network
from .responders import Responder
from .responders.chain import build_responders
from .responders.faq import Entry, read_faq
from .store import Store


@dataclass(frozen=True)
class Prepared:
    config: Config
    faq: list[Entry]
    responders: dict[str, Responder]
    store: Store
    networks: list[Network]


@contextmanager
def prepare(config: Config) -> Iterator[Prepared]:
    networks = [build_network(table, config) for table in require_networks(config)]
    faq = read_faq(config.responder.faq, config.bot.prefix)
    responders = build_responders(config.responders)
    with ExitStack() as stack:
        store = stack.enter_context(closing(Store(config.store)))
        for network in networks:
            stack.enter_context(store.claim(network.name))
        for irc in config.irc:
            if irc.start_server:
                stack.enter_context(local_server(irc.address[1], irc.channels))
        yield Prepared(config, faq, responders, store, networks)


def require_networks(config: Config) -> list[IrcConfig | MatrixConfig]:
    if not config.networks:
        raise RarmError("the config names no network: add an [[irc]] or a [[matrix]] table")
    return config.networks


def build_network(table: IrcConfig | MatrixConfig, config: Config) -> Network:
    if isinstance(table, IrcConfig):
        return IrcNetwork(table, config.bot.label)
    from .matrix.network import MatrixNetwork  # slow to import

    return MatrixNetwork(table, config.bot)
