"""From the models' scores to verdicts."""

import math
from collections import deque
from dataclasses import dataclass

from cachetools import FIFOCache, LRUCache

from .features.lines import KNOWN_SPEAKERS, REACH, Line
from .message import Basis, Message, Verdict
from .scores import Scores

REMEMBERED_LINES = 1000  # how far back a platform's reply can still join its conversation


@dataclass(frozen=True)
class Standards:
    """How scores become a confidence, and how much of it is enough."""

    temperature: float
    noise_offset: float
    threshold: float


@dataclass(frozen=True)
class Choice:
    addressee: str | None
    basis: Basis
    confidence: float
    actionable: bool


def choose(line: Line, scores: Scores, standards: Standards) -> Choice:
    if line.called:
        return Choice(line.called, "explicit", 1.0, True)
    tempered = {name: p ** (1 / standards.temperature) for name, p in scores.addressees.items()}
    best = max(tempered, key=tempered.__getitem__)
    confidence = tempered[best] / sum(tempered.values())
    if best is None:
        return Choice(None, "room", confidence, False)
    noise = 0.5 + 0.5 * math.tanh((scores.noise_log_odds + standards.noise_offset) / 2)
    if noise > 0.5:
        return Choice(None, "noise", noise, False)
    confidence = round(confidence * (1 - noise), 4)  # as it is shown and stored
    return Choice(best, "inferred", confidence, confidence >= standards.threshold)


class Decider:
    """Gives one channel's verdicts in order, and threads them into conversations."""

    def __init__(self, standards: Standards) -> None:
        self.standards = standards
        self.spellings: LRUCache[str, str] = LRUCache(KNOWN_SPEAKERS)
        self.recent: deque[Verdict] = deque(maxlen=REACH)
        self.conversations: FIFOCache[int, int] = FIFOCache(REMEMBERED_LINES)

    def decide(self, message: Message, line: Line, scores: Scores) -> Verdict:
        self.spellings[line.speaker] = message.speaker
        if message.addressee:
            self.spellings.setdefault(message.addressee.casefold(), message.addressee)
        choice = choose(line, scores, self.standards)
        reply_to = message.reply_to
        if reply_to is None and choice.basis != "noise":
            distance = max(scores.parents, key=scores.parents.__getitem__)
            reply_to = self.recent[-distance].line if distance else None
        conversation = (
            message.line if reply_to is None else self.conversations.get(reply_to, reply_to)
        )
        verdict = Verdict(
            line=message.line,
            time=message.time,
            speaker=message.speaker,
            text=message.text,
            addressee=choice.addressee and self.spellings.get(choice.addressee, choice.addressee),
            basis=choice.basis,
            confidence=round(choice.confidence, 4),
            actionable=choice.actionable,
            reply_to=reply_to,
            conversation=conversation,
        )
        self.recent.append(verdict)
        self.conversations[message.line] = conversation
        return verdict
