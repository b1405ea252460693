"""Puts questions to a channel's responders with no network, for `rarm-bot ask`."""

import json
import logging
from contextlib import closing
from dataclasses import replace
from textwrap import shorten

from rarm.chat.calls import find_call
from rarm.chat.errors import RarmError
from rarm.model import Tracker

from ..config import Config
from ..export.stored import is_called
from ..export.wording import printable
from ..networks.audience import Audience
from ..networks.events import Reply
from ..networks.irc.outbox import lines_of
from ..policy.gate import DONT_KNOW
from ..responders import Question
from ..responders.chain import Chain, Outcome
from ..responders.kinds import build_responders
from ..responders.knowledge.library import Library, read_faqs
from ..responders.phrases import TELL
from ..schema.settings import ChannelConfig
from ..store import Store
from ..store.database import exists
from ..store.faults import faults_explained
from ..values import Lesson, Place

logger = logging.getLogger(__name__)

ASKER = "operator"


class Trial:
    def __init__(self, config: Config, channel: str | None, network: str | None) -> None:
        network, channel, own = _find(config, channel, network)
        self._question = Question(network=network, channel=channel, speaker=ASKER, text="")
        self._names = config.responders_in(own)
        self._sources = config.sources_in(own)
        self._lessons = _lessons(config, network, channel) if channel else []
        self._nicks = {"rarm", *(irc.nick.casefold() for irc in config.irc)}
        used = {name: table for name, table in config.responders.items() if name in self._names}
        others = build_responders(used)
        read_faqs(config)  # a mistake in one shows before the models load
        model = config.model
        # Only the weights can show that the encoder is the right one, and whole.
        encoder = Tracker(weights=model.weights, encoder=model.encoder, device=model.device).encoder
        self._chain = Chain(Library(config, [encoder]), others)

    async def index_docs(self) -> None:
        await self._chain.library.docs.update_for([self._sources])

    async def ask(self, line: str) -> Outcome:
        """Each line is a fresh call by name."""
        call = find_call(line, self._nicks)
        text = call.rest if call else line.strip()
        if not text:
            return Outcome()
        told = TELL.fullmatch(text)
        question = replace(self._question, text=told[2] if told else text)
        outcome = await self._chain.ask(self._names, question, self._sources, self._lessons)
        return outcome.on_a_topic() if told else outcome


def as_json(outcome: Outcome) -> str:
    choices = [
        {"title": choice.title, "answer": choice.text, "source": choice.source, "link": choice.link}
        for choice in outcome.offered
    ]
    best = outcome.answer or next(iter(outcome.choices), None)
    row = {
        "answer": best and best.text,
        "sure": bool(outcome.answer),
        "source": best and (outcome.source or outcome.responder),
        "score": best and outcome.score and round(outcome.score, 3),
        "link": best and best.link,
        "responder": outcome.responder,
        "choices": choices,
        "said": irc_lines(outcome),
    }
    return json.dumps(row)


def as_text(outcome: Outcome) -> str:
    nothing = "(Thanks get no answer.)" if outcome.thanked else DONT_KNOW
    lines = [outcome.said or nothing]
    if outcome.answer:
        score = "" if outcome.score is None else f", score {outcome.score:.0%}"
        lines.append(f"  from {outcome.responder}: {outcome.source or 'no source given'}{score}")
    for match in outcome.matches:
        if not outcome.answer or match.document.text != outcome.answer.text:
            text = shorten(match.document.text, 60, placeholder="…")
            lines.append(f"  {match.score:4.0%}  {match.document.source} → {text}")
    return "".join(f"{printable(line)}\n" for line in lines)


def irc_lines(outcome: Outcome) -> list[str]:
    """What the bot would send on IRC, without the asker's nick."""
    if outcome.thanked:
        return []
    items = outcome.said.splitlines() or [DONT_KNOW]
    reply = Reply(place=Place("#channel"), person=ASKER, speaker=ASKER, items=items)
    return [line.removeprefix(f"{ASKER}: ") for line in lines_of(reply, Audience())]


def _find(
    config: Config, channel: str | None, network: str | None
) -> tuple[str, str | None, ChannelConfig]:
    """Without a channel, the general settings hold, as in a private message."""
    if channel is None:
        first = config.networks[0].name if config.networks else ""
        return network or first, None, ChannelConfig()
    joined = [(table, name) for table in config.networks for name in table.joins]
    found = [
        (table, name)
        for table, name in joined
        if name.lower() == channel.lower() and network in (None, table.name)
    ]
    if len(found) != 1:
        known = ", ".join(f"{name} on {table.name}" for table, name in found or joined) or "none"
        problem = "is on several networks: add --network" if found else "is not in the config"
        raise RarmError(f"--channel {channel} {problem} (it has {known})")
    [(table, name)] = found
    tables = {own_name.lower(): own for own_name, own in table.channel_tables.items()}
    return table.name, name, tables.get(name.lower(), ChannelConfig())


def _lessons(config: Config, network: str, name: str) -> list[Lesson]:
    if not exists(config.store):
        return []
    try:
        with closing(Store(config.store, create=False)) as store, faults_explained():
            channels = (c for c in store.channels() if c.network == network and is_called(c, name))
            return [lesson for channel in channels for lesson in store.lessons.of(channel)]
    except RarmError as error:
        logger.warning("Going on without what was learnt: %s", error)
        return []
