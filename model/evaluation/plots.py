"""Two plots that help an operator choose a threshold."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import figures
from .figures import Outcome

MARKED_THRESHOLDS = 0.5, 0.6, 0.7, 0.8, 0.9, 0.95
Results = Mapping[str, Sequence[Outcome]]


def save_plots(results: Results, threshold: float, path: Path) -> None:
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    _precision_and_recall(left, results, threshold)
    _calibration(right, results)
    for axes in left, right:
        axes.legend()
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=100)


def _precision_and_recall(axes: Axes, results: Results, threshold: float) -> None:
    def point(system: str, at: float) -> tuple[float, float]:
        rates = figures.at_threshold(results[system], at)
        return rates["recall"], rates["precision"]

    for system, style in ("live", "-"), ("hindsight", "--"):
        points = [point(system, percent / 100) for percent in range(30, 99)]
        curve = [(recall, precision) for recall, precision in points if recall]
        axes.plot([x for x, _ in curve], [y for _, y in curve], style, label=system)
    for marked in MARKED_THRESHOLDS:
        where = point("live", marked)
        axes.plot(*where, ".", color="C0")
        axes.annotate(str(marked), where, xytext=(-22, -12), textcoords="offset points")
    axes.plot(*point("live", threshold), "ko", label=f"threshold in use, {threshold}")
    axes.plot(*point("follow-up", 0), "kx", label="follow-up rule")
    axes.set(
        title="Acting on unmarked lines, by threshold", xlabel="recall, %", ylabel="precision, %"
    )


def _calibration(axes: Axes, results: Results) -> None:
    axes.plot([0, 1], [0, 1], ":", color="grey", label="perfect")
    for system, style in ("live", "o-"), ("hindsight", "s--"):
        confidence, accuracy, _ = zip(*figures.reliability(results[system]), strict=True)
        axes.plot(confidence, accuracy, style, label=system)
    axes.set(title="Calibration", xlabel="confidence", ylabel="share that is right")
