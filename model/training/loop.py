"""The training loop of every model and preset: seeded, resumable, with a progress bar."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from zlib import crc32

import torch
from torch import Tensor, nn

from rarm.chat.files import replacing
from rarm.chat.progress import track

logger = logging.getLogger(__name__)

CHECKPOINT_STEPS = 50
WARM_UP = 0.03


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float
    weight_decay: float = 0.0
    seed: int = 0

    def scaled(self, effort: float) -> "Schedule":
        return replace(self, steps=max(1, round(self.steps * effort)))


def checksum(model: nn.Module) -> float:
    """Tells one set of weights from another, whatever the machine's rounding."""
    return round(sum(float(p.detach().double().abs().sum()) for p in model.parameters()), 1)


def fit(
    model: nn.Module,
    loss: Callable[[Random], Tensor],
    schedule: Schedule,
    name: Path,
    optimisers: Callable[[nn.Module, Schedule], list[torch.optim.Optimizer]],
) -> None:
    """Minimise `loss`, which draws its own batch. Resumes where a run of this `name` stopped."""
    checkpoint = name.with_name(f"{name.name}-{crc32(repr(schedule).encode()):08x}.pt")
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    steppers = optimisers(model, schedule)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location="cpu")
        model.load_state_dict(saved["model"])
        for stepper, state in zip(steppers, saved["optimisers"], strict=True):
            stepper.load_state_dict(state)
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
        for stepper in steppers:
            for group in stepper.param_groups:
                peak = group.setdefault("peak_lr", group["lr"])
                group["lr"] = peak * min(progress / WARM_UP, 1, 1.3 * (1 - progress))
            stepper.step()
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == schedule.steps:
            states = [stepper.state_dict() for stepper in steppers]
            saved = {"model": model.state_dict(), "optimisers": states, "steps": step + 1}
            with replacing(checkpoint) as partial:
                torch.save(saved, partial)
    model.eval()
