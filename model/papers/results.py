"""The figures of the papers' tables, for whichever runs have been trained."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from random import Random
from statistics import fmean, pstdev
from typing import Any

import torch

from rarm.chat.errors import RarmError
from rarm.chat.logs.sessions import Session
from rarm.chat.progress import track

from ..features.lines import describe
from ..rarm.cells import KINDS, NOISE
from ..rarm.examples import Example, draw_example
from ..training.corpus import Corpus
from ..training.loop import groups
from ..w2w.paper import PaperW2W
from .data import read_sessions, read_small_talk
from .experiments import Model, load
from .runs import RUNS

RARM_SAMPLE = 4000
COMPARED_WITH = {f"rarm-5-no-{part}": "rarm-5-brief" for part in ("codebook", "bag-of-words")}
SESSIONS_AT_ONCE = 128
QUERIES_AT_ONCE = 4

Row = dict[str, Any]
Trained = Iterable[tuple[str, Model]]  # with the name of its run


@torch.no_grad()
def results(corpus: Corpus, split: str, folder: Path, device: str) -> Iterator[Row]:
    names = [name for name in RUNS if (folder / f"{name}.safetensors").exists()]
    if not names:
        raise RarmError(f"{folder} holds no run: make them with `rarm-bot train --preset paper`")
    for (kind, length), alike in groupby(names, lambda name: (RUNS[name].model, RUNS[name].length)):
        trained = ((name, load(name, folder, device)) for name in alike)
        sessions = read_sessions(corpus, split, length)
        if kind == "w2w":
            yield from _w2w_rows(trained, sessions, length)
        else:
            yield from _rarm_rows(trained, sessions, length, read_small_talk(corpus, split))


def _w2w_rows(trained: Trained, sessions: Sequence[Session], length: int) -> Iterator[Row]:
    rules = {"preceding": Session.listeners_before, "subsequent": Session.listeners_after}
    for name, rule in rules.items():
        rankings = [[rule(session, t) for t in range(length)] for session in sessions]
        yield {"system": f"{name}-{length}", **ranking_figures(sessions, rankings)}
    for name, model in trained:
        assert isinstance(model, PaperW2W)
        rankings = []
        for batch in track(groups(sessions, SESSIONS_AT_ONCE), "Ranking"):
            rankings += model.rank(batch)
        yield {"system": name, **ranking_figures(sessions, rankings)}


def ranking_figures(sessions: Sequence[Session], rankings: Sequence[list[list[str]]]) -> Row:
    """Precision at 1, 2 and 3 over the labelled turns, and the share of sessions wholly right."""
    places = [
        [ranking[t].index(addressee) for t, addressee in session.labelled.items()]
        for session, ranking in zip(sessions, rankings, strict=True)
    ]
    at = {f"p@{n}": _percent([place < n for row in places for place in row]) for n in (1, 2, 3)}
    return {"sessions": len(sessions), **at, "accuracy": _percent([not any(row) for row in places])}


def _rarm_rows(
    trained: Trained, sessions: Sequence[Session], length: int, small_talk: Sequence[str]
) -> Iterator[Row]:
    draw = Random(0)
    count = min(RARM_SAMPLE, len(sessions))
    examples = [draw_example(sessions, small_talk, draw) for _ in range(count)]
    for rule, guess in ("noise", NOISE), ("nearest", 1):
        right = [example.label == guess for example in examples]
        yield {"system": f"always-{rule}-{length}", **_accuracies(examples, right)}
    outcomes = {}
    for name, model in trained:
        right, codes = _recognise(model, examples)
        outcomes[name] = right
        row = {"system": name, **_accuracies(examples, right)}
        if complete := outcomes.get(COMPARED_WITH.get(name, "")):
            gains = [own - other for own, other in zip(right, complete, strict=True)]
            row["overall, less the complete model's"] = [_percent(gains), _margin(gains)]
        row["codes used"] = len({code for own in codes for code in own})
        row["typical words"] = _typical_words(examples, codes)
        yield row


def _recognise(model: Model, examples: Sequence[Example]) -> tuple[list[bool], list[list[int]]]:
    """Whether the model is right about each example, and the codes that it chose for each."""
    right = []
    codes = []
    for batch in track(groups(examples, QUERIES_AT_ONCE), "Recognising"):
        found = model(batch)
        codes += found.codes.tolist()
        for example, logits in zip(batch, found.logits.cpu(), strict=True):
            guess = int(logits[: len(example.listeners) + 1].argmax())  # equation 12
            right.append(guess == example.label)
    return right, codes


def _accuracies(examples: Sequence[Example], right: list[bool]) -> Row:
    pairs = list(zip(examples, right, strict=True))
    groups = {kind: [ok for example, ok in pairs if example.kind == kind] for kind in KINDS}
    groups["overall"] = right
    figures = {name: _percent(own) for name, own in groups.items()}
    margins = {name: _margin(own) for name, own in groups.items()}
    return {"queries": len(examples), **figures, "margins": margins}


def _typical_words(examples: Sequence[Example], codes: list[list[int]]) -> dict[int, list[str]]:
    """For the commonest first codes, the query words that keep most to that code."""
    by_code: dict[int, Counter[str]] = defaultdict(Counter)
    for example, row in zip(examples, codes, strict=True):
        if row:  # a model without a codebook has none
            normalised = describe(example.query)[0]
            by_code[row[0]].update(sorted({w for w in normalised.split() if w.isalpha()}))
    overall = sum(by_code.values(), Counter[str]())
    commonest = sorted(by_code.items(), key=lambda item: -item[1].total())[:6]
    return {
        code: sorted(words, key=lambda word: -words[word] / (overall[word] + 10))[:5]
        for code, words in commonest
    }


def _percent(outcomes: Sequence[int]) -> float:
    return round(100 * fmean(outcomes or [0]), 1)


def _margin(outcomes: Sequence[int]) -> float:
    """Half of the mean's 95% interval, in points."""
    return round(196 * pstdev(outcomes) / math.sqrt(len(outcomes)), 1) if outcomes else 0
