"""Builds the responders that a config names, besides the FAQ."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.metadata import entry_points
from itertools import groupby

from rarm.chat.errors import RarmError

from ..config import ResponderConfig
from ..networks.markdown import Block, is_prose, parse, shortened
from . import Answer, Question, Responder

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
        if answer.generated:
            text = _marked(text)
        return Answer(shortened(text, self.config.max_characters), answer.generated, answer.passage)


def _marked(text: str) -> str:
    """Marks each line of prose as generated. Sentences are joined, but commands are not."""
    lines = []
    for joinable, blocks in groupby(parse(text), _is_sentence):
        if joinable:
            lines.append(GENERATED + " ".join(block.text.strip() for block in blocks))
        else:
            lines += map(_marked_block, blocks)
    marked = "\n".join(lines)
    return marked if marked.startswith(GENERATED) else f"{GENERATED}\n{marked}"


def _is_sentence(block: Block) -> bool:
    return not block.is_code and is_prose(block.text) and not block.text.startswith("`")


def _marked_block(block: Block) -> str:
    return replace(block, fenced=True).markdown if block.is_code else GENERATED + block.text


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
        from .language_model import OpenAiResponder  # slow to import
        from .webhook import WebhookResponder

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
