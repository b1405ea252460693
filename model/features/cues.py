"""The conversational cues that the live models read, and the shortlist of lines they weigh.

Shapes are those of view.py, with C candidates for each judged line. Candidate 0 is the line
itself, and stands for "opens a conversation" and for "to nobody".
"""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from .lines import REACH
from .mentions import Mention
from .view import EXCHANGE_CUES, WEIGHTINGS, View
from .window import Window

CANDIDATES = 20
OVERLAP_BUCKETS = 1024
PERSON_CUES = EXCHANGE_CUES + 2 * WEIGHTINGS
OPENING_CUES = 21 + 2 * len(Mention) + PERSON_CUES
LINE_CUES = 9 + PERSON_CUES
FEEDBACK_CUES = 10 + EXCHANGE_CUES
FUTURE_CUES = 8 + EXCHANGE_CUES + 2 * WEIGHTINGS


@dataclass(frozen=True)
class Beliefs:
    """What one reading concluded about each line."""

    addressees: Tensor  # [B, N, S], the remainder being nobody
    parents: Tensor  # [B, N, REACH + 1], by distance

    def then(self, later: "Beliefs") -> "Beliefs":
        addressees = torch.cat([self.addressees, later.addressees], 1)
        return Beliefs(addressees, torch.cat([self.parents, later.parents], 1))

    def last(self, lines: int) -> "Beliefs":
        return Beliefs(self.addressees[:, -lines:], self.parents[:, -lines:])

    def links(self) -> Tensor:
        """[B, N, N]: the probability that a line answers another."""
        rows = torch.arange(self.parents.shape[1], device=self.parents.device)
        distance = rows[:, None] - rows
        index = distance.clamp(0, REACH).expand(len(self.parents), -1, -1)
        return self.parents.gather(2, index) * ((distance > 0) & (distance <= REACH))


