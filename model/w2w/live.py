"""W2W's live preset: three readings of a window, each informed by the one before.

1. The first weighs each line's candidates by their text and cues.
2. The second adds W2W's forward scan, and what the first inferred about earlier lines.
   It gives the live verdict.
3. The third adds the backward scan and later lines. It gives the hindsight verdict.

Shapes are those of shortlist.py, with H the width of a candidate's state.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from ..features.cues import (
    FEEDBACK_CUES,
    FUTURE_CUES,
    LINE_CUES,
    OPENING_CUES,
    Beliefs,
    Cues,
    future_cues,
    word_shares,
)
from ..features.lines import REACH, SURFACE_CUES, VOCABULARY
from ..features.seating import SEATS
from ..features.shortlist import Shortlist
from ..features.view import View
from ..features.window import Window
from ..precision import mixed_precision
from .cells import Matching, Scan, Scanned

IMPOSSIBLE = -1e4


@dataclass(frozen=True)
class W2WConfig:
    encoder_width: int = 384
    word_width: int = 24
    line_width: int = 96
    width: int = 64
    user_width: int = 24
    dropout: float = 0.3


@dataclass(frozen=True)
class Memory:
    """What a channel's next lines need to know of the earlier ones."""

    window: Window
    beliefs: Beliefs
    shares: Tensor  # [B, N, MAX_WORDS]
    lines: Tensor  # [B, N, F], each one's text and the first reading's summary
    users: Tensor  # [B, S, D]

    @staticmethod
    def of(tensors: Sequence[Tensor]) -> "Memory":
        *window, addressees, parents, shares, lines, users = tensors
        return Memory(Window(*window), Beliefs(addressees, parents), shares, lines, users)

    def tensors(self) -> tuple[Tensor, ...]:
        return *self.window, *self.beliefs, self.shares, self.lines, self.users


class Pending(NamedTuple):
    """What the first two readings leave for the third, of each judged line."""

    state: Tensor  # [B, T, C, H]
    lines: Tensor  # [B, T, F], its text and the second reading's summary
    utterances: Tensor  # [B, T, D], as the scans take them
    prior: Tensor  # [B, T, S]
    scanned: Tensor  # [B, T, D], as the forward scan left them
    candidates: Tensor  # [B, T, C, D], its states of their speakers


class Sequel(NamedTuple):
    """What later lines say of each judged line."""

    known: Tensor  # [B, T, C, F]
    match: Tensor  # [B, T, C]
    lines: Tensor  # [B, T, F]


@dataclass(frozen=True)
class Judged:
    cues: Cues
    readings: list[Beliefs]  # of the judged lines; the last is the best informed
    memory: Memory
    pending: Pending


