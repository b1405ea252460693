"""The bot's addressee model, built on W2W (Who-to-Whom, Le et al. 2019).

For each line it gives `Beliefs`: probabilities for its addressee, and for its parent, the line
that it answers. It chooses among candidates, a shortlist of earlier lines. Candidate 0 is the line
itself, which stands for no parent and no addressee. There are three stages:

1. The first weighs each candidate by its text and by cues, which are hand-made features.
2. The second adds what the first inferred about earlier lines, and a forward scan. A scan is
   W2W's recurrent pass, which keeps a state for each user. This gives the live verdict.
3. The third adds later lines and a backward scan. It gives the verdict in hindsight.

A user is known by a slot, an index that passes to a newcomer once its holder has long been silent.
`me` and `mine` refer to the speaker of the line that is being judged.

Shapes: B windows of N lines, of which T in a row are judged; C candidates for each; S slots;
H the width of a candidate's state, D of a user's, and F any other width.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from ..features.cues import (
    CANDIDATE_CUES,
    FEEDBACK_CUES,
    FUTURE_CUES,
    LINE_CUES,
    Beliefs,
    Cues,
    future_cues,
    word_shares,
)
from ..features.lines import REACH, SURFACE_CUES, VOCABULARY
from ..features.shortlist import Shortlist
from ..features.slots import SLOTS
from ..features.view import View
from ..features.window import Window
from ..precision import mixed_precision
from .cells import Matching, Scan, Scanned

MASKED = -1e4  # added to a logit, to leave it out of a softmax
# These two were set by hand, and the weights were trained with them.
LEAST_PRIOR = 0.02  # so that stage 1 rules nobody out of the scans' attention
COMPARISON_GAIN = 0.3  # of the comparison of two lines' texts, beside the cues


@dataclass(frozen=True)
class W2WConfig:
    encoder_width: int = 384
    word_width: int = 24
    line_width: int = 96
    width: int = 64
    user_width: int = 24
    dropout: float = 0.3


class Memory(NamedTuple):
    """What a channel's next lines need to know of its last REACH lines."""

    window: Window
    beliefs: Beliefs  # the first stage's
    shares: Tensor  # [B, N, MAX_WORDS], each word's weight in its line, by rarity
    lines: Tensor  # [B, N, F], each one's text and the first stage's summary
    users: Tensor  # [B, S, D], each user's state after the forward scan

    @staticmethod
    def of(tensors: Sequence[Tensor]) -> "Memory":
        *window, addressees, parents, shares, lines, users = tensors
        return Memory(Window(*window), Beliefs(addressees, parents), shares, lines, users)

    def tensors(self) -> tuple[Tensor, ...]:
        return *self.window, *self.beliefs, self.shares, self.lines, self.users


class Pending(NamedTuple):
    """What the first two stages leave for the third, which can then run much later."""

    state: Tensor  # [B, T, C, H]
    lines: Tensor  # [B, T, F], its text and the second stage's summary
    utterances: Tensor  # [B, T, D], the line as the scans take it, in the paper's word
    prior: Tensor  # [B, T, S], stage 1's addressee logits, which guide the scans' attention
    scanned: Tensor  # [B, T, D], the utterances after the forward scan
    candidates: Tensor  # [B, T, C, D], the forward scan's state of each candidate's speaker


class FutureContext(NamedTuple):
    """What later lines say of each judged line."""

    known: Tensor  # [B, T, C, F], the cues that later lines give
    match: Tensor  # [B, T, C], W2W's own score for each candidate's speaker
    lines: Tensor  # [B, T, F], each one's features, and those of its follow-ups


@dataclass(frozen=True)
class Judged:
    """The output of a forward pass."""

    cues: Cues
    stages: list[Beliefs]  # of the judged lines; the last is the best informed
    memory: Memory
    pending: Pending


