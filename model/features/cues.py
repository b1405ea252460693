"""The conversational cues that the live models read. Shapes are those of shortlist.py."""

from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from rarm.chat.mentions import Mention

from .lines import REACH
from .shortlist import Shortlist
from .view import EXCHANGE_CUES, MAX_DECAY, WEIGHTINGS, View
from .window import Window

OVERLAP_BUCKETS = 1024  # words are hashed into these; a power of two, for `_buckets`
# How many numbers each kind of cue has. The bare figures count the entries of the lists in
# `Cues.candidate`, `Cues.line`, `Cues.feedback` and `future_cues`.
PERSON_CUES = EXCHANGE_CUES + 2 * WEIGHTINGS
CANDIDATE_CUES = 21 + 2 * len(Mention) + PERSON_CUES
LINE_CUES = 9 + PERSON_CUES
FEEDBACK_CUES = 10 + EXCHANGE_CUES
FUTURE_CUES = 8 + EXCHANGE_CUES + 2 * WEIGHTINGS

# These are set by hand, to bring each cue to about the range 0 to 2, as halving a logarithm does
# below. The weights were trained with them, so none can change without training again.
SIMILARITY_GAIN = 3  # cosines between chat lines are small
EMPTY_MEAN = 0.2  # added to a mean's count, so that someone with no recent lines gets 0
RECENT_LINES = 10  # the time that these took tells how busy the channel is
NEAREST = 4  # distances below this are one-hot
DECAY_MINUTES = 1, 6  # of a quick reply, and of a slow one


class Beliefs(NamedTuple):
    """What one stage concluded about each line."""

    addressees: Tensor  # [B, N, S], the remainder being nobody
    parents: Tensor  # [B, N, REACH + 1], by distance

    def then(self, later: "Beliefs") -> "Beliefs":
        addressees = torch.cat([self.addressees, later.addressees], 1)
        parents = torch.cat([self.parents, later.parents], 1)
        return Beliefs(addressees, parents)

    def last(self, lines: int) -> "Beliefs":
        return Beliefs(self.addressees[:, -lines:], self.parents[:, -lines:])

    def links(self) -> Tensor:
        """[B, N, N]: the probability that a line answers another."""
        rows = torch.arange(self.parents.shape[1], device=self.parents.device)
        distance = rows[:, None] - rows
        index = distance.clamp(0, REACH).expand(len(self.parents), -1, -1)
        return self.parents.gather(2, index) * ((distance > 0) & (distance <= REACH))


class Similarity(NamedTuple):
    """Of each judged line to every line, by meaning and by words: [B, T, N]."""

    cosine: Tensor
    overlap: Tensor

    @staticmethod
    def of(window: Window, now: slice, shares: Tensor) -> "Similarity":
        cosine = window.vectors[:, now] @ window.vectors.mT
        return Similarity(cosine, word_overlap(window.words, now, shares))

    def by_person(self, view: View) -> Tensor:
        """[B, T, S, 2 * WEIGHTINGS]"""
        lines = view.by_person(torch.ones_like(self.cosine)) + EMPTY_MEAN
        return SIMILARITY_GAIN * torch.cat([view.by_person(x) / lines for x in self], 2).mT


