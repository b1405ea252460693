"""Tries each thing that a config names, and says how to fix what fails."""

import asyncio
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import cache, partial
from time import monotonic

from rarm.chat.errors import RarmError
from rarm.model import Tracker

from ..config import Config, ResponderConfig
from ..judging.second_opinion import build_second_opinion
from ..networks.interface import Network, NetworkConfig
from ..networks.kinds import build_network
from ..responders import Question
from ..responders.kinds import build_responders
from ..responders.knowledge.library import Library
from ..responders.knowledge.sites.fetching import Unreachable
from ..responders.knowledge.sites.links import dead_links, sample_of
from ..store import Store
from ..store.faults import verify
from . import opinion_trial
from .startup import load_tracker, require_networks

QUESTION = Question(network="check", channel=None, speaker="operator", text="Say hello.")


def checks(config: Config) -> Iterator[tuple[str, Callable[[], object]]]:
    """Each check's name, and a function that raises if it fails, and may return a remark."""
    tracker = cache(partial(load_tracker, config.model))
    yield "config", partial(require_networks, config)
    links: list[str] = []
    yield "FAQ and docs", lambda: links.extend(_sample_links(config))
    if links:  # the caller has run that check by now
        yield f"{len(links)} of the docs' links", partial(_try_links, links)
    yield "models", tracker
    yield "store", partial(_store, config)
    yield "export folder", partial(_export_folder, config)
    for network in config.networks:
        yield f"network {network.name}", partial(_log_in, network, config)
    for name in config.responders:
        yield f"responder {name}", partial(_ask, name, config)
    if config.model.second_opinion:
        yield "second opinion", partial(_second_opinion, config, tracker)


def _sample_links(config: Config) -> list[str]:
    """This reads the FAQs and all the docs. A site is asked even if its copy is new."""
    library = Library(config)
    asyncio.run(library.docs.update_all(max_age=0))
    links = []
    for index in library.docs.ready.values():
        links += sample_of(document.link for document in index.documents if document.link)
    return links


def _try_links(links: list[str]) -> None:
    try:
        dead = asyncio.run(dead_links(links))
    except Unreachable as error:
        raise RarmError(f"{error}: correct docs_url, or try again later") from None
    if dead:
        advice = "correct docs_url, or point docs at the built site"
        raise RarmError(f"{len(dead)} led nowhere: {advice}{_indented(dead)}")


def _store(config: Config) -> None:
    with closing(Store(config.store)) as store:
        verify(store.engine)
        store.check_writable()


def _export_folder(config: Config) -> None:
    folder = config.export.folder
    try:
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise RarmError(
            f"cannot write in {folder} ({error.strerror}): correct export.folder"
        ) from None


def _log_in(table: NetworkConfig, config: Config) -> str:
    """A refusal need not fail the check: the running bot may hold the nick."""
    network = build_network(table, config.bot)
    with ExitStack() as stack:
        with suppress(RarmError):  # the bot may be running it
            stack.enter_context(table.own_server(announce=False))
        try:
            unknown = asyncio.run(network.check()) or ()
        except RarmError as error:
            raise RarmError(f"{error}{_refusals(network)}") from None
    return _indented(f"the server does not tell {what}" for what in unknown) + _refusals(network)


def _refusals(network: Network) -> str:
    return _indented(f"the server refused: {words}" for words in network.refusals)


def _indented(lines: Iterable[str]) -> str:
    return "".join(f"\n        {line}" for line in lines)


def _second_opinion(config: Config, tracker: Callable[[], Tracker]) -> str:
    model = build_second_opinion(config)
    assert model
    return f": {opinion_trial.check(tracker(), model)}"


def _ask(name: str, config: Config) -> None:
    """A language model may have to be loaded first, and then only its second answer is timed."""
    from ..responders.language_model import LOAD_SECONDS  # slow to import

    table = config.responders[name]
    if table.kind == "openai":
        seconds = table.timeout_seconds
        started = monotonic()
        _say_hello(name, table.model_copy(update={"timeout_seconds": seconds + LOAD_SECONDS}))
        if monotonic() - started < seconds:
            return
    _say_hello(name, table)


def _say_hello(name: str, table: ResponderConfig) -> None:
    responder = build_responders({name: table})[name]
    asyncio.run(responder.answer(QUESTION))