class LiveW2W(nn.Module):
    rarity: Tensor

    def __init__(self, config: W2WConfig) -> None:
        super().__init__()
        self.config = config
        line = config.line_width
        width = config.width
        user = config.user_width
        self.register_buffer("rarity", torch.zeros(VOCABULARY))
        self.text = LineEmbedding(config)
        self.line_cues = nn.Linear(LINE_CUES + 1, width)
        self.first = RefinementLayer(config, CANDIDATE_CUES, line)
        self.second = RefinementLayer(config, FEEDBACK_CUES + 2 * user, line + width)
        self.third = RefinementLayer(config, FUTURE_CUES + 2 * user, line + width + 3 * user)
        # It encodes a line's follow-ups. Its name is a key in the weights.
        self.sequel = nn.Sequential(nn.Linear(line + width, user), nn.Tanh())

        self.utterance = nn.Sequential(nn.Linear(line + width, user), nn.Tanh())
        self.speaking_order = nn.Embedding(SLOTS + 1, user)
        nn.init.normal_(self.speaking_order.weight, std=0.1)
        self.forward_scan = Scan(user)
        self.backward_scan = Scan(user)
        self.live_matching = Matching(user)
        self.hindsight_matching = Matching(2 * user)

    def forward(
        self,
        window: Window,
        memory: Memory | None = None,
        *,
        hindsight: bool = False,
        scan: bool = True,  # training leaves the scans out of most steps, as they double its time
        blind: bool = False,  # training hides the cues on who talks to whom, so the scans learn it
        call_hidden: Tensor | None = None,  # [B, T], where training has removed a `nick:`
    ) -> Judged:
        """Judge a window's lines, which follow on from those in `memory`."""
        assert not (hindsight and memory), "stage 3 needs stage 2's output, which memory lacks"
        batch, judged = window.slot.shape
        text = self.text(window)
        shares = word_shares(window.words, self.rarity)
        all_text = text
        if memory:
            window = memory.window.then(window)
            shares = torch.cat([memory.shares, shares], 1)
            all_text = torch.cat([memory.lines[..., : self.config.line_width], text], 1)
        cues = Cues(window, judged, shares, blind)
        shortlist = cues.shortlist

        # Stage 1: text and cues.
        call_hidden = text.new_zeros(batch, judged) if call_hidden is None else call_hidden
        line_cues = torch.cat([cues.line(), call_hidden[..., None]], 2)
        state = self.line_cues(line_cues)[:, :, None]  # the same for all candidates
        state, first, summaries = self.first(state, shortlist, cues.candidate, all_text)
        beliefs = settled(first, cues)
        first_lines = torch.cat([text, summaries], 2)
        users = text.new_zeros(batch, SLOTS, self.config.user_width)
        if memory:
            beliefs = memory.beliefs.then(beliefs)
            first_lines = torch.cat([memory.lines, first_lines], 1)
            users = memory.users

        # Stage 2: the forward scan, and stage 1's beliefs about earlier lines.
        utterances = self.utterance(first_lines[:, -judged:])
        prior = torch.logit(beliefs.addressees[:, -judged:], eps=LEAST_PRIOR)
        past = self._scan(utterances, cues.view, prior, users, scan)
        speakers = shortlist.of_people(past.users)
        match = _match(self.live_matching, past.utterances, speakers)
        feedback = torch.cat([cues.feedback(beliefs), _scan_cues(past.utterances, speakers)], 3)
        state, second, summaries = self.second(state, shortlist, feedback, first_lines, match)
        second_lines = torch.cat([text, summaries], 2)
        pending = Pending(state, second_lines, utterances, prior, past.utterances, speakers)
        stages = [first, second]

        # Stage 3: the backward scan, and later lines.
        if hindsight:
            live = settled(second, cues)
            future, _ = self.look_ahead(
                window, live, shares, second_lines, cues.now, shortlist, pending, users, scan
            )
            stages.append(self.third_stage(state, shortlist, future))

        kept = Memory(
            window=window.last(REACH),
            beliefs=beliefs.last(REACH),
            shares=shares[:, -REACH:],
            lines=first_lines[:, -REACH:],
            users=past.last_users,
        )
        return Judged(cues, stages, kept, pending)

    def look_ahead(
        self,
        window: Window,  # N lines
        beliefs: Beliefs,  # stage 2's, of all N
        shares: Tensor,  # [B, N, MAX_WORDS]
        second_lines: Tensor,  # [B, N, F]
        now: slice,  # where the T judged lines stand
        shortlist: Shortlist,  # of those T
        pending: Pending,  # of those T
        users: Tensor,  # [B, S, D], from which the backward scan starts
        scan: bool = True,
    ) -> tuple[FutureContext, Tensor]:
        """Stage 3's inputs, and the users' states after the backward scan."""
        ahead = View(window, now, looks_ahead=True)
        future = self._scan(pending.utterances, ahead, pending.prior, users, scan)
        speakers = shortlist.of_people(future.users)
        # The paper's equation 8 joins the two scans' states.
        both_utterances = torch.cat([pending.scanned, future.utterances], 2)
        both_speakers = torch.cat([pending.candidates, speakers], 3)
        match = _match(self.hindsight_matching, both_utterances, both_speakers)
        cues = future_cues(window, ahead, shortlist, beliefs, shares)
        cues = torch.cat([cues, _scan_cues(future.utterances, speakers)], 3)
        follow_ups = _follow_ups(ahead, beliefs) @ self.sequel(second_lines)[:, None]
        lines = torch.cat([second_lines[:, now], *follow_ups.unbind(1)], 2)
        return FutureContext(cues, match, lines), future.last_users

    def third_stage(self, state: Tensor, shortlist: Shortlist, future: FutureContext) -> Beliefs:
        """The beliefs in hindsight. The shortlist indexes `future.lines`, so a caller that judges
        a window piece by piece puts those of the REACH earlier lines in front of them.
        """
        beliefs: Beliefs = self.third(state, shortlist, future.known, future.lines, future.match)[1]
        return beliefs

    def blank_memory(self, blank: Window) -> Memory:
        """The memory of a channel where nothing has been said."""
        config = self.config
        zeros = blank.vectors.new_zeros
        size = blank.slot.shape
        beliefs = Beliefs(zeros(*size, SLOTS), zeros(*size, REACH + 1))
        lines = zeros(*size, config.line_width + config.width)
        users = zeros(size[0], SLOTS, config.user_width)
        return Memory(blank, beliefs, zeros(blank.words.shape), lines, users)

    def _scan(
        self, utterances: Tensor, view: View, prior: Tensor, users: Tensor, run: bool
    ) -> Scanned:
        """The forward scan, or the backward one for a view that looks ahead."""
        if not run:
            return Scanned(0 * utterances, users[:, None].expand(-1, view.judged, -1, -1), users)
        # A new user's first state depends on how many have recently spoken before them.
        newcomers = self.speaking_order(view.present.sum(2))
        if not view.looks_ahead:
            past: Scanned = self.forward_scan(
                utterances, view.me, view.present, users, newcomers, prior
            )
            return past
        turns = utterances.flip(1), view.me.flip(1), view.present.flip(1)
        future = self.backward_scan(*turns, users, newcomers.flip(1), prior.flip(1))
        return Scanned(future.utterances.flip(1), future.users.flip(1), future.last_users)


