"""From the models' scores to verdicts."""

import math
from collections import deque
from dataclasses import dataclass

from .features.lines import KNOWN_SPEAKERS, REACH, Line
from .message import Basis, Message, Verdict
from .recent import Recent
from .runtime.weights_file import Seat
from .scores import Addressees, Reading, Scores

# Real rooms have small talk too. Short of this, such a line is silenced but keeps its addressee.
PLAINLY_NOISE = 0.95
REMEMBERED_LINES = 1000  # how far back a platform's reply can still join its conversation


@dataclass(frozen=True)
class Standards:
    """How scores become a confidence, and how much of it is enough."""

    temperature: float
    noise_offsets: tuple[float, float] | None  # none leaves out the veto
    threshold: float
    seat: Seat = Seat()  # noqa: RUF009
    room_weight: float = 1.0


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
    total = sum(tempered.values())
    beliefs = {name: p / total for name, p in tempered.items()}
    if reading := scores.reading:
        seemed, for_bot = beliefs.get(line.bot, 0), probability_for_bot(reading, standards.seat)
        if reading.named and for_bot > 0.5:
            return Choice(line.bot, "explicit", for_bot, True)
        noise = (1 - for_bot) * reading.noise
        if standards.noise_offsets and seemed > 0.5 and noise > 0.5:
            return Choice(None, "noise", noise, False)
        beliefs = _revised(beliefs, line.bot, for_bot)
    room_weight = 1 if reading else standards.room_weight
    best = max(beliefs, key=lambda name: beliefs[name] * (1 if name else room_weight))
    if best is None:
        return Choice(None, "room", beliefs[best], False)
    # The reader has had the last word on a line for the bot.
    in_domain, noise = (0, 0) if reading and best == line.bot else _noise(scores, standards)
    if in_domain > 0.5 or noise > PLAINLY_NOISE:
        return Choice(None, "noise", noise, False)
    confidence = round(beliefs[best] * (1 - noise), 4)  # as it is shown and stored
    return Choice(best, "inferred", confidence, confidence >= standards.threshold)


def probability_for_bot(reading: Reading, seat: Seat) -> float:
    log_odds = seat.scale * reading.log_odds + (seat.named_offset if reading.named else seat.offset)
    return 0.5 + 0.5 * math.tanh(log_odds / 2)


def _revised(beliefs: Addressees, bot: str | None, for_bot: float) -> Addressees:
    """What the bot loses goes to nobody. What it gains comes from everyone alike."""
    others = {name: p for name, p in beliefs.items() if name != bot}
    others[None] = others.get(None, 0) + max(beliefs.get(bot, 0) - for_bot, 1e-9)
    share = (1 - for_bot) / sum(others.values())
    return {name: share * p for name, p in others.items()} | {bot: for_bot}


def _noise(scores: Scores, standards: Standards) -> tuple[float, float]:
    """The probability of in-domain noise, and of either kind."""
    kinds = zip(scores.noise_log_odds, standards.noise_offsets or (), strict=False)
    odds = [math.exp(min(log_odds + offset, 30)) for log_odds, offset in kinds]
    return sum(odds[:1]) / (1 + sum(odds)), sum(odds) / (1 + sum(odds))


class Decider:
    """Gives one channel's verdicts in order, and threads them into conversations."""

    def __init__(self, standards: Standards) -> None:
        self.standards = standards
        self.spellings: Recent[str, str] = Recent(KNOWN_SPEAKERS)
        self.recent: deque[tuple[int, str]] = deque(maxlen=REACH)  # each line and its speaker
        self.conversations: Recent[int, int] = Recent(REMEMBERED_LINES)

    def decide(self, message: Message, line: Line, scores: Scores) -> Verdict:
        self.spellings[line.speaker] = message.speaker
        for name in filter(None, [message.bot, message.addressee]):
            self.spellings[name.casefold()] = self.spellings.get(name.casefold(), name)
        choice = choose(line, scores, self.standards)
        reply_to = message.reply_to
        if reply_to is None and choice.basis != "noise":
            distance = max(scores.parents, key=scores.parents.__getitem__)
            reply_to = self.recent[-distance][0] if distance else None
        conversation = (
            message.line if reply_to is None else self.conversations.get(reply_to, reply_to)
        )
        self.recent.append((message.line, message.speaker))
        self.conversations[message.line] = conversation
        return Verdict(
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
