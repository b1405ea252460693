"""The figures of the papers' tables, for whichever runs have been trained."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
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
from ..rarm.paper import PaperRarm
from ..rarm.paper_format_1 import Format1Rarm
from ..training.corpus import Corpus
from ..w2w.paper import PaperW2W
from .data import read_sessions, read_small_talk
from .experiments import RUNS, load

RARM_SAMPLE = 4000
COMPARED_WITH = {f"rarm-5-no-{part}": "rarm-5-brief" for part in ("codebook", "bag-of-words")}
BATCH, QUERIES_AT_ONCE = 32, 4
Row = dict[str, Any]


@torch.no_grad()
def results(corpus: Corpus, split: str, folder: Path, device: str) -> Iterator[Row]:
    names = [name for name in RUNS if (folder / f"{name}.safetensors").exists()]
    if not names:
        raise RarmError(f"{folder} holds no run: make them with `rarm-bot train --preset paper`")
    ruled, outcomes = set(), dict[str, list[bool]]()
    for name in names:
        model, length = load(name, folder, device), RUNS[name].length
        data, is_w2w = read_sessions(corpus, split, length), isinstance(model, PaperW2W)
        first_of_its_kind = (is_w2w, length) not in ruled
        ruled.add((is_w2w, length))
        if isinstance(model, PaperW2W):
            yield from _rules(data, length) if first_of_its_kind else ()
            yield {"system": name, **ranking_figures(data, _rank(model, data))}
            continue
        small_talk, draw = read_small_talk(corpus, split), Random(0)
        examples = [
            draw_example(data, small_talk, draw) for _ in range(min(RARM_SAMPLE, len(data)))
        ]
        for rule, guess in (("noise", NOISE), ("nearest", 1)) if first_of_its_kind else ():
            right = [example.label == guess for example in examples]
            yield {"system": f"always-{rule}-{length}", **_accuracies(examples, right)}
        outcomes[name], codes = _recognise(model, examples)
        row = {"system": name, **_accuracies(examples, outcomes[name])}
        if complete := outcomes.get(COMPARED_WITH.get(name, "")):
            gains = [own - other for own, other in zip(outcomes[name], complete, strict=True)]
            row["overall, less the complete model's"] = [_percent(gains), _margin(gains)]
        row["codes used"] = len({code for own in codes for code in own})
        yield row | {"typical words": _typical_words(examples, codes)}


def ranking_figures(sessions: Sequence[Session], rankings: Sequence[list[list[str]]]) -> Row:
    """Precision at 1, 2 and 3 over the labelled turns, and the share of sessions wholly right."""
    places = [
        [ranking[t].index(addressee) for t, addressee in session.labelled.items()]
        for session, ranking in zip(sessions, rankings, strict=True)
    ]
    at = {f"p@{n}": _percent([place < n for row in places for place in row]) for n in (1, 2, 3)}
    return {"sessions": len(sessions), **at, "accuracy": _percent([not any(row) for row in places])}


def _rules(data: Sequence[Session], length: int) -> Iterator[Row]:
    rules = {"preceding": Session.listeners_before, "subsequent": Session.listeners_after}
    for name, rule in rules.items():
        rankings = [[rule(session, t) for t in range(length)] for session in data]
        yield {"system": f"{name}-{length}", **ranking_figures(data, rankings)}


def _rank(model: PaperW2W, data: Sequence[Session]) -> list[list[list[str]]]:
    starts = track(range(0, len(data), 4 * BATCH), "Ranking")
    return [ranking for start in starts for ranking in model.rank(data[start : start + 4 * BATCH])]


def _recognise(
    model: PaperRarm | Format1Rarm, examples: Sequence[Example]
) -> tuple[list[bool], list[list[int]]]:
    """Whether each is right, and its codes."""
    right, codes = [], []
    for start in track(range(0, len(examples), QUERIES_AT_ONCE), "Recognising"):
        found = model(batch := examples[start : start + QUERIES_AT_ONCE])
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
        for code in row[:1]:
            by_code[code].update(
                sorted(set(filter(str.isalpha, describe(example.query)[0].split())))
            )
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
