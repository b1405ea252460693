"""How a window looks from each of its lines: who is near, and what passed between them.

Shapes: B windows of N lines, of which T in a row are being judged; S speaker slots.
"""

import torch
from torch import Tensor

from .lines import REACH
from .slots import SLOTS
from .window import Window

# A sum over someone's lines is taken five ways: their nearest line alone, and all their lines
# fading in four ways. The weights were trained with these rates, which were set by hand.
WEIGHTINGS = 5
FADE_PER_OWN_LINE = 0.6
FADE_LINES = 6, 30
FADE_MINUTES = 4
MAX_OWN_LINES = 30  # this and MAX_DECAY are as good as 0, and keep clear of slow denormal numbers
MAX_DECAY = 20
MAX_MINUTES = 24 * 60
EXCHANGE_CUES = 5 * WEIGHTINGS  # for the five sums of `exchanges`


class View:
    """What each judged line sees when it looks back, or with `looks_ahead`, ahead.

    "Me" is the judged line's speaker, and `now` is where the judged lines stand in the window.
    """

    def __init__(self, window: Window, now: slice, looks_ahead: bool = False) -> None:
        direction = -1 if looks_ahead else 1
        self.now = now
        self.judged = now.stop - now.start
        self.looks_ahead = looks_ahead
        slots = torch.arange(SLOTS, device=window.slot.device)
        self.speakers = (window.slot[..., None] == slots).float()  # [B, N, S]
        self.me = self.speakers[:, now]  # [B, T, S]
        rows = torch.arange(window.slot.shape[1], device=window.slot.device)
        self.distance = direction * (rows[now, None] - rows)  # [T, N]
        elapsed = window.seconds[:, now, None] - window.seconds[:, None]
        self.minutes = (direction * elapsed.float() / 60).clamp(0, MAX_MINUTES)  # [B, T, N]

        # A line is hidden once its speaker's slot has gone to someone else.
        self.slots = window.slot[:, None].expand(-1, self.judged, -1)  # [B, T, N]
        occupant_then = window.occupants.gather(2, window.slot[..., None]).mT
        occupant_now = window.occupants[:, now].gather(2, self.slots)
        self.in_reach = (self.distance > 0) & (self.distance <= REACH)
        self.visible = self.in_reach & (occupant_now == occupant_then)
        self.mine = self.me @ self.speakers.mT  # [B, T, N]
        self.present = self.visible.float() @ self.speakers > 0  # [B, T, S]

        # How many lines each line's speaker, and I, have written in between.
        written = self.speakers.cumsum(1)
        until_now = written[:, now] - self.me * (not looks_ahead)
        until_then = written - self.speakers * looks_ahead
        own_count = until_then.gather(2, window.slot[..., None]).mT
        self.their_lines_since = direction * (until_now.gather(2, self.slots) - own_count)
        my_count = (until_now * self.me).sum(2, keepdim=True)
        self.my_lines_since = direction * (my_count - self.me @ until_then.mT)

        distance = self.distance.clamp(0, REACH).expand_as(self.minutes)
        weightings = [
            (self.their_lines_since == 0).float(),
            FADE_PER_OWN_LINE ** self.their_lines_since.clamp(0, MAX_OWN_LINES),
            *(torch.exp(-distance / lines) for lines in FADE_LINES),
            torch.exp(-(self.minutes / FADE_MINUTES).clamp(max=MAX_DECAY)),
        ]
        self.weights = torch.stack(weightings, 2) * self.visible[:, :, None]  # [B, T, W, N]

    def my_nearest(self) -> Tensor:
        """[B, T, N], one-hot: my last line, or when looking ahead, my next."""
        return self.weights[:, :, 0] * self.mine

    def by_person(self, values: Tensor) -> Tensor:
        """Weighted sums of [B, T, N] over each person's lines: [B, T, WEIGHTINGS, S]."""
        return self._sum(self.weights * values[:, :, None], self.speakers)

    def exchanges(self, addressees: Tensor) -> Tensor:
        """Who has been talking to whom, given [B, N, S] addressees: [B, T, S, EXCHANGE_CUES]."""
        to_anybody = self.speakers * addressees.sum(2, keepdim=True).clamp(max=1)
        sums = [
            self._sum(self.weights * self.mine[:, :, None], addressees),  # from me to them
            self.by_person(self.me @ addressees.mT),  # from them to me
            self._sum(self.weights, to_anybody),  # from them to anybody
            self._sum(self.weights, self.speakers - to_anybody),  # from them to nobody
            self._sum(self.weights, addressees),  # from anybody to them
        ]
        return torch.cat(sums, 2).log1p().mT

    @staticmethod
    def _sum(weights: Tensor, people: Tensor) -> Tensor:
        return (weights.flatten(1, 2) @ people).view(*weights.shape[:3], SLOTS)
