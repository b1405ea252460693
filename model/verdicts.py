"""From the models' scores to verdicts."""

import math
from collections import deque
from dataclasses import dataclass

from cachetools import FIFOCache

from rarm.chat.message import Addressee, Basis, Message, Verdict, addressee_names

from .conversations import Conversations
from .features.lines import KNOWN_SPEAKERS, REACH, Line
from .runtime.weights_file import Calibration, ReaderCalibration
from .scores import Addressees, ReaderScore, Scores

# Real rooms have small talk too. Short of this, such a line is silenced but keeps its addressee.
PLAINLY_NOISE = 0.95
DOUBTFUL = 0.1, 0.85  # the probabilities for the bot at which a second opinion is worth its cost


@dataclass(frozen=True)
class DecisionRule:
    """Picks a line's addressee from its scores."""

    calibration: Calibration
    temperature: float
    veto: bool = True

    def choose(self, line: Line, scores: Scores) -> tuple[str | None, Basis, float]:
        """The person, the basis and the confidence. A call wins, then the reader, then W2W."""
        if called := line.called:
            return called, "explicit", 1.0
        beliefs = self._tempered(scores.addressees)
        if read := scores.reader:
            for_bot = probability_for_bot(read, self.calibration.reader)
            if read.named and for_bot > 0.5:
                return line.bot, "explicit", for_bot
            noise = (1 - for_bot) * read.noise
            if self.veto and beliefs.get(line.bot, 0) > 0.5 and noise > 0.5:
                return None, "noise", noise
            beliefs = _revised(beliefs, line.bot, for_bot)
        room_weight = 1 if read else self.calibration.room_weight
        best = max(beliefs, key=lambda person: beliefs[person] * (1 if person else room_weight))
        if best is None:
            return None, "room", beliefs[best]
        # The reader has had the last word on a line for the bot.
        in_domain, noise = (0, 0) if read and best == line.bot else self._noise(line, scores)
        if in_domain > 0.5 or noise > PLAINLY_NOISE:
            return None, "noise", noise
        return best, "inferred", round(beliefs[best] * (1 - noise), 4)  # as it is shown and stored

    def is_actionable(self, basis: Basis, confidence: float) -> bool:
        sure = confidence >= self.calibration.threshold
        return basis == "explicit" or (basis == "inferred" and sure)

    def is_doubtful(self, scores: Scores) -> bool:
        if not scores.reader:
            return False
        least, most = DOUBTFUL
        return least <= probability_for_bot(scores.reader, self.calibration.reader) <= most

    def may_veto(self, line: Line) -> bool:
        return self.veto and len(line.normalised.split()) >= self.calibration.shortest_noise

    def _tempered(self, addressees: Addressees) -> Addressees:
        tempered = {person: p ** (1 / self.temperature) for person, p in addressees.items()}
        total = sum(tempered.values())
        return {person: p / total for person, p in tempered.items()}

    def _noise(self, line: Line, scores: Scores) -> tuple[float, float]:
        """The probability of in-domain noise, and of either kind."""
        if not (scores.noise_log_odds and self.may_veto(line)):
            return 0, 0
        in_domain, out_of_domain = scores.noise_log_odds
        odds = _odds(in_domain + self.calibration.noise_offset)
        either = odds + _odds(out_of_domain + self.calibration.other_world_offset)
        return odds / (1 + either), either / (1 + either)


def probability_for_bot(score: ReaderScore, calibration: ReaderCalibration) -> float:
    if score.named:  # W2W knows nothing of a bot that is named before it has spoken
        odds = _odds(calibration.scale * score.log_odds + calibration.named_offset)
    else:
        both = score.log_odds + calibration.w2w_weight * score.w2w_log_odds
        odds = _odds(calibration.scale * both + calibration.offset)
    return odds / (1 + odds)


def _odds(log_odds: float) -> float:
    return math.exp(min(log_odds, 30))


def _revised(beliefs: Addressees, bot: str | None, for_bot: float) -> Addressees:
    """What the bot loses goes to nobody. What it gains comes from everyone alike."""
    others = {person: p for person, p in beliefs.items() if person != bot}
    others[None] = others.get(None, 0) + max(beliefs.get(bot, 0) - for_bot, 1e-9)
    share = (1 - for_bot) / sum(others.values())
    return {person: share * p for person, p in others.items()} | {bot: for_bot}


class Decider:
    """Gives one channel's verdicts in order, and threads them into conversations."""

    def __init__(self, rule: DecisionRule) -> None:
        self.rule = rule
        self.recent: deque[tuple[int, str]] = deque(maxlen=REACH)  # each line and its speaker
        self._names = FIFOCache[str, str](KNOWN_SPEAKERS)  # each person's, as last written
        self._conversations = Conversations()

    def decide(self, message: Message, line: Line, scores: Scores) -> Verdict:
        self._learn_names(message, line)
        person, basis, confidence = self.rule.choose(line, scores)
        reply_to, conversation = self._link(message, line, scores, person, basis)
        self.recent.append((message.line, message.speaker))
        self._conversations.add(message.line, line, conversation)
        addressee = person and self._names.get(person, person)
        also_called = tuple(map(self._as_written, line.also_called))
        return Verdict(
            line=message.line,
            time=message.time,
            speaker=message.speaker,
            text=message.text,
            addressee=addressee,
            addressees=addressee_names(addressee, also_called),
            addressee_person=person,
            also_called=also_called,
            basis=basis,
            confidence=round(confidence, 4),
            actionable=self.rule.is_actionable(basis, confidence),
            reply_to=reply_to,
            conversation=conversation,
            doubtful=self.rule.is_doubtful(scores),
        )

    def _link(
        self, message: Message, line: Line, scores: Scores, person: str | None, basis: Basis
    ) -> tuple[int | None, int]:
        """The line that it answers, and its conversation."""
        if message.reply_to is not None:
            return message.reply_to, self._conversations.of(message.reply_to)
        if basis == "noise":
            return None, message.line
        conversation = self._conversations.likeliest(message.line, line, scores.parents)
        calls_the_bot = basis == "explicit" and person == line.bot
        if calls_the_bot and not self._conversations.is_with_the_bot(conversation, line):
            return None, message.line
        distance = max(scores.parents, key=scores.parents.__getitem__)
        return self.recent[-distance][0] if distance else None, conversation

    def _as_written(self, called: Addressee) -> Addressee:
        own = self._names.get(called.person, called.name)
        return called._replace(name=own) if own.casefold() == called.name.casefold() else called

    def _learn_names(self, message: Message, line: Line) -> None:
        """People spell their own names best, so another's spelling only stands for a new name."""
        self._names[line.speaker] = message.speaker
        if line.member:
            self._names[line.member.casefold()] = line.member
        called = line.called if message.addressee else None
        for person, name in (line.bot, message.bot), (called, message.addressee):
            if person and name:
                known = self._names.get(person, name)
                self._names[person] = known if known.casefold() == name.casefold() else name
