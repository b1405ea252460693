"""The earlier lines that a judged line is weighed against. Shapes are those of view.py.

There are C candidates for each. Candidate 0 is the line itself, and stands for "opens a
conversation" and for "to nobody".
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from .lines import REACH
from .view import View

CANDIDATES = 20


class Shortlist(NamedTuple):
    """Each field is [B, T, C]."""

    rows: Tensor
    valid: Tensor
    slots: Tensor
    distance: Tensor
    mine: Tensor

    @staticmethod
    def of(view: View, priority: Tensor) -> "Shortlist":
        values, rows = priority.topk(min(CANDIDATES, priority.shape[2]))
        slots = view.slots.gather(2, rows)
        distance = view.distance.expand_as(priority).gather(2, rows)
        mine = view.mine.gather(2, rows)
        return Shortlist(rows, values > -torch.inf, slots, distance.clamp(0, REACH), mine)

    def pick(self, pairs: Sequence[Tensor]) -> Tensor:
        """From F tensors of [B, T, N], the candidates: [B, T, C, F]."""
        batch, judged, _ = self.rows.shape
        together = torch.cat(list(pairs), 1).view(batch, len(pairs), judged, -1)
        return together.gather(3, self.rows[:, None].expand(-1, len(pairs), -1, -1)).movedim(1, 3)

    def of_lines(self, lines: Tensor) -> Tensor:
        """From [B, N, F], the candidates: [B, T, C, F]."""
        return _take(lines.flatten(0, 1), self.rows + _offsets(lines)[:, None, None])

    def of_people(self, people: Tensor) -> Tensor:
        """From [B, T, S, F], the candidates' speakers: [B, T, C, F]."""
        offsets = _offsets(people.flatten(0, 1)).view(*self.slots.shape[:2], 1)
        return _take(people.flatten(0, 2), self.slots + offsets)

    def first(self, count: int) -> "Shortlist":
        return Shortlist(*(field[..., :count] for field in self))


def _offsets(batch: Tensor) -> Tensor:
    return torch.arange(len(batch), device=batch.device) * batch.shape[1]


def _take(table: Tensor, rows: Tensor) -> Tensor:
    return table.index_select(0, rows.flatten()).view(*rows.shape, -1)
