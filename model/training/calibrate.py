"""Sets the temperatures, the threshold, the vetoes and the bot's seat, on held-out data."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import log as ln

from ..evaluation.figures import Outcome, at_threshold, rates, seat_rates, unmarked_lines
from ..features.lines import Line
from ..logs.labels import LabelledLog
from ..runtime.interface import Models
from ..runtime.pytorch.models import TorchModels, TorchReader
from ..runtime.pytorch.weights import Weights
from ..runtime.weights_file import Calibration, Seat
from ..scores import Past, Scores, score_in_hindsight, score_live
from ..second_look import SecondLook
from ..verdicts import Standards, choose, probability_for_bot
from . import seats
from .seats import Sitting
from .stretches import Embed, Stretch, labelled_stretch

logger = logging.getLogger(__name__)

PRECISION = 93.0
RECALL_FOR_VETOES = 2.3, 3.2  # the most that out-of-domain noise's may cost, and then both
BUTT_IN = 8.0  # the most, in percent, in the scenes and in the helpers' seats
ACCURACY_FOR_ROOM_WEIGHT = 0.15
CAUTION = 0.4  # taken off the log-odds of a line that holds the bot's name
NO_VETO = -1000.0


@dataclass(frozen=True)
class Case:
    line: Line
    scores: Scores
    truth: set[str]


def calibrate(
    weights: Weights, logs: Sequence[LabelledLog], scenes: Sequence[Stretch], embed: Embed
) -> Calibration:
    models = TorchModels(weights.w2w, weights.rarm)
    stretches = [labelled_stretch(log, embed) for log in logs]
    live: list[Case] = []
    hindsight: list[Case] = []
    for log, stretch in zip(logs, stretches, strict=True):
        lines, vectors = stretch.lines, stretch.vectors.numpy()
        live += _cases(log, lines, *score_live(models, [(Past(), lines, vectors)]))
        hindsight += _cases(log, lines, score_in_hindsight(models, lines, vectors))

    plain = Standards(_temperature(live), None, 0)
    plain = replace(plain, threshold=_threshold(live, plain))
    vetoing = replace(plain, noise_offsets=(offsets := _noise_offsets(live, plain)))
    seat = _seat(weights, models, scenes, stretches, vetoing)
    temperatures = plain.temperature, _temperature(hindsight)
    return Calibration(*temperatures, *offsets, plain.threshold, seat, _room_weight(live, vetoing))


def _cases(log: LabelledLog, lines: list[Line], scores: Iterable[Scores]) -> list[Case]:
    unmarked = {message.line for message in unmarked_lines(log)}
    rows = zip(log.messages[-len(lines) :], lines, scores, strict=True)
    return [Case(line, s, log.addressees[m.line]) for m, line, s in rows if m.line in unmarked]


def _outcomes(cases: Sequence[Case], standards: Standards) -> list[Outcome]:
    choices = ((case.truth, choose(case.line, case.scores, standards)) for case in cases)
    return [Outcome.of(truth, c.addressee, c.actionable, c.confidence) for truth, c in choices]


def _log_loss(probabilities: Iterable[tuple[float, bool]]) -> float:
    return -sum(ln(1e-4 + (p if happened else 1 - p)) for p, happened in probabilities)


def _temperature(cases: Sequence[Case]) -> float:
    """The one whose confidences best predict which verdicts are right."""

    def loss(temperature: float) -> float:
        results = _outcomes(cases, Standards(temperature, None, 0))
        return _log_loss((result.confidence, result.right) for result in results)

    return min((twentieths / 20 for twentieths in range(12, 40)), key=loss)


def _threshold(cases: Sequence[Case], standards: Standards) -> float:
    """The lowest that reaches PRECISION."""
    results, thresholds = _outcomes(cases, standards), (percent / 100 for percent in range(50, 100))
    return next((t for t in thresholds if at_threshold(results, t)["precision"] >= PRECISION), 0.99)


def _room_weight(cases: Sequence[Case], standards: Standards) -> float:
    """The lowest that costs next to no accuracy, as few channels have as many openers as these."""

    def accuracy(weight: float) -> float:
        return rates(_outcomes(cases, replace(standards, room_weight=weight)))["accuracy"]

    least = accuracy(1) - ACCURACY_FOR_ROOM_WEIGHT
    return next(tenths / 10 for tenths in range(1, 11) if accuracy(tenths / 10) >= least)


def _noise_offsets(cases: Sequence[Case], plain: Standards) -> tuple[float, float]:
    """The strongest vetoes that cost little recall."""

    def recall(offsets: tuple[float, float] | None) -> float:
        results = _outcomes(cases, replace(plain, noise_offsets=offsets))
        return at_threshold(results, plain.threshold)["recall"]

    first, both = (recall(None) - cost for cost in RECALL_FOR_VETOES)
    offsets = [-tenths / 10 for tenths in range(100)]
    other_world = next((x for x in offsets if recall((NO_VETO, x)) >= first), NO_VETO)
    return next((x for x in offsets if recall((x, other_world)) >= both), NO_VETO), other_world


def _seat(
    weights: Weights,
    models: Models,
    scenes: Sequence[Stretch],
    logs: Sequence[Stretch],
    standards: Standards,
) -> Seat:
    """The best fit to the labels, made more cautious until butting in is rare in both sets."""
    assert weights.reader
    look = SecondLook(TorchReader(weights.reader), weights.encoder.tokenise)
    in_scenes = _read(look, seats.in_scenes(scenes, models))
    real = _read(look, [s for log in logs for s in seats.in_log(log, models) if s.engaged])
    sets = [s for s in in_scenes if s.engaged and not s.named], real

    scales, offsets = [x / 10 for x in range(1, 16)], [x / 10 for x in range(10, -41, -1)]
    fits = (Seat(*fit) for fit in product(scales, offsets))
    fitted = min(fits, key=lambda seat: sum(_misfit(own, seat) for own in sets))
    named = [sitting for sitting in in_scenes if sitting.named]
    named_offset = min(offsets, key=lambda x: _misfit(named, replace(fitted, named_offset=x)))

    for offset in (offset for offset in offsets if offset <= fitted.offset):
        seat = replace(fitted, offset=offset, named_offset=round(named_offset - CAUTION, 1))
        figures = [_caught_and_butt_in(own, replace(standards, seat=seat)) for own in sets]
        if all(butt_in <= BUTT_IN for _, butt_in in figures):
            break
    logger.info("Caught and butt-in: %s in held-out scenes, %s in helpers' seats", *figures)
    return seat


def _read(look: SecondLook, sittings: Sequence[Sitting]) -> list[Sitting]:
    readings = iter(look.read([sitting.excerpt for sitting in sittings if sitting.excerpt]))
    return [
        replace(s, scores=replace(s.scores, reading=next(readings))) if s.excerpt else s
        for s in sittings
    ]


def _misfit(sittings: Sequence[Sitting], seat: Seat) -> float:
    read = ((s.scores.reading, s.for_bot) for s in sittings if s.scores.reading)
    loss = _log_loss((probability_for_bot(reading, seat), for_bot) for reading, for_bot in read)
    return loss / max(len(sittings), 1)


def _caught_and_butt_in(sittings: Sequence[Sitting], standards: Standards) -> tuple[float, float]:
    choices = ((s, choose(s.line, s.scores, standards)) for s in sittings)
    return seat_rates([(s.for_bot, c.actionable and c.addressee == s.line.bot) for s, c in choices])
