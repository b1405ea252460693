"""Batches and loss for W2W's live preset."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rarm.chat.errors import RarmError

from ..features.cues import Beliefs
from ..features.lines import REACH, VOCABULARY
from ..features.slots import SLOTS, SpeakerSlots
from ..features.window import Window
from ..w2w.live import LiveW2W
from .augment import hide_names, quieten
from .loop import concatenated
from .segments import Segment

LINES = 144
WINDOWS = 6
QUIET_SHARE = 0.15  # of the windows
NAMINGS = "as written", "some calls cut", "few names", "no names"
USUAL_NAMING = 0.4, 0.25, 0.2, 0.15  # the share of the windows that has each
SCAN_SHARE = 0.4  # of the steps
BLIND_SHARE = 0.3  # of the steps with the scans, which must then know who talks to whom
STAGE_WEIGHTS = 0.5, 1.0, 1.0
CALLED_WEIGHT = 0.2  # of the addressee loss on a line that calls someone by name


class Batch(NamedTuple):
    window: Window
    call_hidden: Tensor  # [B, T]
    addressees: Tensor  # [B, T, S + 1], the last being nobody
    parents: Tensor  # [B, T, REACH + 1], by distance


def word_rarity(segments: Sequence[Segment]) -> Tensor:
    """Inverse document frequency of each word id, sharpened."""
    lines = [set(line.words) for segment in segments for line in segment.lines]
    ids = torch.tensor([word for words in lines for word in words])
    counts = ids.bincount(minlength=VOCABULARY)
    rarity = (len(lines) / (counts + 1)).log().clamp(min=0) ** 1.5
    rarity[0] = 0
    return rarity


class W2WData:
    """Draws windows from several sources, each given with its share of the batches."""

    def __init__(
        self,
        sources: Sequence[Sequence[Segment]],
        shares: Sequence[float] = (1,),
        naming: Sequence[float] = USUAL_NAMING,
    ) -> None:
        self._naming = naming
        self.segments: list[Segment] = []
        self._weights: list[float] = []
        for segments, share in zip(sources, shares, strict=True):
            usable = [segment for segment in segments if len(segment.lines) >= LINES]
            total = sum(len(segment.lines) for segment in usable)
            self.segments += usable
            self._weights += [share * len(segment.lines) / total for segment in usable]
        if not self.segments:
            raise RarmError(f"training needs a log of at least {LINES} messages")

    def draw_batch(self, draw: Random, device: torch.device) -> Batch:
        segments = draw.choices(self.segments, self._weights, k=WINDOWS)
        return concatenated([_draw_window(s, self._naming, draw, device) for s in segments])


def _draw_window(
    segment: Segment, namings: Sequence[float], draw: Random, device: torch.device
) -> Batch:
    if draw.random() < QUIET_SHARE:
        quiet = quieten(segment, draw)
        segment = quiet if len(quiet.lines) >= LINES else segment
    spare = len(segment.lines) - LINES
    start = min(spare, draw.randint(min(spare, REACH // 2), spare + LINES // 3))
    segment = segment.select(range(start, start + LINES))
    [naming] = draw.choices(NAMINGS, namings)
    hidden_shares = 0, draw.uniform(0.1, 0.5), draw.uniform(0.5, 0.95), 1  # for each naming
    segment, hidden = hide_names(segment, hidden_shares[NAMINGS.index(naming)], draw)

    slotted = SpeakerSlots().assign(segment.lines, segment.vectors.numpy())
    addressees = np.zeros((len(hidden), SLOTS + 1), np.float32)
    parents = np.zeros((len(hidden), REACH + 1), np.float32)
    for row, (target, names) in enumerate(zip(segment.targets, slotted.people, strict=True)):
        for parent, probability in target.parents.items():
            if 0 <= row - parent <= REACH:
                parents[row, row - parent] = probability
        for name, probability in target.addressees.items():
            if name is None or name in names:
                addressees[row, SLOTS if name is None else names.index(name)] = probability
    # Where people do call by name, a cut call must not pass for a line written without one.
    call_hidden = np.array(hidden, np.float32) * (naming == "some calls cut")
    labels = [torch.from_numpy(x[None]).to(device) for x in (call_hidden, addressees, parents)]
    return Batch(Window.of(slotted.arrays, device), *labels)


def w2w_loss(model: LiveW2W, batch: Batch, draw: Random) -> Tensor:
    scan = draw.random() < SCAN_SHARE
    blind = scan and draw.random() < BLIND_SHARE
    judged = model(
        batch.window, hindsight=True, scan=scan, blind=blind, call_hidden=batch.call_hidden
    )
    weight = 1 - (1 - CALLED_WEIGHT) * judged.cues.calls.amax(2)
    losses = [
        share * _stage_loss(beliefs, batch, weight)
        for share, beliefs in zip(STAGE_WEIGHTS, judged.stages, strict=True)
    ]
    return torch.stack(losses).sum()


def _stage_loss(beliefs: Beliefs, batch: Batch, weight: Tensor) -> Tensor:
    nobody = (1 - beliefs.addressees.sum(2, keepdim=True)).clamp(min=1e-6)
    addressees = _cross_entropy(torch.cat([beliefs.addressees, nobody], 2), batch.addressees)
    return (weight * addressees + _cross_entropy(beliefs.parents, batch.parents)).mean()


def _cross_entropy(predicted: Tensor, target: Tensor) -> Tensor:
    """Targets outside the shortlist are ignored."""
    reachable = target * (predicted > 0)
    total = target.sum(2).clamp(min=1)
    return -(reachable * (predicted + 1e-7).log()).sum(2) / total