class LiveW2W(nn.Module):
    rarity: Tensor

    def __init__(self, config: W2WConfig) -> None:
        super().__init__()
        self.config = config
        line, width, user = config.line_width, config.width, config.user_width
        self.register_buffer("rarity", torch.zeros(VOCABULARY))
        self.text = LineEmbedding(config)
        self.line_cues = nn.Linear(LINE_CUES + 1, width)
        self.first = Reading(config, OPENING_CUES, line)
        self.second = Reading(config, FEEDBACK_CUES + 2 * user, line + width)
        self.third = Reading(config, FUTURE_CUES + 2 * user, line + width + 3 * user)
        self.sequel = nn.Sequential(nn.Linear(line + width, user), nn.Tanh())

        self.utterance = nn.Sequential(nn.Linear(line + width, user), nn.Tanh())
        self.speaking_order = nn.Embedding(SEATS + 1, user)
        nn.init.normal_(self.speaking_order.weight, std=0.1)
        self.forward_scan, self.backward_scan = Scan(user), Scan(user)
        self.live_matching, self.hindsight_matching = Matching(user), Matching(2 * user)

    def forward(
        self,
        window: Window,
        memory: Memory | None = None,
        *,
        hindsight: bool = False,
        scan: bool = True,  # training leaves the scans out of most steps, as they double its time
        blind: bool = False,  # see Cues
        call_hidden: Tensor | None = None,  # [B, T], set in training where a call was cut off
    ) -> Judged:
        """Judge a window's lines. They follow on from `memory`, which hindsight does not take."""
        batch, judged = window.seat.shape
        text, shares = self.text(window), word_shares(window.words, self.rarity)
        all_text = text
        if memory:
            window, shares = memory.window.then(window), torch.cat([memory.shares, shares], 1)
            all_text = torch.cat([memory.lines[..., : self.config.line_width], text], 1)
        cues = Cues(window, judged, shares, blind)
        call_hidden = text.new_zeros(batch, judged) if call_hidden is None else call_hidden
        state = self.line_cues(torch.cat([cues.line(), call_hidden[..., None]], 2))[:, :, None]

        shortlist = cues.shortlist
        state, first, summaries = self.first(state, shortlist, cues.opening, all_text)
        beliefs, lines = settled(first, cues), torch.cat([text, summaries], 2)
        users = text.new_zeros(batch, SEATS, self.config.user_width)
        if memory:
            beliefs = memory.beliefs.then(beliefs)
            lines, users = torch.cat([memory.lines, lines], 1), memory.users

        utterances = self.utterance(lines[:, -judged:])
        prior = torch.logit(beliefs.addressees[:, -judged:], eps=0.02)
        past = self._scan(utterances, cues.view, prior, users, scan)
        candidates = shortlist.of_people(past.users)
        match = _match(self.live_matching, past.utterances, candidates)
        known = torch.cat([cues.feedback(beliefs), _scan_cues(past.utterances, candidates)], 3)
        state, second, summaries = self.second(state, shortlist, known, lines, match)
        reread = torch.cat([text, summaries], 2)
        pending = Pending(state, reread, utterances, prior, past.utterances, candidates)
        readings = [first, second]

        if hindsight:
            context = window, settled(second, cues), shares, reread
            sequel, _ = self.look_ahead(*context, cues.now, shortlist, pending, users, scan)
            readings.append(self.reread(state, shortlist, sequel))

        recent = window.last(REACH), beliefs.last(REACH), shares[:, -REACH:], lines[:, -REACH:]
        kept = Memory(*recent, past.last_users)
        return Judged(cues, readings, kept, pending)

    def look_ahead(
        self,
        window: Window,
        beliefs: Beliefs,
        shares: Tensor,
        lines: Tensor,
        now: slice,
        shortlist: Shortlist,
        pending: Pending,
        users: Tensor,
        scan: bool = True,
    ) -> tuple[Sequel, Tensor]:
        """The first four are of all lines, and the next of those `now`. Gives the scan's users."""
        ahead = View(window, now, direction=-1)
        future = self._scan(pending.utterances, ahead, pending.prior, users, scan)
        candidates = shortlist.of_people(future.users)
        both_utterances = torch.cat([pending.scanned, future.utterances], 2)  # equation 8
        both_users = torch.cat([pending.candidates, candidates], 3)
        match = _match(self.hindsight_matching, both_utterances, both_users)
        cues = future_cues(window, ahead, shortlist, beliefs, shares)
        known = torch.cat([cues, _scan_cues(future.utterances, candidates)], 3)
        sequels = _sequels(ahead, beliefs) @ self.sequel(lines)[:, None]
        lines = torch.cat([lines[:, now], *sequels.unbind(1)], 2)
        return Sequel(known, match, lines), future.last_users

    def reread(self, state: Tensor, shortlist: Shortlist, sequel: Sequel) -> Beliefs:
        """The third reading. The sequel's `lines` reach as far back as the shortlist does."""
        beliefs: Beliefs = self.third(state, shortlist, sequel.known, sequel.lines, sequel.match)[1]
        return beliefs

    def blank_memory(self, blank: Window) -> Memory:
        """The memory of a channel where nothing has been said."""
        config, zeros, size = self.config, blank.vectors.new_zeros, blank.seat.shape
        beliefs = Beliefs(zeros(*size, SEATS), zeros(*size, REACH + 1))
        lines = zeros(*size, config.line_width + config.width)
        users = zeros(size[0], SEATS, config.user_width)
        return Memory(blank, beliefs, zeros(blank.words.shape), lines, users)

    def _scan(
        self, utterances: Tensor, view: View, prior: Tensor, users: Tensor, run: bool
    ) -> Scanned:
        """Scan towards each line from the side that `view` looks at."""
        if not run:
            return Scanned(0 * utterances, users[:, None].expand(-1, view.judged, -1, -1), users)
        newcomers = self.speaking_order(view.present.sum(2))
        if view.direction > 0:
            past: Scanned = self.forward_scan(
                utterances, view.me, view.present, users, newcomers, prior
            )
            return past
        *turns, newcomers, prior = (
            x.flip(1) for x in (utterances, view.me, view.present, newcomers, prior)
        )
        future = self.backward_scan(*turns, users, newcomers, prior)
        return Scanned(future.utterances.flip(1), future.users.flip(1), future.last_users)


