"""Opens all that a config names. This comes before the models, so that mistakes show at once."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from rarm.model import RarmError

from .config import Config
from .faq import Entry, read_faq
from .irc.network import IrcNetwork
from .irc.server import local_server
from .network import Network
from .store import Store


@dataclass(frozen=True)
class Prepared:
    config: Config
    faq: list[Entry]
    store: Store
    networks: list[Network]


@contextmanager
def prepare(config: Config) -> Iterator[Prepared]:
    if not config.irc and not config.matrix:
        raise RarmError("the config names no network: add an [[irc]] or a [[matrix]] table")
    faq = read_faq(config.responder.faq, config.bot.prefix)
    networks: list[Network] = [IrcNetwork(irc, config.bot.label) for irc in config.irc]
    if config.matrix:
        from .matrix.network import MatrixNetwork  # slow to import

        networks += [MatrixNetwork(matrix, config.bot) for matrix in config.matrix]
    with ExitStack() as stack:
        store = stack.enter_context(closing(Store(config.store)))
        for network in networks:
            stack.enter_context(store.claim(network.name))
        for irc in config.irc:
            if irc.start_server:
                stack.enter_context(local_server(irc.address[1], irc.channels))
        yield Prepared(config, faq, store, networks)
