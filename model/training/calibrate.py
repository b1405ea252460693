"""Sets the temperatures, the threshold, the vetoes and the reader's offsets, on held-out data."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import log as ln

from rarm.chat.logs.labels import LabelledLog
from rarm.chat.logs.scenes import Scene

from ..evaluation.figures import Outcome, at_threshold, caught_and_butt_in, rates, unmarked_lines
from ..features.lines import Line
from ..reader_stage import ReaderStage
from ..runtime.pytorch.models import TorchModels, TorchReader
from ..runtime.pytorch.weights import Weights
from ..runtime.weights_file import Calibration, ReaderCalibration
from ..scores import Scores, score_in_hindsight
from ..verdicts import DecisionRule, probability_for_bot
from . import examples
from .examples import Example
from .noise import SHORTEST_NOISE
from .segments import Embed, labelled_segment

logger = logging.getLogger(__name__)

PRECISION = 93.0
# The most recall, in points, that the veto of out-of-domain noise may cost, and both vetoes.
RECALL_FOR_ONE_VETO = 1.2
RECALL_FOR_BOTH_VETOES = 2.3
BUTT_IN = 6.0  # the most, in percent, with real helpers as the bot
W2W_WEIGHTS = 0.0, 0.25, 0.5, 0.75, 1.0
SCALES = [x / 10 for x in range(2, 13)]
OFFSETS = [x / 20 for x in range(20, -81, -1)]
ACCURACY_FOR_ROOM_WEIGHT = 0.15  # the most that it may cost, in points
CAUTION = 0.4  # taken off the log-odds of a line that holds the bot's name
NO_VETO = -1000.0


@dataclass(frozen=True)
class Case:
    """An unmarked line of a log, with its true addressees."""

    line: Line
    scores: Scores
    truth: set[str]


def calibrate(
    weights: Weights,
    logs: Sequence[LabelledLog],
    short_scenes: Sequence[Scene],
    natural_scenes: Sequence[Scene],
    embed: Embed,
) -> Calibration:
    models = TorchModels(weights.w2w, weights.rarm)
    segments = [labelled_segment(log, embed) for log in logs]
    live: list[Case] = []
    hindsight: list[Case] = []
    for log, segment in zip(logs, segments, strict=True):
        [scores] = examples.live_scores([segment], models)
        live += _cases(log, segment.lines, scores)
        afterwards = score_in_hindsight(models, segment.lines, segment.vectors.numpy())
        hindsight += _cases(log, segment.lines, afterwards)
    found = Calibration(
        live_temperature=_temperature(live), hindsight_temperature=_temperature(hindsight)
    )
    found = _with_threshold(found, live)
    found = _with_vetoes(found, live)

    assert weights.reader
    stage = ReaderStage(TorchReader(weights.reader), weights.encoder.tokenise)
    short = _read(stage, examples.in_scenes(short_scenes, embed, models))
    natural = _read(stage, examples.in_scenes(natural_scenes, embed, models))
    real = _read(stage, [e for log in segments for e in examples.in_log(log, models) if e.engaged])
    found = _with_reader(found, short, natural, real)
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
    """The temperature whose confidences best predict which verdicts are right."""

    def loss(temperature: float) -> float:
        results = _outcomes(cases, Calibration(live_temperature=temperature), veto=False)
        return _log_loss((result.confidence, result.right) for result in results)

    return min((twentieths / 20 for twentieths in range(12, 40)), key=loss)


def _with_threshold(found: Calibration, cases: Sequence[Case]) -> Calibration:
    """Sets the lowest threshold that reaches PRECISION."""
    results = _outcomes(cases, replace(found, threshold=0), veto=False)
    thresholds = (percent / 100 for percent in range(50, 100))
    precise = (t for t in thresholds if at_threshold(results, t)["precision"] >= PRECISION)
    return replace(found, threshold=next(precise, 0.99))


def _with_room_weight(found: Calibration, cases: Sequence[Case]) -> Calibration:
    """Sets the lowest weight for "nobody" that costs next to no accuracy.

    Few channels have as many lines for the whole room as these logs do.
    """

    def accuracy(calibration: Calibration) -> float:
        return rates(_outcomes(cases, calibration))["accuracy"]

    least = accuracy(found) - ACCURACY_FOR_ROOM_WEIGHT
    weighted = (replace(found, room_weight=tenths / 10) for tenths in range(1, 11))
    return next(calibration for calibration in weighted if accuracy(calibration) >= least)


def _with_vetoes(found: Calibration, cases: Sequence[Case]) -> Calibration:
    """Sets the strongest vetoes that cost little recall."""
    unvetoed = rates(_outcomes(cases, found, veto=False))["recall"]

    def strongest(candidates: Iterable[Calibration], cost: float) -> Calibration:
        for candidate in candidates:
            if rates(_outcomes(cases, candidate))["recall"] >= unvetoed - cost:
                break
        return candidate

    offsets = [-tenths / 10 for tenths in range(100)] + [NO_VETO]
    found = replace(found, noise_offset=NO_VETO, shortest_noise=SHORTEST_NOISE)
    found = strongest((replace(found, other_world_offset=x) for x in offsets), RECALL_FOR_ONE_VETO)
    return strongest((replace(found, noise_offset=x) for x in offsets), RECALL_FOR_BOTH_VETOES)


def _with_reader(
    found: Calibration, short: list[Example], natural: list[Example], real: list[Example]
) -> Calibration:
    """The best fit to the labels, made more cautious until butting in on real people is rare."""
    sets = [[e for e in own if e.engaged and not e.named] for own in (short, natural, real)]
    # Scenes flatter the reader, so only real lines say how far to trust W2W.
    weight = _best_fit(sets[-1:], W2W_WEIGHTS).w2w_weight
    fitted = _best_fit(sets, [weight])
    named = [example for example in short + natural if example.named]
    named_offset = min(OFFSETS, key=lambda x: _misfit(named, replace(fitted, named_offset=x)))
    fitted = replace(fitted, named_offset=round(named_offset - CAUTION, 2))
    for offset in OFFSETS:
        found = replace(found, reader=replace(fitted, offset=offset))
        figures = [_caught_and_butt_in(own, found) for own in sets]
        _, real_butt_in = figures[-1]
        if real_butt_in <= BUTT_IN:
            break
    logger.info("Caught and butt-in: %s in short scenes, %s in natural ones, %s real", *figures)
    return found


def _best_fit(sets: Sequence[list[Example]], weights: Sequence[float]) -> ReaderCalibration:
    fits = (
        ReaderCalibration(scale=scale, offset=offset, w2w_weight=weight)
        for scale, offset, weight in product(SCALES, OFFSETS[::4], weights)
    )
    return min(fits, key=lambda fit: sum(_misfit(own, fit) for own in sets))


def _read(stage: ReaderStage, own: Sequence[Example]) -> list[Example]:
    """The examples, with the reader's score added wherever there is an excerpt."""
    read = iter(stage.read([example.excerpt for example in own if example.excerpt]))
    return [
        replace(e, scores=replace(e.scores, reader=next(read))) if e.excerpt else e for e in own
    ]


def _misfit(own: Sequence[Example], calibration: ReaderCalibration) -> float:
    """The mean log loss of the reader's calibrated probabilities."""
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
