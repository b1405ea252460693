"""Sets the temperatures, the threshold, the vetoes and the reader's offsets, on held-out data."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import log as ln

from rarm.chat.logs.labels import LabelledLog

from ..evaluation.figures import Outcome, at_threshold, caught_and_butt_in, rates, unmarked_lines
from ..features.lines import Line
from ..reader_stage import ReaderStage
from ..runtime.interface import Models
from ..runtime.pytorch.models import TorchModels, TorchReader
from ..runtime.pytorch.weights import Weights
from ..runtime.weights_file import Calibration, ReaderCalibration
from ..scores import ChannelState, NewLines, Scores, score_in_hindsight, score_live
from ..verdicts import DecisionRule, probability_for_bot
from . import examples
from .examples import Example
from .segments import Embed, Segment, labelled_segment

logger = logging.getLogger(__name__)

PRECISION = 93.0
RECALL_FOR_VETOES = 2.3, 3.2  # the most that out-of-domain noise's may cost, and then both
BUTT_IN = 8.0  # the most, in percent, in the scenes and with helpers as the bot
ACCURACY_FOR_ROOM_WEIGHT = 0.15
CAUTION = 0.4  # taken off the log-odds of a line that holds the bot's name
NO_VETO = -1000.0


@dataclass(frozen=True)
class Case:
    line: Line
    scores: Scores
    truth: set[str]


def calibrate(
    weights: Weights, logs: Sequence[LabelledLog], scenes: Sequence[Segment], embed: Embed
) -> Calibration:
    models = TorchModels(weights.w2w, weights.rarm)
    segments = [labelled_segment(log, embed) for log in logs]
    live: list[Case] = []
    hindsight: list[Case] = []
    for log, segment in zip(logs, segments, strict=True):
        lines = segment.lines
        vectors = segment.vectors.numpy()
        [scores] = score_live(models, [NewLines(ChannelState(), lines, vectors)])
        live += _cases(log, lines, scores)
        hindsight += _cases(log, lines, score_in_hindsight(models, lines, vectors))
    found = Calibration(
        live_temperature=_temperature(live), hindsight_temperature=_temperature(hindsight)
    )
    found = _with_threshold(found, live)
    found = _with_vetoes(found, live)
    found = _with_reader(found, weights, models, scenes, segments)
    return _with_room_weight(found, live)


def _cases(log: LabelledLog, lines: list[Line], scores: Iterable[Scores]) -> list[Case]:
    unmarked = {message.line for message in unmarked_lines(log)}
    rows = zip(log.messages[-len(lines) :], lines, scores, strict=True)
    return [Case(line, s, log.addressees[m.line]) for m, line, s in rows if m.line in unmarked]


def _outcomes(cases: Sequence[Case], calibration: Calibration, veto: bool = True) -> list[Outcome]:
    rule = DecisionRule(calibration, calibration.live_temperature, veto)
    outcomes = []
    for case in cases:
        person, basis, confidence = rule.choose(case.line, case.scores)
        actionable = rule.is_actionable(basis, confidence)
        outcomes.append(Outcome.of(case.truth, person, actionable, confidence))
    return outcomes


def _log_loss(probabilities: Iterable[tuple[float, bool]]) -> float:
    return -sum(ln(1e-4 + (p if happened else 1 - p)) for p, happened in probabilities)


def _temperature(cases: Sequence[Case]) -> float:
    """The one whose confidences best predict which verdicts are right."""

    def loss(temperature: float) -> float:
        results = _outcomes(cases, Calibration(live_temperature=temperature), veto=False)
        return _log_loss((result.confidence, result.right) for result in results)

    return min((twentieths / 20 for twentieths in range(12, 40)), key=loss)


def _with_threshold(found: Calibration, cases: Sequence[Case]) -> Calibration:
    """The lowest that reaches PRECISION."""
    results = _outcomes(cases, replace(found, threshold=0), veto=False)
    thresholds = (percent / 100 for percent in range(50, 100))
    precise = (t for t in thresholds if at_threshold(results, t)["precision"] >= PRECISION)
    return replace(found, threshold=next(precise, 0.99))


def _with_room_weight(found: Calibration, cases: Sequence[Case]) -> Calibration:
    """The lowest that costs next to no accuracy, as few channels have as many openers as these."""

    def accuracy(calibration: Calibration) -> float:
        return rates(_outcomes(cases, calibration))["accuracy"]

    least = accuracy(found) - ACCURACY_FOR_ROOM_WEIGHT
    weighted = (replace(found, room_weight=tenths / 10) for tenths in range(1, 11))
    return next(calibration for calibration in weighted if accuracy(calibration) >= least)


def _with_vetoes(found: Calibration, cases: Sequence[Case]) -> Calibration:
    """The strongest that cost little recall."""
    unvetoed = rates(_outcomes(cases, found, veto=False))["recall"]

    def strongest(candidates: Iterable[Calibration], cost: float) -> Calibration:
        for candidate in candidates:
            if rates(_outcomes(cases, candidate))["recall"] >= unvetoed - cost:
                break
        return candidate

    offsets = [*(-tenths / 10 for tenths in range(100)), NO_VETO]
    first, both = RECALL_FOR_VETOES
    found = replace(found, noise_offset=NO_VETO)
    found = strongest((replace(found, other_world_offset=x) for x in offsets), first)
    return strongest((replace(found, noise_offset=x) for x in offsets), both)


def _with_reader(
    found: Calibration,
    weights: Weights,
    models: Models,
    scenes: Sequence[Segment],
    logs: Sequence[Segment],
) -> Calibration:
    """The best fit to the labels, made more cautious until butting in is rare in both sets."""
    assert weights.reader
    stage = ReaderStage(TorchReader(weights.reader), weights.encoder.tokenise)
    in_scenes = _read(stage, examples.in_scenes(scenes, models))
    real = _read(stage, [e for log in logs for e in examples.in_log(log, models) if e.engaged])
    sets = [e for e in in_scenes if e.engaged and not e.named], real
    scales = [x / 10 for x in range(1, 16)]
    offsets = [x / 10 for x in range(10, -41, -1)]
    fits = (ReaderCalibration(*fit) for fit in product(scales, offsets))
    fitted = min(fits, key=lambda fit: sum(_misfit(own, fit) for own in sets))
    named = [example for example in in_scenes if example.named]
    named_offset = min(offsets, key=lambda x: _misfit(named, replace(fitted, named_offset=x)))
    fitted = replace(fitted, named_offset=round(named_offset - CAUTION, 1))
    for offset in (offset for offset in offsets if offset <= fitted.offset):
        found = replace(found, reader=replace(fitted, offset=offset))
        figures = [_caught_and_butt_in(own, found) for own in sets]
        if all(butt_in <= BUTT_IN for _, butt_in in figures):
            break
    logger.info("Caught and butt-in: %s in held-out scenes, %s with helpers as the bot", *figures)
    return found


def _read(stage: ReaderStage, own: Sequence[Example]) -> list[Example]:
    read = iter(stage.read([example.excerpt for example in own if example.excerpt]))
    return [
        replace(e, scores=replace(e.scores, reader=next(read))) if e.excerpt else e for e in own
    ]


def _misfit(own: Sequence[Example], calibration: ReaderCalibration) -> float:
    read = ((e.scores.reader, e.for_bot) for e in own if e.scores.reader)
    loss = _log_loss((probability_for_bot(score, calibration), truth) for score, truth in read)
    return loss / max(len(own), 1)


def _caught_and_butt_in(own: Sequence[Example], calibration: Calibration) -> tuple[float, float]:
    rule = DecisionRule(calibration, calibration.live_temperature)
    taken = []
    for example in own:
        person, basis, confidence = rule.choose(example.line, example.scores)
        acts = person == example.line.bot and rule.is_actionable(basis, confidence)
        taken.append((example.for_bot, acts))
    return caught_and_butt_in(taken)
