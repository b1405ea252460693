"""The parts of W2W that both presets share. Equation numbers are those of Le et al. (2019).

Shapes: B sessions, T turns, S users, D the width of a state.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Ablation:
    """The parts that table 5 of the paper takes out."""

    backward_scan: bool = True
    person_attention: bool = True
    utterance_interaction: bool = True
    user_interaction: bool = True


COMPLETE = Ablation()


class InteractionGRU(nn.Module):
    """Equation 2, the cell of SGRU, LGRU and UGRU: a GRU with a reset gate for the other party."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.W = nn.Linear(width, 4 * width, bias=False)  # W_r, W_p, W_z, W
        self.U_gates = nn.Linear(width, 3 * width, bias=False)  # U_r, U_p, U_z
        self.V_gates = nn.Linear(width, 3 * width, bias=False)  # V_r, V_p, V_z
        self.U = nn.Linear(width, width, bias=False)
        self.V = nn.Linear(width, width, bias=False)

    def forward(
        self, given: Tensor, state: Tensor, other: Tensor, scale: Tensor | None = None
    ) -> Tensor:
        """The next state. `scale` multiplies `given` and `other`, as in equations 5 and 6."""
        width = state.shape[-1]
        gates, candidate = self.W(given).split([3 * width, width], -1)
        gates = gates + self.V_gates(other)
        if scale is not None:
            gates = scale * gates
            candidate = scale * candidate
            other = scale * other
        r, p, z = torch.sigmoid(gates + self.U_gates(state)).chunk(3, -1)
        candidate = torch.tanh(candidate + self.U(r * state) + self.V(p * other))
        return torch.lerp(candidate, state, z)


@dataclass(frozen=True)
class Scanned:
    utterances: Tensor  # [B, T, D], enhanced by UGRU
    users: Tensor  # [B, T, S, D], as each turn found them
    last_users: Tensor  # [B, S, D]


def turn_by_turn(
    step: Callable[[Tensor, Sequence[Tensor]], tuple[Tensor, Tensor]],
    users: Tensor,
    turns: Sequence[Tensor],
) -> tuple[Tensor, Tensor]:
    history = []
    for turn in zip(*(x.unbind(1) for x in turns), strict=True):
        users, found = step(users, turn)
        history.append(found)
    return users, torch.stack(history, 1)


class Scan(nn.Module):
    """Algorithm 1: one pass over a session, in which users and utterances update each other."""

    def __init__(self, width: int, ablation: Ablation = COMPLETE) -> None:
        super().__init__()
        self.ablation = ablation
        self.iterate = turn_by_turn  # the exported graph has a loop of its own
        self.W_p = nn.Linear(2 * width, width, bias=False)
        self.speaker_gru = InteractionGRU(width)
        self.listener_gru = InteractionGRU(width)
        self.utterance_gru = InteractionGRU(width)

    def forward(
        self,
        utterances: Tensor,  # [B, T, D]
        speakers: Tensor,  # [B, T, S], one-hot
        present: Tensor,  # [B, T, S]
        users: Tensor,  # [B, S, D]
        newcomers: Tensor | None = None,  # [B, T, D], the state of whoever is not present
        prior: Tensor | None = None,  # [B, T, S], added to the attention's logits
    ) -> Scanned:
        listeners = present * (1 - speakers)
        prior = torch.zeros_like(listeners) if prior is None else prior
        turns = [utterances[:, :, None], *(x[..., None] for x in (speakers, listeners, prior))]
        if newcomers is not None:
            turns += [present[..., None], newcomers[:, :, None]]
        users, states = self.iterate(self._take_turn, users, turns)
        if self.ablation.utterance_interaction:  # equation 7
            speaker = (speakers[:, :, None] @ states).squeeze(2)
            absent = (listeners + speakers - 1)[..., None] * 1e4  # far below any state
            summary = (states + absent).max(2).values
            utterances = self.utterance_gru(speaker, utterances, summary)
        return Scanned(utterances, states, users)

    def _take_turn(self, users: Tensor, turn: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """The users' states after a turn, and as it found them."""
        utterance, speaks, listens, prior, *arrival = turn
        if arrival:
            present, newcomer = arrival
            users = torch.where(present, users, newcomer)
        if not self.ablation.user_interaction:
            return users, users
        return self._track_users(users, utterance, speaks, listens, prior), users

    def _track_users(
        self, users: Tensor, utterance: Tensor, speaks: Tensor, listens: Tensor, prior: Tensor
    ) -> Tensor:
        speaker = speaks.mT @ users
        if self.ablation.person_attention:  # equation 3
            query = self.W_p(torch.cat([speaker, utterance], -1))
            beta = listens * torch.sigmoid(torch.baddbmm(prior, users, query.mT))
        else:  # equation 12
            beta = listens / listens.sum(1, keepdim=True).clamp(min=1)
        addressee = beta.mT @ users / beta.sum(1, keepdim=True).clamp(min=1e-6)  # equation 4
        return torch.where(
            speaks > 0,
            self.speaker_gru(utterance, speaker, addressee),
            self.listener_gru(utterance, users, speaker, beta),
        )


class Matching(nn.Module):
    """Equation 9, short of its sigmoid: how well each listener fits who said what."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.W_s = nn.Linear(width, width, bias=False)
        self.W_u = nn.Linear(width, width, bias=False)
        self.W_m = nn.Linear(width, width, bias=False)

    def forward(self, speaker: Tensor, utterance: Tensor, listeners: Tensor) -> Tensor:
        """[B, T, D], [B, T, D] and [B, T, S, D] give [B, T, S]."""
        query = torch.tanh(self.W_s(speaker) + self.W_u(utterance))
        scores: Tensor = listeners @ self.W_m(query)[..., None]
        return scores.squeeze(-1)
