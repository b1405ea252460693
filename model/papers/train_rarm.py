"""Trains the paper preset's RARM: first its head alone, which is quick, and then all of it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor, nn

from rarm.chat.logs.sessions import Session

from ..rarm.examples import Example, draw_example
from ..rarm.paper import PaperRarm
from ..training.loop import Schedule, fit

HEAD, HEAD_BATCH = Schedule(steps=2500, learning_rate=3e-3, weight_decay=0.2), 192
WHOLE, WHOLE_BATCH = Schedule(steps=900, learning_rate=5e-5, weight_decay=0.02), 24
AT_ONCE = 8
RATES = {"transformer.": 1, "marks.": 10, "head.": 2}  # times the schedule's


def train_head(
    model: PaperRarm,
    draw_from: tuple[Sequence[Session], Sequence[str]],
    vectors: Callable[[list[str]], Tensor],
    schedule: Schedule,
    name: Path,
) -> None:
    """`vectors` are those of lines that were encoded alone."""
    words: dict[str, list[int]] = {}

    def loss(draw: Random) -> Tensor:
        batch = [draw_example(*draw_from, draw) for _ in range(HEAD_BATCH)]
        new = [example.query for example in batch if example.query not in words]
        words.update(zip(new, model.words(new), strict=True))
        lines = vectors([text for example in batch for text in example.texts])
        lines = lines.view(HEAD_BATCH, model.sizes.length, -1)
        return model.head.loss(lines, batch, [words[example.query] for example in batch])

    def adam(head: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
        return _adam([{"params": list(head.parameters())}], schedule)

    fit(model.head, loss, schedule, name, adam)


def train_whole(
    model: PaperRarm,
    draw_from: tuple[Sequence[Session], Sequence[str]],
    schedule: Schedule,
    name: Path,
) -> None:
    def loss(draw: Random) -> Tensor:
        # Examples of like length go through the Transformer together, to save on padding.
        batch = sorted((draw_example(*draw_from, draw) for _ in range(WHOLE_BATCH)), key=_size)
        lines = torch.cat(
            [model.lines(batch[n : n + AT_ONCE]) for n in range(0, len(batch), AT_ONCE)]
        )
        return model.head.loss(lines, batch, model.words([example.query for example in batch]))

    def adam(model: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
        learning = [(name, p) for name, p in model.named_parameters() if p.requires_grad]
        groups = [
            {
                "params": [p for name, p in learning if name.startswith(part)],
                "lr": rate * schedule.learning_rate,
            }
            for part, rate in RATES.items()
        ]
        return _adam(groups, schedule)

    fit(model, loss, schedule, name, adam)


def _size(example: Example) -> int:
    return sum(min(len(text), 120) for text in example.texts)


def _adam(groups: list[dict[str, Any]], schedule: Schedule) -> list[torch.optim.Optimizer]:
    settings: dict[str, Any] = {"betas": (0.9, 0.98), "weight_decay": schedule.weight_decay}
    return [torch.optim.AdamW(groups, schedule.learning_rate, **settings, fused=True)]
