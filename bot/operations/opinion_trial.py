"""Scores an operator's second opinion on scenes, for `evaluate --config` and `check`."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rarm.chat.errors import RarmError
from rarm.chat.logs.scenes import JudgedLine
from rarm.chat.progress import track
from rarm.model import Tracker, commands

from ..judging.excerpt import excerpt
from ..judging.second_opinion import SecondOpinion, revised

CHECKED_LINES = 30
FAILURES_IN_A_ROW = 3
BUTT_IN_COST = 2  # in missed lines


def evaluate(tracker: Tracker, model: SecondOpinion, path: Path | None) -> list[dict[str, Any]]:
    """The figures without the second opinion, and with it. By default, on the project's scenes."""
    lines = commands.judge_scenes(tracker, path)
    doubtful = [line for line in lines if line.verdict.doubtful]
    certain = [line for line in lines if not line.verdict.doubtful]
    asked = _ask(model, doubtful, tracker.threshold)
    without = {"system": "live", **commands.score_scenes(lines)}
    with_it = {"system": "live, second opinion", **commands.score_scenes(certain + asked)}
    return [without, with_it | {"asked": len(asked), "failed": _failures(asked)}]


def check(tracker: Tracker, model: SecondOpinion) -> str:
    """How it did on an even sample of the doubtful lines. Raises if that is worse than none."""
    lines = commands.judge_scenes(tracker, None)
    doubtful = [line for line in lines if line.verdict.doubtful and line.is_counted]
    if not doubtful:
        raise RarmError("these weights find no line doubtful: remove second_opinion")
    count = min(CHECKED_LINES, len(doubtful))
    sample = [doubtful[n * len(doubtful) // count] for n in range(count)]
    asked = _ask(model, sample, tracker.threshold)
    result = f"on {count} doubtful lines, {_described(asked)}; without it, {_described(sample)}"
    if failures := _failures(asked):
        result += f"; {failures} got no answer"
    answers = {line.verdict.second_opinion for line in asked} - {"failed"}
    if failures > count / 2:
        raise RarmError(f"{result}: choose a faster model, or one that keeps to yes or no")
    if len(answers) == 1:
        result = f"it always says {answers.pop()}: {result}"
    elif _cost(asked) <= _cost(sample):
        return result
    raise RarmError(f"worse than none: {result}. Choose a larger model, or remove second_opinion")


def _ask(model: SecondOpinion, lines: Sequence[JudgedLine], threshold: float) -> list[JudgedLine]:
    """One at a time, as a local server would time out on the requests that it queues."""
    asked = []
    failures = 0
    for line in track(lines, "Asking"):
        try:
            opinion = asyncio.run(model.ask_or_raise(excerpt(line.messages)))
            failures = 0
        except RarmError as error:
            opinion = "failed"
            failures += 1
            if failures == FAILURES_IN_A_ROW:
                raise RarmError(f"{failures} requests in a row failed: {error}") from None
        verdict = revised(line.verdict, line.messages[-1], opinion, threshold)
        asked.append(replace(line, verdict=verdict))
    return asked


def _failures(lines: Sequence[JudgedLine]) -> int:
    return sum(line.verdict.second_opinion == "failed" for line in lines)


def _mistakes(lines: Sequence[JudgedLine]) -> tuple[int, int]:
    missed = sum(line.for_bot and not line.taken for line in lines)
    butted_in = sum(line.taken and not line.for_bot for line in lines)
    return missed, butted_in


def _cost(lines: Sequence[JudgedLine]) -> int:
    missed, butted_in = _mistakes(lines)
    return missed + BUTT_IN_COST * butted_in


def _described(lines: Sequence[JudgedLine]) -> str:
    missed, butted_in = _mistakes(lines)
    return f"the bot misses {missed} and butts in on {butted_in}"
