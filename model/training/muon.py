"""Muon for the weight matrices and AdamW for the rest, which learns in far fewer steps."""

import torch
from torch import Tensor, nn

from .loop import Schedule

MOMENTUM = 0.9


def muon(model: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    layers = (layer for layer in model.modules() if isinstance(layer, nn.Linear))
    matrices = [layer.weight for layer in layers if min(layer.weight.shape) > 8]
    rest = [p for p in model.parameters() if not any(p is matrix for matrix in matrices)]
    settings = {"lr": schedule.learning_rate, "weight_decay": schedule.weight_decay}
    return [
        _Muon(matrices, settings),
        torch.optim.AdamW([{"params": rest, **settings}], fused=True),
    ]


class _Muon(torch.optim.Optimizer):
    """torch.optim.Muon in float32. Its bfloat16 is ten times slower on most CPUs."""

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for matrix in (p for p in group["params"] if p.grad is not None):
                momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
                update = _orthogonal(
                    matrix.grad.lerp(momentum.lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM)
                )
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
