"""Tries each thing that a config names, and says how to fix what fails."""

import asyncio
import tempfile
from collections.abc import Callable, Iterator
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
from ..store import Store
from ..store.database import verify
from . import docs_check, opinion_trial
from .startup import load_tracker, require_networks

QUESTION = Question(network="check", channel=None, speaker="operator", text="Say hello.")


class Remark(str):
    """What a check that passed has to add."""


def checks(config: Config) -> Iterator[tuple[str, Callable[[], object]]]:
    """Each one's name, and a function that raises RarmError if it fails."""
    tracker = cache(partial(load_tracker, config.model))
    yield "config", partial(require_networks, config)
    yield from _source_checks(config)
    yield "models", tracker
    yield "store", partial(_store, config)
    yield "export folder", partial(_export_folder, config)
    for network in config.networks:
        yield f"network {network.name}", partial(_log_in, network, config)
    for name in config.responders:
        yield f"responder {name}", partial(_ask, name, config)
    if config.model.second_opinion:
        yield "second opinion", partial(_second_opinion, config, tracker)


def _source_checks(config: Config) -> Iterator[tuple[str, Callable[[], object]]]:
    """There are links to try only once the docs have been read."""
    samples: list[str] = []
    yield "FAQ and docs", lambda: samples.extend(docs_check.sample_links(config))
    if samples:
        yield f"{len(samples)} of the docs' links", partial(docs_check.try_links, samples)


def _store(config: Config) -> None:
    with closing(Store(config.store)) as store:
        verify(store.engine)
        store.check_writable()


def _export_folder(config: Config) -> None:
    folder = config.export.folder
    try:
        tempfile.TemporaryFile(dir=next(p for p in (folder, *folder.parents) if p.exists())).close()
    except OSError as error:
        raise RarmError(
            f"cannot write in {folder} ({error.strerror}): correct export.folder"
        ) from None


def _log_in(table: NetworkConfig, config: Config) -> Remark | None:
    """A refusal need not fail the check: the running bot may hold the nick."""
    network = build_network(table, config.bot)
    with ExitStack() as stack:
        with suppress(RarmError):  # the bot may be running it
            stack.enter_context(table.own_server(announce=False))
        try:
            unknown = asyncio.run(network.check()) or ()
        except RarmError as error:
            raise RarmError(f"{error}{_refusals(network)}") from None
    remark = "".join(f"\n        the server does not tell {what}" for what in unknown)
    remark += _refusals(network)
    return Remark(remark) if remark else None


def _refusals(network: Network) -> str:
    return "".join(f"\n        the server refused: {words}" for words in network.refusals)


def _second_opinion(config: Config, tracker: Callable[[], Tracker]) -> Remark:
    model = build_second_opinion(config)
    assert model
    return Remark(f": {opinion_trial.check(tracker(), model)}")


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
