"""The figures of the papers' tables, for whichever runs have been trained."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import torch

from ..errors import RarmError
from ..features.lines import describe
from ..logs.sessions import Session
from ..progress import track
from ..rarm.cells import KINDS
from ..rarm.paper import Example, PaperRarm, draw_example
from ..training.corpus import Corpus
from ..w2w.paper import PaperW2W
from .experiments import RUNS, load, read_sessions, read_small_talk

RARM_SAMPLE = 1500
BATCH = 32
Row = dict[str, Any]


@torch.no_grad()
def results(corpus: Corpus, split: str, folder: Path, device: str) -> Iterator[Row]:
    names = [name for name in RUNS if (folder / f"{name}.safetensors").exists()]
    if not names:
        raise RarmError(f"{folder} holds no run: make them with `rarm-bot train --preset paper`")
    lengths = set()
    for name in names:
        model, length = load(name, folder, device), RUNS[name].length
        data = read_sessions(corpus, split, length)
        if isinstance(model, PaperRarm):
            small_talk, draw = read_small_talk(corpus, split), Random(0)
            examples = [
                draw_example(data, small_talk, draw) for _ in range(min(RARM_SAMPLE, len(data)))
            ]
            yield {"system": name, **_rarm_figures(model, examples)}
            continue
        if length not in lengths:
            lengths.add(length)
            yield from _rules(data, length)
        yield {"system": name, **ranking_figures(data, _rank(model, data))}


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


def _rarm_figures(model: PaperRarm, examples: Sequence[Example]) -> Row:
    right: dict[str, list[bool]] = defaultdict(list)
    codes: list[list[int]] = []
    for start in track(range(0, len(examples), BATCH), "Recognising"):
        found = model(batch := examples[start : start + BATCH])
        codes += found.codes.tolist()
        for example, logits in zip(batch, found.logits, strict=True):
            guess = int(logits[: len(example.listeners) + 1].argmax())  # equation 12
            right[example.kind].append(guess == example.label)
    return {
        "queries": len(examples),
        **{kind: _percent(right[kind]) for kind in KINDS},
        "overall": _percent([outcome for kind in KINDS for outcome in right[kind]]),
        "codes used": len({code for row in codes for code in row}),
        "typical words": _typical_words(examples, codes),
    }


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


def _percent(outcomes: Sequence[bool]) -> float:
    return round(100 * fmean(outcomes or [0]), 1)
