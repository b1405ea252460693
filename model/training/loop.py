"""The training loop of every model and preset: seeded, resumable, with a progress bar."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any, TypeVar, cast
from zlib import crc32

import torch
from torch import Tensor, nn

from rarm.chat.files import replacing
from rarm.chat.progress import track

logger = logging.getLogger(__name__)

T = TypeVar("T")
CHECKPOINT_STEPS = 50
WARM_UP = 0.03  # of the steps


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float
    weight_decay: float = 0.0
    seed: int = 0

    def scaled(self, effort: float, seed: int) -> "Schedule":
        return replace(self, steps=max(1, round(self.steps * effort)), seed=seed)


Loss = Callable[[Random], Tensor]  # draws a batch, and gives the loss on it
Optimisers = Callable[[nn.Module, Schedule], list[torch.optim.Optimizer]]


def checksum(model: nn.Module) -> float:
    """Tells one set of weights from another, whatever the machine's rounding."""
    return round(sum(float(p.detach().double().abs().sum()) for p in model.parameters()), 1)


def groups(items: Sequence[T], size: int) -> list[Sequence[T]]:
    """As `itertools.batched`, which Python 3.11 lacks."""
    return [items[start : start + size] for start in range(0, len(items), size)]


def concatenated(batches: Sequence[T]) -> T:
    """Joins named tuples field by field. A field is a tensor, or a named tuple in its turn."""

    def join(parts: Any) -> Any:
        if isinstance(parts[0], Tensor):
            return torch.cat(parts)
        return parts[0]._make(map(join, zip(*parts, strict=True)))

    return cast(T, join(batches))


def fit(
    model: nn.Module, loss: Loss, schedule: Schedule, name: Path, make_optimisers: Optimisers
) -> None:
    """Minimise the loss. Resumes where a run of this `name` stopped."""
    checkpoint = name.with_name(f"{name.name}-{crc32(repr(schedule).encode()):08x}.pt")
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    optimisers = make_optimisers(model, schedule)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location="cpu")
        model.load_state_dict(saved["model"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        done = saved["steps"]
        logger.info("%s: resuming after step %d of %d", name.name, done, schedule.steps)

    model.train()
    for step in track(range(done, schedule.steps), f"Training {name.name}"):
        # Each step has its own seed, so a resumed run matches an unbroken one.
        draw = Random(f"{name.name} {schedule.seed} {step}")
        torch.manual_seed(draw.getrandbits(32))
        model.zero_grad()
        loss(draw).backward()  # type: ignore[no-untyped-call]
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        progress = (step + 0.5) / schedule.steps
        rate = min(progress / WARM_UP, 1, 1.3 * (1 - progress))  # rises, holds, and falls to 0
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = rate * group.setdefault("peak_lr", group["lr"])
            optimiser.step()
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == schedule.steps:
            states = [optimiser.state_dict() for optimiser in optimisers]
            saved = {"model": model.state_dict(), "optimisers": states, "steps": step + 1}
            with replacing(checkpoint) as partial:
                torch.save(saved, partial)
    model.eval()