class Cues:
    """The cues of a window's last `judged` lines. `shares` are all its lines' `word_shares`.

    `blind` blanks those that say who has been talking to whom, which is the scan's job too.
    """

    def __init__(self, window: Window, judged: int, shares: Tensor, blind: bool = False) -> None:
        length = window.slot.shape[1]
        self.window = window
        self.blind = blind
        self.now = slice(length - judged, length)
        self.view = View(window, self.now)
        self.calls = (window.mentions == Mention.CALL).float()  # [B, N, S]
        self.named = _named(window)
        self.similarity = Similarity.of(window, self.now, shares)
        people = [self.view.exchanges(self.named), self.similarity.by_person(self.view)]
        self.people = self._seen(torch.cat(people, 3))
        self.shortlist = Shortlist.of(self.view, self._priority())

    def line(self) -> Tensor:
        """[B, T, LINE_CUES]: the speaker's own part in the channel, and the channel's habits."""
        view = self.view
        visible = view.visible.float()
        seen = _total(visible).clamp(min=1)
        calls = self.calls[:, self.now]
        mentions = self.window.mentions[:, self.now]
        names_anybody = self.named.amax(2, keepdim=True)
        recent = view.in_reach & (view.distance <= RECENT_LINES)
        cues = [
            _total(calls),
            _total(calls * view.present),
            names_anybody[:, self.now],
            _total(mentions > 0).log1p(),
            seen / REACH,
            _total(view.present).log1p() / 2,
            visible @ names_anybody / seen,
            _total(view.minutes * (view.distance == 1)).log1p(),
            (view.minutes * recent).amax(2, keepdim=True).log1p() / 2,
            (view.me[:, :, None] @ self.people)[:, :, 0],
        ]
        return torch.cat(cues, 2)

    @cached_property
    def candidate(self) -> Tensor:
        """[B, T, C, CANDIDATE_CUES]: what names, clocks and words say about each candidate."""
        view = self.view
        shortlist = self.shortlist
        mentions = self.window.mentions.float()
        pairs = [
            view.minutes,
            *self.similarity,
            view.their_lines_since,
            view.my_lines_since,
            self.named.amax(2)[:, None].expand(-1, view.judged, -1),  # it names anybody
            self.named[:, self.now] @ self.named.mT,  # it names whom I name
            mentions[:, self.now] @ view.speakers.mT,  # how I name its speaker
            view.me @ mentions.mT,  # and it me
        ]
        picked = shortlist.pick(pairs)
        minutes, alike, since, named, naming = torch.split(picked, [1, 2, 2, 2, 2], 3)
        distance = shortlist.distance[..., None].float()
        since = since.clamp(min=0)
        alike = alike * (shortlist.valid[..., None] & (distance > 0))
        cosine, overlap = (SIMILARITY_GAIN * alike).chunk(2, 3)
        behind_best = alike - alike.amax(2, keepdim=True)
        cosine_gap, overlap_gap = (SIMILARITY_GAIN * behind_best).chunk(2, 3)
        ways = torch.arange(1, len(Mention) + 1, device=mentions.device)
        cues = [
            (distance == torch.arange(NEAREST, device=distance.device)).float(),
            torch.cat([distance, minutes], 3).log1p() / 2,
            torch.exp(-(minutes / minutes.new_tensor(DECAY_MINUTES)).clamp(max=MAX_DECAY)),
            shortlist.mine[..., None],
            torch.stack([(since == 0).float(), since.log1p()], 4).flatten(3),
            cosine,
            cosine_gap,
            overlap,
            (overlap > 0).float(),
            overlap_gap,
            named.clamp(max=1),
            naming[..., :1].clamp(max=1),
            (naming[..., None] == ways).float().flatten(3),
            shortlist.of_people(self.people),
        ]
        return torch.cat(cues, 3)

    def feedback(self, beliefs: Beliefs) -> Tensor:
        """[B, T, C, FEEDBACK_CUES]: what an earlier stage inferred, up to each line."""
        view = self.view
        to = beliefs.addressees
        links = beliefs.links()
        visible = view.visible.float()
        my_last = view.my_nearest()
        pairs = [
            view.me @ to.mT,  # the candidate was for me
            to.sum(2)[:, None].expand(-1, view.judged, -1),  # or for anybody
            beliefs.parents[:, None, :, 0].expand(-1, view.judged, -1),  # it opened a conversation
            to[:, self.now] @ to.mT,  # it was for the same person as this line
            my_last @ to @ to.mT,  # or as my last line
            to[:, self.now] @ view.speakers.mT,  # this line is for its speaker
            (visible @ links).log1p(),  # it has been answered
            ((visible * view.mine) @ links).log1p(),  # by me
            my_last @ links.mT,  # it answers my last line
            links[:, self.now],  # this line answers it
        ]
        people = self.shortlist.of_people(view.exchanges(to))
        return self._seen(torch.cat([self.shortlist.pick(pairs), people], 3))

    def _seen(self, cues: Tensor) -> Tensor:
        return torch.zeros_like(cues) if self.blind else cues

    def _priority(self) -> Tensor:
        """Which lines make the shortlist. Each cue's weight is set by hand, against log distance.

        So a weight of 1 is worth being about a third as far back. The line itself always leads.
        """
        view = self.view
        mentioned = (self.window.mentions > 0).float()
        to_me = view.me @ mentioned.mT
        visible = view.visible.float()
        partners = (visible * view.mine) @ mentioned + (visible * to_me) @ view.speakers
        latest = view.their_lines_since == 0
        priority = (
            -1.01 * view.distance.clamp(min=1).log()  # just over 1, which breaks ties
            + 1.0 * latest
            + 1.0 * view.mine
            + 1.0 * to_me
            + 0.7 * (partners > 0).gather(2, view.slots) * (1 + latest)
            + 2.0 * mentioned[:, self.now].gather(2, view.slots)
            + 2.0 * self.similarity.overlap
        )
        priority = priority.masked_fill(~view.visible, -torch.inf)
        return priority.masked_fill(view.distance == 0, 99)  # more than any line can reach


