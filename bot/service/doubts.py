"""The service's second opinions, and what it remembers of each channel to ask for them."""

import asyncio
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

from cachetools import LRUCache

from rarm.chat.message import Message, Verdict

from ..judging.excerpt import LINES, excerpt
from ..judging.second_opinion import SecondOpinion, revised
from ..policy.privacy import is_off_record

REMEMBERED_NAMES = 2000


@dataclass(frozen=True)
class Doubt:
    """A doubtful line, after those that led up to it."""

    messages: list[Message]
    names: dict[str, str]

    async def resolve(
        self, verdict: Verdict, model: SecondOpinion, threshold: float, seconds: float
    ) -> Verdict:
        shown = await asyncio.to_thread(excerpt, self.messages, self.names)
        return revised(verdict, self.messages[-1], await model.ask(shown, seconds), threshold)


class Recent:
    """One channel's last lines, and the names that may stand in them."""

    def __init__(self) -> None:
        self._messages: deque[Message] = deque(maxlen=LINES)
        self._names: LRUCache[str, str] = LRUCache(REMEMBERED_NAMES)

    def add(self, verdict: Verdict, bot: str | None, names: Iterable[str]) -> Doubt | None:
        for name in (*names, verdict.speaker):
            self._names[name] = name.casefold()
        if is_off_record(verdict.text):
            return None
        called = verdict.basis == "explicit" and not verdict.doubtful
        message = Message(
            line=verdict.line,
            time=verdict.time,
            speaker=verdict.speaker,
            text=verdict.text,
            addressee=verdict.addressee if called else None,
            bot=bot,
        )
        self._messages.append(message)
        return Doubt(list(self._messages), dict(self._names)) if verdict.doubtful else None
