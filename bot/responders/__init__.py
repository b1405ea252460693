"""What a responder is given, and what it gives back. docs/responders.md shows how to write one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

__all__ = ["Answer", "Passage", "Question", "Responder", "Turn"]


@dataclass(frozen=True)
class Turn:
    speaker: str
    text: str
    from_bot: bool = False


@dataclass(frozen=True)
class Passage:
    """A part of the channel's docs."""

    text: str
    source: str
    link: str | None = None


@dataclass(frozen=True, kw_only=True)
class Question:
    """A message for the bot, without the bot's name, and the conversation that led up to it."""

    network: str
    channel: str | None  # none for a private message
    speaker: str
    text: str
    inferred: bool = False
    conversation: Sequence[Turn] = ()
    passages: Sequence[Passage] = ()  # those that match best, where there are docs


@dataclass(frozen=True)
class Answer:
    text: str
    generated: bool = False
    passage: Passage | None = None  # what it draws on; its link is sent along


class Responder(Protocol):
    async def answer(self, question: Question) -> Answer | None:
        """None leaves the question to the next responder."""