class LineEmbedding(nn.Module):
    """Joins a line's sentence vector, bag of words, first two words, last word and surface cues."""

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
        meaning = self.meaning(self.dropout(window.vectors * 10))  # unit vectors' parts are small
        line = meaning + self.form(torch.cat([words, window.surface], 2))
        embedded: Tensor = self.dropout(self.norm(gelu(line)))
        return embedded


class RefinementLayer(nn.Module):
    """Updates each candidate's state, in the light of its rivals, and scores it."""

    def __init__(self, config: W2WConfig, cue_count: int, line_width: int) -> None:
        super().__init__()
        width = config.width
        self.cues = nn.Linear(cue_count, width)
        self.query = nn.Linear(line_width, 2 * width)
        self.key = nn.Linear(line_width, 2 * width)
        self.norm = nn.LayerNorm(width)
        self.last_norm = nn.LayerNorm(width)
        self.salience = nn.Linear(width, 2)
        self.own = nn.Linear(width, 2 * width)
        self.same_speaker = nn.Linear(width, 2 * width)
        self.rivals = nn.Linear(2 * width, 2 * width)
        self.update = nn.Linear(2 * width, width)
        self.scores = nn.Linear(width, 2)

    def forward(
        self,
        state: Tensor,
        shortlist: Shortlist,
        cues: Tensor,
        lines: Tensor,
        match: Tensor | float = 0,
    ) -> tuple[Tensor, Beliefs, Tensor]:
        """The new state [B, T, C, H], the beliefs it gives, and its summary [B, T, H]."""
        invalid = MASKED * ~shortlist.valid
        with mixed_precision(self, state):
            state = self._update_state(state, shortlist, cues, lines, invalid)
        normed = self.last_norm(state)
        as_parent, as_addressee = (self.scores(normed) + invalid[..., None]).unbind(3)
        parents = as_parent.softmax(2)
        # A speaker's own lines are no addressees. Candidate 0 takes the probability of having
        # none and is then zeroed, so a line's addressees can sum to less than 1.
        others = 1 - shortlist.mine
        not_me = MASKED * shortlist.mine * (shortlist.distance > 0)
        addressees = (as_addressee + match * others + not_me).softmax(2) * others
        size = parents.shape[:2]
        by_slot = parents.new_zeros(*size, SLOTS).scatter_add(2, shortlist.slots, addressees)
        by_gap = parents.new_zeros(*size, REACH + 1).scatter_add(2, shortlist.distance, parents)
        summary = (parents[:, :, None] @ normed).squeeze(2)
        return state, Beliefs(by_slot, by_gap), summary

    def _update_state(
        self, state: Tensor, shortlist: Shortlist, cues: Tensor, lines: Tensor, invalid: Tensor
    ) -> Tensor:
        # Compare each judged line, the query, with each of its candidates, the keys.
        judged = shortlist.rows.shape[1]
        query, query_gate = self.query(lines[:, -judged:, None]).chunk(2, 3)
        few = shortlist.rows[0].numel() < lines.shape[1]  # then it is cheaper to gather first
        keys = self.key(shortlist.of_lines(lines)) if few else shortlist.of_lines(self.key(lines))
        key, key_gate = keys.chunk(2, 3)
        comparison = torch.addcmul(query + key, query_gate, key_gate)
        state = state + self.cues(cues) + COMPARISON_GAIN * comparison

        # Each candidate attends to those by the same speaker, and to all, and sees candidate 0.
        normed = self.norm(state)
        among_own, among_all = (self.salience(normed) + invalid[..., None]).mT.split(1, 2)
        other_speaker = shortlist.slots[..., None] != shortlist.slots[:, :, None]
        speaker = (among_own + MASKED * other_speaker).softmax(3) @ normed
        rivals = torch.cat([among_all.softmax(3) @ normed, normed[:, :, :1]], 3)
        hidden = self.own(normed) + self.same_speaker(speaker) + self.rivals(rivals)
        updated: Tensor = state + self.update(hidden.relu())
        return updated


