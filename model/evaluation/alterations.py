"""Altered copies of a log, which show what the models depend on."""

import re
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from rarm.chat.calls import NICK
from rarm.chat.logs.labels import LabelledLog
from rarm.chat.message import Message

MIN_PLANTED_WORDS = 8  # shorter small talk fits any conversation
QUESTION = re.compile(r"(how|what|why|where|who|which|can|is|are|does|do|any\w*)\b", re.IGNORECASE)


def without_mentions(log: LabelledLog) -> list[Message]:
    """The log as if nobody had ever typed a name."""
    nicks = {message.speaker.lower() for message in log.messages}
    word = re.compile(rf"(?:,\s*)?@?({NICK})[:,;>]?")

    def drop(found: re.Match[str]) -> str:
        return "" if found[1].lower() in nicks else found[0]

    return [replace(message, text=word.sub(drop, message.text).strip()) for message in log.messages]


def tidied(log: LabelledLog, lines: Sequence[Message]) -> list[Message]:
    """The log with some lines capitalised and punctuated."""
    return _rewritten(log, {message.line: _tidy(message.text) for message in lines})


def with_noise(
    log: LabelledLog, lines: Sequence[Message], noise: Sequence[str], draw: Random
) -> list[Message]:
    """The log with some lines swapped for noise of about their length."""
    lengths = [len(text.split()) for text in noise]
    texts = {}
    for message in lines:
        gaps = [abs(length - len(message.text.split())) // 2 for length in lengths]
        nearest = min(gaps)
        fitting = [text for text, gap in zip(noise, gaps, strict=True) if gap == nearest]
        texts[message.line] = draw.choice(fitting)
    return _rewritten(log, texts)


def _rewritten(log: LabelledLog, texts: dict[int, str]) -> list[Message]:
    return [replace(m, text=texts.get(m.line, m.text)) for m in log.messages]


def _tidy(text: str) -> str:
    text = re.sub(r"\b(don|can|won|didn|doesn|isn)t\b", r"\1't", text)
    text = re.sub(r"\bim\b", "I'm", text)
    text = re.sub(r"\bi\b", "I", text)
    if text[-1:].isalnum():
        text += "?" if QUESTION.match(text) else "."
    return text[:1].upper() + text[1:]