class LineEmbedding(nn.Module):
    """A line's vector, its words, the first two and the last apart, and its surface cues."""

    def __init__(self, config: W2WConfig) -> None:
        super().__init__()
        self.words = nn.Embedding(VOCABULARY, config.word_width, padding_idx=0)
        self.words.weight.data *= 0.02
        self.meaning = nn.Linear(config.encoder_width, config.line_width)
        self.form = nn.Linear(4 * config.word_width + SURFACE_CUES, config.line_width)
        self.norm = nn.LayerNorm(config.line_width)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, window: Window) -> Tensor:
        count = (window.words > 0).sum(2, keepdim=True).clamp(min=1)
        bag = self.words(window.words).sum(2) / count.sqrt()
        ends = torch.cat([window.words[..., :2], window.words.gather(2, count - 1)], 2)
        words = self.dropout(torch.cat([bag, self.words(ends).flatten(2)], 2))
        meaning = self.meaning(self.dropout(window.vectors * 10))
        line = meaning + self.form(torch.cat([words, window.surface], 2))
        embedded: Tensor = self.dropout(self.norm(gelu(line)))
        return embedded


class Reading(nn.Module):
    """Updates each candidate's state, in the light of its rivals, and scores it."""

    def __init__(self, config: W2WConfig, cue_count: int, line_width: int) -> None:
        super().__init__()
        width = config.width
        self.cues = nn.Linear(cue_count, width)
        self.query, self.key = nn.Linear(line_width, 2 * width), nn.Linear(line_width, 2 * width)
        self.norm, self.last_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.salience = nn.Linear(width, 2)
        self.own, self.same_speaker = nn.Linear(width, 2 * width), nn.Linear(width, 2 * width)
        self.rivals = nn.Linear(2 * width, 2 * width)
        self.update = nn.Linear(2 * width, width)
        self.scores = nn.Linear(width, 2)

    def forward(
        self, state: Tensor, own: Shortlist, known: Tensor, lines: Tensor, match: Tensor | float = 0
    ) -> tuple[Tensor, Beliefs, Tensor]:
        """The new state [B, T, C, H], the beliefs it gives, and its summary [B, T, H]."""
        invalid = IMPOSSIBLE * ~own.valid
        with mixed_precision(self, state):
            state = self._weigh(state, own, known, lines, invalid)
        normed = self.last_norm(state)
        as_parent, as_addressee = (self.scores(normed) + invalid[..., None]).unbind(3)
        parents = as_parent.softmax(2)
        others = 1 - own.mine
        not_me = IMPOSSIBLE * own.mine * (own.distance > 0)
        addressees = (as_addressee + match * others + not_me).softmax(2) * others
        beliefs = Beliefs(
            parents.new_zeros(*parents.shape[:2], SEATS).scatter_add(2, own.seats, addressees),
            parents.new_zeros(*parents.shape[:2], REACH + 1).scatter_add(2, own.distance, parents),
        )
        return state, beliefs, (parents[:, :, None] @ normed).squeeze(2)

    def _weigh(
        self, state: Tensor, own: Shortlist, known: Tensor, lines: Tensor, invalid: Tensor
    ) -> Tensor:
        query, query_gate = self.query(lines[:, -own.rows.shape[1] :, None]).chunk(2, 3)
        few = own.rows[0].numel() < lines.shape[1]  # a single verdict needs few lines' keys
        keys = self.key(own.of_lines(lines)) if few else own.of_lines(self.key(lines))
        key, key_gate = keys.chunk(2, 3)
        state = state + self.cues(known) + 0.3 * torch.addcmul(query + key, query_gate, key_gate)

        normed = self.norm(state)
        among_own, among_all = (self.salience(normed) + invalid[..., None]).mT.split(1, 2)
        strangers = own.seats[..., None] != own.seats[:, :, None]
        speaker = (among_own + IMPOSSIBLE * strangers).softmax(3) @ normed
        rivals = torch.cat([among_all.softmax(3) @ normed, normed[:, :, :1]], 3)
        hidden = self.own(normed) + self.same_speaker(speaker) + self.rivals(rivals)
        updated: Tensor = state + self.update(hidden.relu())
        return updated


def settled(beliefs: Beliefs, cues: Cues) -> Beliefs:
    """Beliefs to build on: where a line calls someone, that is its addressee."""
    calls = cues.calls[:, cues.now]
    addressees = torch.where(calls.any(2, keepdim=True), calls, beliefs.addressees.detach())
    return Beliefs(addressees, beliefs.parents.detach())


def _sequels(ahead: View, beliefs: Beliefs) -> Tensor:
    """[B, 3, T, N]: others' answers to each line, its continuations, its speaker's next line."""
    answers = beliefs.links().mT[:, ahead.now]
    kinds = [answers * (1 - ahead.mine), answers * ahead.mine, ahead.weights[:, :, 0] * ahead.mine]
    weights = torch.stack(kinds, 1)
    return weights / weights.sum(3, keepdim=True).clamp(min=1)


def _match(matching: Matching, utterances: Tensor, candidates: Tensor) -> Tensor:
    scores: Tensor = matching(candidates[:, :, 0], utterances, candidates)
    return scores


def _scan_cues(utterances: Tensor, candidates: Tensor) -> Tensor:
    return torch.cat([candidates, candidates * utterances[:, :, None]], 3)
