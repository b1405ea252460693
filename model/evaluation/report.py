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
VETOES = {"live": True, "live, no veto": False}


class Evaluation:
    def __init__(
        self, tracker: Tracker, logs: Sequence[LabelledLog], noise: Mapping[str, Sequence[str]]
    ) -> None:
        if not any(map(figures.unmarked_lines, logs)):
            raise RarmError(
                "the labels cover no unmarked line: see docs/training.md for the format"
            )
        self.tracker, self.logs, self.noise = tracker, logs, noise
        self.results: dict[str, list[Outcome]] = defaultdict(list)
        self._verdicts: dict[str, list[Verdicts]] = defaultdict(list)
        self._called_noise: dict[str, int] = defaultdict(int)
        self._silenced: dict[tuple[str, str], list[bool]] = defaultdict(list)
        self._draw = Random(0)
        for log in track(logs, "Evaluating"):
            self._measure(log)

    def rows(self) -> list[Row]:
        rows = {
            system: {
                "system": system,
                "lines": len(results),
                **figures.rates(results),
                "intervals": figures.intervals(results),
            }
            for system, results in self.results.items()
        }
        for system, count in self._called_noise.items():
            rows[system]["called_noise"] = round(100 * count / len(self.results[system]), 1)
        for system in "live", "hindsight":
            verdicts = self._verdicts[system]
            mid_line = [
                outcome
                for log, by_line in zip(self.logs, verdicts, strict=True)
                for outcome in figures.outcomes(log, figures.mid_line_mentions(log), by_line)
            ]
            rows[system]["mid_line_precision"] = figures.rates(mid_line)["precision"]
            rows[system]["link_f1"] = figures.link_f1(self.logs, verdicts)
            rows[system]["one_to_one"] = figures.one_to_one(self.logs, verdicts)
            rows[system]["calibration_error"] = figures.calibration_error(self.results[system])
        for (system, name), silenced in self._silenced.items():
            rows[system][f"silenced_{name}"] = round(100 * sum(silenced) / max(len(silenced), 1), 1)
        return list(rows.values())

    def _measure(self, log: LabelledLog) -> None:
        unmarked, labelled = figures.unmarked_lines(log), figures.labelled_lines(log)
        self.results["preceding"] += rules.apply(rules.preceding, log, unmarked)
        self.results["follow-up"] += rules.apply(rules.follow_up, log, unmarked)
        live = self._live(log.messages)
        systems = {
            "live": live,
            "hindsight": self._hindsight(log.messages),
            "live, no veto": self._live(log.messages, veto=False),
            "hindsight, no veto": self._hindsight(log.messages, veto=False),
            "live, tidied": self._live(alterations.tidied(log, unmarked)),
        }
        for system, verdicts in systems.items():
            self.results[system] += figures.outcomes(log, unmarked, verdicts)
            self._verdicts[system].append(verdicts)
            self._called_noise[system] += sum(verdicts[m.line].basis == "noise" for m in unmarked)
        nameless = self._live(alterations.without_mentions(log))
        self.results["preceding, no names"] += rules.apply(rules.preceding, log, labelled)
        self.results["live, no names"] += figures.outcomes(log, labelled, nameless)
        self._plant_noise(log, live)

    def _plant_noise(self, log: LabelledLog, live: Verdicts) -> None:
        """Swap every second long line that is rightly actionable, and see if it stays so."""
        unmarked = figures.unmarked_lines(log)
        long = [m for m in unmarked if len(m.text.split()) >= alterations.MIN_PLANTED_WORDS]
        results = figures.outcomes(log, long, live)
        targets = [m for m, r in zip(long, results, strict=True) if r.right and r.actionable][::2]
        for name, noise in self.noise.items():
            planted = alterations.with_noise(log, targets, noise, self._draw)
            for system, veto in VETOES.items():
                after = self._live(planted, veto)
                self._silenced[system, name] += [not after[m.line].actionable for m in targets]

    def _live(self, messages: Sequence[Message], veto: bool = True) -> Verdicts:
        self.tracker.veto = veto
        verdicts = self.tracker.observe_all("evaluation", messages)
        self.tracker.forget("evaluation")
        self.tracker.veto = True
        return {verdict.line: verdict for verdict in verdicts}

    def _hindsight(self, messages: Sequence[Message], veto: bool = True) -> Verdicts:
        self.tracker.veto = veto
        verdicts = {verdict.line: verdict for verdict in self.tracker.hindsight(messages)}
        self.tracker.veto = True
        return verdicts
