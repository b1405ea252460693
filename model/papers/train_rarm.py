"""Trains the paper preset's RARM: first its head alone, which is quick, and then all of it."""

from dataclasses import replace
from random import Random

import torch
from torch import Tensor

from ..rarm.examples import Example, draw_example
from ..rarm.paper import PADDING, PaperRarm, Sizes
from ..runtime.pytorch.encoder import Encoder
from ..training.corpus import Corpus
from ..training.loop import Schedule, fit, groups
from ..training.optimisers import adamw
from ..training.segments import fingerprint
from .data import line_vectors, read_sessions, read_small_talk
from .runs import RUNS

HEAD = Schedule(steps=2500, learning_rate=3e-3, weight_decay=0.2)
HEAD_BATCH = 192
WHOLE = Schedule(steps=900, learning_rate=5e-5, weight_decay=0.02)
WHOLE_BATCH = 24
WHOLE_OPTIMISERS = adamw({"transformer.": 1, "marks.": 10, "head.": 2})
AT_ONCE = 8


def train_rarm(name: str, corpus: Corpus, encoder: Encoder, seed: int, effort: float) -> PaperRarm:
    run = RUNS[name]
    sizes = Sizes(run.length, **run.switches)
    if not run.fine_tuning:  # the head alone knows only lines that were encoded one by one
        sizes = replace(sizes, across_lines=PADDING)
    sessions = read_sessions(corpus, "train", run.length)
    model = PaperRarm(encoder, sizes).to(encoder.device)
    small_talk = read_small_talk(corpus, "train")
    vectors = line_vectors(corpus, encoder)
    words: dict[str, list[int]] = {}  # of each query so far

    def head_loss(draw: Random) -> Tensor:
        batch = [draw_example(sessions, small_talk, draw) for _ in range(HEAD_BATCH)]
        new = [example.query for example in batch if example.query not in words]
        words.update(zip(new, model.words(new), strict=True))
        lines = vectors([text for example in batch for text in example.texts])
        lines = lines.view(HEAD_BATCH, run.length, -1)
        return model.head.loss(lines, batch, [words[example.query] for example in batch])

    def whole_loss(draw: Random) -> Tensor:
        batch = [draw_example(sessions, small_talk, draw) for _ in range(WHOLE_BATCH)]
        # Examples of like length go through the Transformer together, to save on padding.
        batch.sort(key=_size)
        lines = torch.cat([model.lines(group) for group in groups(batch, AT_ONCE)])
        return model.head.loss(lines, batch, model.words([example.query for example in batch]))

    # Runs whose heads are alike share the head's checkpoint.
    key = fingerprint([], encoder.source, len(sessions), replace(sizes, across_lines=0), effort)
    checkpoints = corpus.work / "checkpoints" / key
    fit(model.head, head_loss, HEAD.scaled(effort, seed), checkpoints / "head", adamw({"": 1}))
    if run.fine_tuning:
        schedule = WHOLE.scaled(effort * run.fine_tuning, seed)
        fit(model, whole_loss, schedule, checkpoints / name, WHOLE_OPTIMISERS)
    return model


def _size(example: Example) -> int:
    return sum(min(len(text), 120) for text in example.texts)
