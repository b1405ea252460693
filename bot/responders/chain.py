"""Builds the configured responders, and asks them in turn."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points

from rarm.model import RarmError

from ..config import FAQ, ResponderConfig
from ..policy.gate import Found
from . import Answer, Question, Responder

logger = logging.getLogger(__name__)

ENTRY_POINTS = "rarm.responders"
GENERATED = "[AI] "


@dataclass(frozen=True)
class Limited:
    """Holds a responder to its time and length, and marks what it generates."""

    responder: Responder
    config: ResponderConfig

    async def answer(self, question: Question) -> Answer | None:
        seconds = self.config.timeout_seconds
        try:
            answer = await asyncio.wait_for(self.responder.answer(question), seconds)
        except TimeoutError:
            raise RarmError(f"no answer in {seconds:g} s: raise timeout_seconds") from None
        if answer is None or not (text := answer.text.strip()):
            return None
        if answer.generated:  # on one line, so that no part goes unmarked
            text = GENERATED + " ".join(text.split())
        return Answer(_shortened(text, self.config.max_characters), answer.generated)


class Chain:
    def __init__(self, faq: Responder, others: Mapping[str, Responder]) -> None:
        self.responders = {FAQ: faq, **others}

    async def ask(self, names: Sequence[str], question: Question) -> Found:
        """The first answer. A responder that fails is passed over."""
        failed = False
        for name in names:
            try:
                if answer := await self.responders[name].answer(question):
                    return Found(answer.text.splitlines(), name)
            except Exception as error:
                failed, unforeseen = True, not isinstance(error, RarmError)
                logger.warning("The responder %s failed: %s", name, error, exc_info=unforeseen)
        return Found(failed=failed)


def build_responders(configs: Mapping[str, ResponderConfig]) -> dict[str, Responder]:
    responders: dict[str, Responder] = {}
    for name, config in configs.items():
        try:
            responders[name] = Limited(_build(config), config)
        except RarmError as error:
            raise RarmError(f"responders.{name}.{error}") from None
    return responders


def _build(config: ResponderConfig) -> Responder:
    if config.kind in ("openai", "webhook"):
        from .remote import OpenAiResponder, WebhookResponder  # slow to import

        return OpenAiResponder(config) if config.kind == "openai" else WebhookResponder(config)
    installed = entry_points(group=ENTRY_POINTS)
    if config.kind not in installed.names:
        kinds = ", ".join(["openai", "webhook", *sorted(installed.names)])
        raise RarmError(
            f"kind: {config.kind} is unknown: install its package, or use one of {kinds}"
        )
    try:
        responder: Responder = installed[config.kind].load()(**config.options)
    except Exception as error:
        raise RarmError(f"options: {config.kind} did not start: {error!r}") from None
    return responder


def _shortened(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    head = text[: most - 1]
    return f"{head.rpartition(' ')[0] if ' ' in head[most // 2 :] else head}…"
