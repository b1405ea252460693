"""The optimisers that `fit` is given."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.optim import Adam, AdamW, Optimizer

from .loop import Optimisers, Schedule

MOMENTUM = 0.9


def adam(model: nn.Module, schedule: Schedule) -> list[Optimizer]:
    decay = schedule.weight_decay
    return [Adam(model.parameters(), schedule.learning_rate, weight_decay=decay, fused=True)]


def adamw(rates: Mapping[str, float], betas: tuple[float, float] = (0.9, 0.98)) -> Optimisers:
    """A parameter's learning rate is multiplied by that of the first key that its name holds."""

    def make(model: nn.Module, schedule: Schedule) -> list[Optimizer]:
        parts: dict[str, list[Tensor]] = {part: [] for part in rates}
        for name, parameter in model.named_parameters():
            if parameter.requires_grad:
                parts[next(part for part in rates if part in name)].append(parameter)
        groups = [{"params": parts[p], "lr": rates[p] * schedule.learning_rate} for p in rates]
        return [AdamW(groups, betas=betas, weight_decay=schedule.weight_decay, fused=True)]

    return make


def muon(model: nn.Module, schedule: Schedule) -> list[Optimizer]:
    """Muon for the weight matrices and AdamW for the rest, which learns in far fewer steps."""
    layers = (layer for layer in model.modules() if isinstance(layer, nn.Linear))
    matrices = [layer.weight for layer in layers if min(layer.weight.shape) > 8]
    rest = [p for p in model.parameters() if not any(p is matrix for matrix in matrices)]
    settings = {"lr": schedule.learning_rate, "weight_decay": schedule.weight_decay}
    return [_Muon(matrices, settings), AdamW([{"params": rest, **settings}], fused=True)]


class _Muon(Optimizer):
    """torch.optim.Muon in float32. Its bfloat16 is ten times slower on most CPUs."""

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for matrix in (p for p in group["params"] if p.grad is not None):
                momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
                momentum.lerp_(matrix.grad, 1 - MOMENTUM)
                update = _orthogonal(matrix.grad.lerp(momentum, MOMENTUM))  # Nesterov's
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.sub_(update, alpha=group["lr"] * 0.2 * max(matrix.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Push the singular values towards 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.square().sum().sqrt() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.7750 * gram) @ matrix
    return matrix