def future_cues(
    window: Window, ahead: View, shortlist: Shortlist, beliefs: Beliefs, shares: Tensor
) -> Tensor:
    """[B, T, C, FUTURE_CUES]: what later lines say. `beliefs` are of the whole window."""
    to = beliefs.addressees
    links = beliefs.links()
    later = ahead.in_reach.float()
    my_next = ahead.my_nearest()
    answers = links.mT[:, ahead.now]
    pairs = [
        (later @ links).log1p(),  # the candidate is answered later
        ((later * ahead.mine) @ links).log1p(),  # by me
        my_next @ links,  # by my next line
        (answers @ ahead.speakers @ ahead.speakers.mT).log1p(),  # its speaker answers this line
        ((answers * ahead.mine) @ to @ ahead.speakers.mT).log1p(),  # I go on, to its speaker
        _total(answers * (1 - ahead.mine)).log1p().expand_as(answers),  # others answer this line
        my_next @ _named(window) @ ahead.speakers.mT,  # my next line names its speaker
        my_next @ window.vectors @ window.vectors.mT,  # or is like it
    ]
    people = [ahead.exchanges(to), Similarity.of(window, ahead.now, shares).by_person(ahead)]
    return torch.cat([shortlist.pick(pairs), shortlist.of_people(torch.cat(people, 3))], 3)


def word_shares(words: Tensor, rarity: Tensor) -> Tensor:
    """[B, N, MAX_WORDS]: each word's part in its line's bag, a unit vector led by rare words."""
    weights = rarity.index_select(0, words.flatten()).view_as(words)
    buckets = _buckets(words)
    together = (buckets[..., None] == buckets[:, :, None]).float()
    highest = (together * weights[:, :, None]).amax(3)
    shares = highest / together.sum(3)  # the words in one bucket share its weight
    return shares / (shares * highest).sum(2, keepdim=True).sqrt().clamp(min=1e-6)


def word_overlap(words: Tensor, now: slice, shares: Tensor) -> Tensor:
    """[B, T, N]: the cosine between lines' bags of words."""
    buckets = _buckets(words)

    def bags(rows: slice) -> Tensor:
        empty = shares.new_zeros(*shares[:, rows].shape[:2], OVERLAP_BUCKETS)
        return empty.scatter_add(2, buckets[:, rows], shares[:, rows])

    if now.stop - now.start == 1:  # a single verdict needs only its own line's bag
        in_common = bags(now)[:, 0].gather(1, buckets.flatten(1)).view_as(shares)
        return (in_common * shares).sum(2)[:, None]
    every = bags(slice(None))
    return every[:, now] @ every.mT


def _buckets(words: Tensor) -> Tensor:
    return words & (OVERLAP_BUCKETS - 1)


def _named(window: Window) -> Tensor:
    return (window.mentions >= Mention.LAST_WORD).float()


def _total(x: Tensor) -> Tensor:
    return x.float().sum(2, keepdim=True)
