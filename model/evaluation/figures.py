"""How verdicts are scored against reply links. docs/model-card.md defines each figure."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from rarm.chat.logs.labels import LabelledLog
from rarm.chat.message import Message, Verdict

# The corpus's own bots, whose lines nobody needs a model for.
BOTS = {"ubottu", "ubotu", "wikibugs", "gerrit-wm", "eval", "mootbot", "meetingology", "wm-bot"}
RESAMPLES = 1000
BLOCK = 20  # neighbouring lines are not independent, so they are resampled together
BINS = 10

Verdicts = Mapping[int, Verdict]


@dataclass(frozen=True)
class Outcome:
    right: bool
    has_addressee: bool
    names_someone: bool
    actionable: bool
    confidence: float
    called_noise: bool = False

    @staticmethod
    def of(
        truth: set[str], addressee: str | None, actionable: bool, confidence: float
    ) -> "Outcome":
        right = addressee.lower() in truth if addressee else not truth
        return Outcome(right, bool(truth), bool(addressee), actionable, confidence)

    @staticmethod
    def of_verdict(truth: set[str], verdict: Verdict) -> "Outcome":
        outcome = Outcome.of(truth, verdict.addressee, verdict.actionable, verdict.confidence)
        return replace(outcome, called_noise=verdict.basis == "noise")


def labelled_lines(log: LabelledLog) -> list[Message]:
    """People's lines whose addressee is known, commands apart."""
    by_people = (message for message in log.messages if message.speaker.lower() not in BOTS)
    return [m for m in by_people if m.line in log.addressees and not m.text.startswith("!")]


def unmarked_lines(log: LabelledLog) -> list[Message]:
    return [message for message in labelled_lines(log) if not log.named[message.line]]


def mid_line_mentions(log: LabelledLog) -> list[Message]:
    return [m for m in labelled_lines(log) if log.named[m.line] and m.line not in log.leads]


def outcomes(log: LabelledLog, lines: Sequence[Message], verdicts: Verdicts) -> list[Outcome]:
    return [Outcome.of_verdict(log.addressees[m.line], verdicts[m.line]) for m in lines]


def rates(results: Sequence[Outcome]) -> dict[str, float]:
    """Accuracy, and the precision and recall of `actionable`, in percent."""
    return {name: round(float(rate), 1) for name, rate in _rates(_counts(results).sum(0)).items()}


def intervals(results: Sequence[Outcome]) -> dict[str, list[float]]:
    """The 95% bootstrap interval of each rate."""
    blocks = np.add.reduceat(_counts(results), range(0, len(results), BLOCK))
    picks = np.random.default_rng(0).integers(len(blocks), size=(RESAMPLES, len(blocks)))
    resampled = _rates(blocks[picks].sum(1).T)
    return {name: np.percentile(x, [2.5, 97.5]).round(1).tolist() for name, x in resampled.items()}


def reliability(results: Sequence[Outcome]) -> list[tuple[float, float, int]]:
    """Mean confidence, accuracy and size of each tenth of the confidence scale that is in use."""
    confidence, right = np.array([(result.confidence, result.right) for result in results]).T
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    members = (bins == number for number in np.unique(bins))
    return [(confidence[m].mean(), right[m].mean(), int(m.sum())) for m in members]


def calibration_error(results: Sequence[Outcome]) -> float:
    gaps = [size * abs(sure - right) for sure, right, size in reliability(results)]
    return round(float(sum(gaps)) / len(results), 4)


def at_threshold(results: Sequence[Outcome], threshold: float) -> dict[str, float]:
    acted = [replace(r, actionable=r.names_someone and r.confidence >= threshold) for r in results]
    return rates(acted)


def caught_and_butt_in(lines: Sequence[tuple[bool, bool]]) -> tuple[float, float]:
    """Caught and butt-in, in percent, from whether each line was for the bot and was taken so."""
    caught = [taken for for_bot, taken in lines if for_bot]
    butt_in = [taken for for_bot, taken in lines if not for_bot]
    return percent(caught), percent(butt_in)


def link_f1(logs: Sequence[LabelledLog], verdicts: Sequence[Verdicts]) -> float:
    """A line without a parent counts as linked to itself."""
    hits = 0
    links = 0  # true and predicted
    for log, by_line in zip(logs, verdicts, strict=True):
        for line, parents in log.parents.items():
            predicted = by_line[line].reply_to if line in by_line else None
            hits += (predicted or line) in parents
            links += len(parents) + 1
    return round(200 * hits / links, 1)


def one_to_one(logs: Sequence[LabelledLog], verdicts: Sequence[Verdicts]) -> float:
    """The share of lines in the right conversation, once true and found ones are paired off.

    Those that overlap most are paired first.
    """
    hits = 0
    lines = 0
    for log, by_line in zip(logs, verdicts, strict=True):
        truth = _true_conversations(log).items()
        overlaps = Counter(
            (true, by_line[line].conversation) for line, true in truth if line in by_line
        )
        pairs: dict[int, int | None] = {}
        for (true, found), size in overlaps.most_common():
            if true not in pairs and found not in pairs.values():
                pairs[true] = found
                hits += size
        lines += overlaps.total()
    return round(100 * hits / lines, 1)


def _true_conversations(log: LabelledLog) -> dict[int, int]:
    """The conversation of each labelled line. A line with parents in two of them joins them."""
    joined: dict[int, int] = {}

    def root(line: int) -> int:
        while joined.get(line, line) != line:
            line = joined[line]
        return line

    for line, parents in log.parents.items():
        for parent in parents:
            joined[root(line)] = root(parent)
    return {line: root(line) for line in log.parents}


def percent(outcomes: Sequence[bool]) -> float:
    return round(100 * sum(outcomes) / max(len(outcomes), 1), 1)


def _counts(results: Sequence[Outcome]) -> NDArray[np.int64]:
    """A row for each line, in the columns that `_rates` reads."""
    rows = [(1, r.right, r.right and r.actionable, r.actionable, r.has_addressee) for r in results]
    return np.array(rows, np.int64).reshape(-1, 5)


def _rates(counts: NDArray[np.int64]) -> dict[str, NDArray[np.float64]]:
    lines, right, hits, acted, addressed = counts
    shares = {"accuracy": (right, lines), "precision": (hits, acted), "recall": (hits, addressed)}
    return {name: 100 * part / np.maximum(whole, 1) for name, (part, whole) in shares.items()}