class Cues:
    """The cues of a window's last `judged` lines. `rarity` weighs each word id.

    `blind` blanks those that say who has been talking to whom, which is the scan's job too.
    """

    def __init__(self, window: Window, judged: int, rarity: Tensor, blind: bool = False) -> None:
        self.window, self.blind = window, blind
        self.view = view = View(window, judged)
        self.calls = (window.mentions == Mention.CALL).float()  # [B, N, S]
        self.named = (window.mentions >= Mention.LAST_WORD).float()
        self.cosine = window.vectors[:, -judged:] @ window.vectors.mT  # [B, T, N]
        self.overlap = word_overlap(window.words, judged, rarity)
        self.people = self._seen(torch.cat([view.exchanges(self.named), self._likeness(view)], 3))

        ranked = self._priority().topk(min(CANDIDATES, window.seat.shape[1]))
        self.rows = ranked.indices  # [B, T, C]
        self.valid = ranked.values > -torch.inf
        self.seats = self.pick(view.seats)
        self.distance = self.pick(view.distance).clamp(0, REACH)
        self.mine = self.pick(view.mine)

    def pick(self, pairs: Tensor) -> Tensor:
        """From [B, T, N], the candidates: [B, T, C]."""
        return pairs.expand(len(self.rows), -1, -1).gather(2, self.rows)

    def of_lines(self, lines: Tensor, most: int = CANDIDATES) -> Tensor:
        """From [B, N, F], the candidates: [B, T, C, F]."""
        return _take(lines.flatten(0, 1), self.rows[..., :most] + _offsets(lines)[:, None, None])

    def of_people(self, people: Tensor) -> Tensor:
        """From [B, T, S, F], the candidates' speakers: [B, T, C, F]."""
        offsets = _offsets(people.flatten(0, 1)).view(*self.seats.shape[:2], 1)
        return _take(people.flatten(0, 2), self.seats + offsets)

    def line(self) -> Tensor:
        """[B, T, LINE_CUES]: the speaker's own part in the channel, and the channel's habits."""
        view, judged = self.view, self.view.judged
        visible = view.visible.float()
        seen = visible.sum(2).clamp(min=1)
        calls, mentions = self.calls[:, -judged:], self.window.mentions[:, -judged:]
        cues = [
            calls.sum(2),
            (calls * view.present).sum(2),
            self.named[:, -judged:].amax(2),
            (mentions > 0).sum(2).log1p(),
            seen / REACH,
            view.present.sum(2).log1p() / 2,
            (visible @ self.named.amax(2, keepdim=True)).squeeze(2) / seen,
            (view.minutes * (view.distance == 1)).sum(2).log1p(),
            (view.minutes * (view.in_reach & (view.distance <= 10))).amax(2).log1p() / 2,
        ]
        return torch.cat([torch.stack(cues, 2), (view.me[:, :, None] @ self.people)[:, :, 0]], 2)

    @cached_property
    def opening(self) -> Tensor:
        """[B, T, C, OPENING_CUES]: what names, clocks and words say about each candidate."""
        view, mentions, judged = self.view, self.window.mentions, self.view.judged
        minutes, earlier = self.pick(view.minutes), self.valid & (self.distance > 0)
        cosine, overlap = self.pick(self.cosine) * earlier, self.pick(self.overlap) * earlier
        theirs, mine = (
            self.pick(count).clamp(min=0) for count in (view.their_lines_since, view.my_lines_since)
        )
        cues = [
            *(self.distance == lines for lines in range(4)),
            self.distance.log1p() / 2,
            minutes.log1p() / 2,
            torch.exp(-minutes.clamp(max=20)),
            torch.exp(-(minutes / 6).clamp(max=20)),
            self.mine,
            theirs == 0,
            theirs.log1p(),
            mine == 0,
            mine.log1p(),
            3 * cosine,
            3 * (cosine - cosine.amax(2, keepdim=True)),
            3 * overlap,
            overlap > 0,
            3 * (overlap - overlap.amax(2, keepdim=True)),
            self.pick(self.named.amax(2)[:, None].expand(-1, judged, -1)),
            self.pick(self.named[:, -judged:] @ self.named.mT).clamp(max=1),
            (mentions[:, -judged:] > 0).gather(2, self.seats),
        ]
        i_name_them = mentions[:, -judged:].gather(2, self.seats)
        they_name_me = self.pick(view.me @ mentions.float().mT).long()
        ways = torch.arange(1, len(Mention) + 1, device=mentions.device)
        kinds = [(how[..., None] == ways).float() for how in (i_name_them, they_name_me)]
        return torch.cat(
            [torch.stack([cue.float() for cue in cues], 3), *kinds, self.of_people(self.people)], 3
        )

    def feedback(self, beliefs: Beliefs) -> Tensor:
        """[B, T, C, FEEDBACK_CUES]: what an earlier reading inferred, up to each line."""
        view, judged = self.view, self.view.judged
        to, links, visible = beliefs.addressees, beliefs.links(), view.visible.float()
        my_last = view.weights[:, :, 0] * view.mine
        pairs = [
            view.me @ to.mT,  # the candidate was for me
            to.sum(2)[:, None].expand(-1, judged, -1),
            beliefs.parents[:, None, :, 0].expand(-1, judged, -1),  # it opened a conversation
            to[:, -judged:] @ to.mT,  # it was for the same person as this line
            my_last @ to @ to.mT,  # or as my last line
            to[:, -judged:] @ view.speakers.mT,
            (visible @ links).log1p(),  # it has been answered
            ((visible * view.mine) @ links).log1p(),  # by me
            my_last @ links.mT,  # it answers my last line
            links[:, -judged:],
        ]
        picked = torch.stack([self.pick(cue) for cue in pairs], 3)
        return self._seen(torch.cat([picked, self.of_people(view.exchanges(to))], 3))

    def future(self, ahead: View, beliefs: Beliefs) -> Tensor:
        """[B, T, C, FUTURE_CUES]: what later lines say. Every line must be judged."""
        to, links, later = beliefs.addressees, beliefs.links(), ahead.in_reach.float()
        my_next, answers = ahead.weights[:, :, 0] * ahead.mine, links.mT
        pairs = [
            (later @ links).log1p(),  # the candidate is answered later
            ((later * ahead.mine) @ links).log1p(),  # by me
            my_next @ links,  # by my next line
            (answers @ ahead.speakers @ ahead.speakers.mT).log1p(),  # its speaker answers this line
            ((answers * ahead.mine) @ to @ ahead.speakers.mT).log1p(),  # I go on, to its speaker
            (answers * (1 - ahead.mine)).sum(2, keepdim=True).log1p().expand_as(links),
            my_next @ self.named @ ahead.speakers.mT,
            my_next @ self.cosine,
        ]
        people = torch.cat([ahead.exchanges(to), self._likeness(ahead)], 3)
        picked = torch.stack([self.pick(cue) for cue in pairs], 3)
        return torch.cat([picked, self.of_people(people)], 3)

    def _seen(self, cues: Tensor) -> Tensor:
        return torch.zeros_like(cues) if self.blind else cues

    def _likeness(self, view: View) -> Tensor:
        lines = view.by_person(torch.ones_like(self.cosine)) + 0.2
        return 3 * torch.cat([view.by_person(x) / lines for x in (self.cosine, self.overlap)], 3)

    def _priority(self) -> Tensor:
        view, mentioned = self.view, (self.window.mentions > 0).float()
        to_me = view.me @ mentioned.mT
        visible = view.visible.float()
        partners = (visible * view.mine) @ mentioned + (visible * to_me) @ view.speakers
        latest = view.their_lines_since == 0
        priority = (
            -1.01 * view.distance.clamp(min=1).log()
            + 1.0 * latest
            + 1.0 * view.mine
            + 1.0 * to_me
            + 0.7 * (partners > 0).gather(2, view.seats) * (1 + latest)
            + 2.0 * mentioned[:, -view.judged :].gather(2, view.seats)
            + 2.0 * self.overlap
        )
        return priority.masked_fill(~view.visible, -torch.inf).masked_fill(view.distance == 0, 99)


def word_overlap(words: Tensor, judged: int, rarity: Tensor) -> Tensor:
    """[B, T, N]: the cosine between lines' bags of words, with rare words counting most."""
    weights = rarity.index_select(0, words.flatten()).view_as(words)
    bags = rarity.new_zeros(*words.shape[:2], OVERLAP_BUCKETS)
    bags = bags.scatter_reduce(2, words % OVERLAP_BUCKETS, weights, "amax")
    lengths = (bags * bags).sum(2, keepdim=True).sqrt().clamp(min=1e-6)
    return bags[:, -judged:] @ bags.mT / (lengths[:, -judged:] * lengths.mT)


def _offsets(batch: Tensor) -> Tensor:
    return torch.arange(len(batch), device=batch.device) * batch.shape[1]


def _take(table: Tensor, rows: Tensor) -> Tensor:
    return table.index_select(0, rows.flatten()).view(*rows.shape, -1)
