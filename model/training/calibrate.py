"""Sets the temperatures, the veto's strength and the threshold, on clean dev logs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import log as ln

from ..evaluation.figures import Outcome, at_threshold, unmarked_lines
from ..features.lines import Line
from ..logs.labels import LabelledLog
from ..runtime.pytorch.models import TorchModels
from ..runtime.pytorch.weights import Weights
from ..runtime.weights_file import Calibration
from ..scores import Past, Scores, score_in_hindsight, score_live
from ..verdicts import Standards, choose
from .cache import VectorCache
from .stretches import labelled_stretch

PRECISION = 93.0
RECALL_FOR_VETO = 1.0
NO_VETO = -1000.0


@dataclass(frozen=True)
class Case:
    line: Line
    scores: Scores
    truth: set[str]


def calibrate(weights: Weights, logs: Sequence[LabelledLog], cache: VectorCache) -> Calibration:
    live: list[Case] = []
    hindsight: list[Case] = []
    models = TorchModels(weights.w2w, weights.rarm)
    for log in logs:
        stretch = labelled_stretch(log, cache)
        lines, vectors = stretch.lines, stretch.vectors.numpy()
        live += _cases(log, lines, *score_live(models, [(Past(), lines, vectors)]))
        hindsight += _cases(log, lines, score_in_hindsight(models, lines, vectors))

    plain = Standards(_temperature(live), NO_VETO, 0)
    plain = replace(plain, threshold=_threshold(live, plain))
    least_recall = _rates(live, plain)["recall"] - RECALL_FOR_VETO
    offsets = (replace(plain, noise_offset=-tenths / 10) for tenths in range(100))
    vetoing = next((p for p in offsets if _rates(live, p)["recall"] >= least_recall), plain)
    return Calibration(
        plain.temperature, _temperature(hindsight), vetoing.noise_offset, plain.threshold
    )


def _cases(log: LabelledLog, lines: list[Line], scores: Iterable[Scores]) -> list[Case]:
    unmarked = {message.line for message in unmarked_lines(log)}
    rows = zip(log.messages[-len(lines) :], lines, scores, strict=True)
    return [Case(line, s, log.addressees[m.line]) for m, line, s in rows if m.line in unmarked]


def _outcomes(cases: Sequence[Case], standards: Standards) -> list[Outcome]:
    choices = ((case.truth, choose(case.line, case.scores, standards)) for case in cases)
    return [Outcome.of(truth, c.addressee, c.actionable, c.confidence) for truth, c in choices]


def _rates(cases: Sequence[Case], standards: Standards) -> dict[str, float]:
    return at_threshold(_outcomes(cases, standards), standards.threshold)


def _temperature(cases: Sequence[Case]) -> float:
    """The one whose confidences best predict which verdicts are right."""

    def log_loss(temperature: float) -> float:
        results = _outcomes(cases, Standards(temperature, NO_VETO, 0))
        return -sum(ln(1e-4 + (r.confidence if r.right else 1 - r.confidence)) for r in results)

    return min((twentieths / 20 for twentieths in range(12, 40)), key=log_loss)


def _threshold(cases: Sequence[Case], standards: Standards) -> float:
    """The lowest that reaches PRECISION."""
    results, thresholds = _outcomes(cases, standards), (percent / 100 for percent in range(50, 100))
    return next((t for t in thresholds if at_threshold(results, t)["precision"] >= PRECISION), 0.99)
