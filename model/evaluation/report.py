"""Runs the tracker over labelled logs, and gathers every figure of `rarm-bot evaluate`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from rarm.chat.errors import RarmError
from rarm.chat.logs.labels import LabelledLog
from rarm.chat.message import Message
from rarm.chat.progress import track

from ..tracker import Tracker
from . import alterations, figures, rules
from .figures import Outcome, Verdicts

Row = dict[str, Any]


class Evaluation:
    def __init__(
        self, tracker: Tracker, logs: Sequence[LabelledLog], noise: Mapping[str, Sequence[str]]
    ) -> None:
        if not any(map(figures.unmarked_lines, logs)):
            raise RarmError(
                "the labels cover no unmarked line: see docs/training.md for the format"
            )
        self.results: dict[str, list[Outcome]] = defaultdict(list)  # by system
        self._tracker = tracker
        self._logs = logs
        self._noise = noise
        self._verdicts: dict[str, list[Verdicts]] = defaultdict(list)  # by system, for each log
        self._silenced: dict[tuple[str, str], list[bool]] = defaultdict(list)  # by system and noise
        self._draw = Random(0)
        for log in track(logs, "Evaluating"):
            self._measure(log)

    def rows(self) -> list[Row]:
        rows = {system: self._row(system) for system in self.results}
        for (system, name), silenced in self._silenced.items():
            rows[system][f"silenced_{name}"] = figures.percent(silenced)
        return list(rows.values())

    def _row(self, system: str) -> Row:
        results = self.results[system]
        row: Row = {"system": system, "lines": len(results), **figures.rates(results)}
        row["intervals"] = figures.intervals(results)
        if system not in self._verdicts:
            return row
        row["called_noise"] = figures.percent([result.called_noise for result in results])
        if system in ("live", "hindsight"):
            verdicts = self._verdicts[system]
            mid_line = []
            for log, by_line in zip(self._logs, verdicts, strict=True):
                mid_line += figures.outcomes(log, figures.mid_line_mentions(log), by_line)
            row["mid_line_precision"] = figures.rates(mid_line)["precision"]
            row["link_f1"] = figures.link_f1(self._logs, verdicts)
            row["one_to_one"] = figures.one_to_one(self._logs, verdicts)
            row["calibration_error"] = figures.calibration_error(results)
        return row

    def _measure(self, log: LabelledLog) -> None:
        unmarked = figures.unmarked_lines(log)
        self.results["preceding"] += rules.apply(rules.preceding, log, unmarked)
        self.results["follow-up"] += rules.apply(rules.follow_up, log, unmarked)
        systems = {
            "live": self._judge(log.messages),
            "hindsight": self._judge(log.messages, hindsight=True),
            "live, no veto": self._judge(log.messages, veto=False),
            "hindsight, no veto": self._judge(log.messages, hindsight=True, veto=False),
            "live, tidied": self._judge(alterations.tidied(log, unmarked)),
        }
        for system, verdicts in systems.items():
            self.results[system] += figures.outcomes(log, unmarked, verdicts)
            self._verdicts[system].append(verdicts)

        labelled = figures.labelled_lines(log)
        nameless = self._judge(alterations.without_mentions(log))
        self.results["preceding, no names"] += rules.apply(rules.preceding, log, labelled)
        self.results["live, no names"] += figures.outcomes(log, labelled, nameless)
        self._plant_noise(log, unmarked, systems["live"])

    def _plant_noise(self, log: LabelledLog, unmarked: list[Message], live: Verdicts) -> None:
        """Swap every second long line that is rightly actionable, and see if it stays so."""
        long = [m for m in unmarked if len(m.text.split()) >= alterations.MIN_PLANTED_WORDS]
        results = figures.outcomes(log, long, live)
        hits = [m for m, r in zip(long, results, strict=True) if r.right and r.actionable]
        targets = hits[::2]
        for name, noise in self._noise.items():
            planted = alterations.with_noise(log, targets, noise, self._draw)
            for system, veto in ("live", True), ("live, no veto", False):
                after = self._judge(planted, veto=veto)
                self._silenced[system, name] += [not after[m.line].actionable for m in targets]

    def _judge(
        self, messages: Sequence[Message], hindsight: bool = False, veto: bool = True
    ) -> Verdicts:
        self._tracker.veto = veto
        if hindsight:
            verdicts = list(self._tracker.hindsight(messages))
        else:
            verdicts = self._tracker.observe_all("evaluation", messages)
            self._tracker.forget("evaluation")
        self._tracker.veto = True
        return {verdict.line: verdict for verdict in verdicts}