def settled(beliefs: Beliefs, cues: Cues) -> Beliefs:
    """Detached beliefs for the next stage. Where a line says `nick:`, that is its addressee."""
    calls = cues.calls[:, cues.now]
    addressees = torch.where(calls.any(2, keepdim=True), calls, beliefs.addressees.detach())
    return Beliefs(addressees, beliefs.parents.detach())


def _follow_ups(ahead: View, beliefs: Beliefs) -> Tensor:
    """[B, 3, T, N]: others' answers to each line, its continuations, its speaker's next line."""
    answers = beliefs.links().mT[:, ahead.now]
    by_others = answers * (1 - ahead.mine)
    continuations = answers * ahead.mine
    weights = torch.stack([by_others, continuations, ahead.my_nearest()], 1)
    return weights / weights.sum(3, keepdim=True).clamp(min=1)


def _match(matching: Matching, utterances: Tensor, speakers: Tensor) -> Tensor:
    """[B, T, C]: how well each candidate's speaker fits as the addressee."""
    me = speakers[:, :, 0]
    scores: Tensor = matching(me, utterances, speakers)
    return scores


def _scan_cues(utterances: Tensor, speakers: Tensor) -> Tensor:
    return torch.cat([speakers, speakers * utterances[:, :, None]], 3)
