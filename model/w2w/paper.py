"""W2W's paper preset. The encoder's frozen token embeddings stand in for GloVe."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, one_hot
from torch.nn.utils.rnn import pack_padded_sequence, pad_sequence

from rarm.chat.logs.sessions import Session

from ..runtime.pytorch.encoder import Encoder
from .cells import COMPLETE, Ablation, Matching, Scan


@dataclass(frozen=True)
class W2WSizes:
    """The defaults are also those of files that record none."""

    width: int = 50
    users: int = 15
    tokens: int = 20


class PaperW2W(nn.Module):
    embeddings: Tensor

    def __init__(
        self, encoder: Encoder, ablation: Ablation = COMPLETE, sizes: W2WSizes | None = None
    ) -> None:
        super().__init__()
        self.sizes = sizes = sizes or W2WSizes()
        width = sizes.width
        table = encoder.transformer.get_input_embeddings().weight.detach()
        self.register_buffer("embeddings", 0.4 * table / table.std(), persistent=False)  # as GloVe
        self.tokenise = cache(lambda text: _tokens(encoder, text, sizes.tokens))
        self.word_gru = nn.GRU(table.shape[1], width // 2, batch_first=True, bidirectional=True)
        self.sentence_gru = nn.GRU(width, width // 2, batch_first=True, bidirectional=True)
        self.A_0 = nn.Parameter(0.5 * torch.randn(sizes.users, width))
        self.scans = nn.ModuleList(Scan(width, ablation) for _ in range(1 + ablation.backward_scan))
        self.matching = Matching(width * len(self.scans))

    def forward(self, sessions: Sequence[Session]) -> Tensor:
        """[B, T, S]: each user's logit as each turn's addressee, or -inf for a non-listener."""
        order = [[s.users.index(turn.speaker) for turn in s.turns] for s in sessions]
        speakers = one_hot(torch.tensor(order, device=self.A_0.device)).float()
        present = speakers.any(1, keepdim=True).expand_as(speakers)
        initial = self.A_0[: speakers.shape[2]].expand(len(sessions), -1, -1)
        utterances = self._read(sessions)

        scanned = self.scans[0](utterances, speakers, present, initial)
        enhanced = scanned.utterances
        users = scanned.last_users
        if len(self.scans) == 2:  # equation 8
            backward = self.scans[1](utterances.flip(1), speakers.flip(1), present, initial)
            enhanced = torch.cat([enhanced, backward.utterances.flip(1)], 2)
            users = torch.cat([users, backward.last_users], 2)
        scores: Tensor = self.matching(speakers @ users, enhanced, users[:, None])
        return scores.masked_fill(~present | speakers.bool(), -torch.inf)

    def loss(self, sessions: Sequence[Session]) -> Tensor:
        """Equation 11, with the mean of the negatives for a sampled one. The L2 term is Adam's."""
        labels = [
            (b, t, session.users.index(addressee))
            for b, session in enumerate(sessions)
            for t, addressee in session.labelled.items()
        ]
        b, t, addressee = torch.tensor(labels, device=self.A_0.device).T
        scores = self(sessions)[b, t]
        wrong = scores.scatter(1, addressee[:, None], -torch.inf)
        positive = logsigmoid(scores.gather(1, addressee[:, None])).sum()
        negative = (logsigmoid(-wrong).sum(1) / wrong.isfinite().sum(1).clamp(min=1)).sum()
        loss: Tensor = -(positive + negative)
        return loss

    def rank(self, sessions: Sequence[Session]) -> list[list[list[str]]]:
        """Equation 10: for each session and turn, its users from likeliest to least likely."""
        orders = self(sessions).argsort(2, descending=True).tolist()
        return [
            [[users[slot] for slot in order if slot < len(users)] for order in turns]
            for users, turns in zip((session.users for session in sessions), orders, strict=True)
        ]

    def _read(self, sessions: Sequence[Session]) -> Tensor:
        """Section 4.1.1: a BiGRU over each turn's words, then one over the turns."""
        tokens = [self.tokenise(turn.text) for session in sessions for turn in session.turns]
        lengths = torch.tensor([len(ids) for ids in tokens])
        padded = pad_sequence(tokens).to(self.A_0.device)
        ids = pack_padded_sequence(padded, lengths, enforce_sorted=False)
        _, last_states = self.word_gru(ids._replace(data=self.embeddings[ids.data]))
        sentences = torch.cat(last_states.unbind(), 1)
        by_session = sentences.view(len(sessions), -1, self.sizes.width)
        utterances: Tensor = self.sentence_gru(by_session)[0]
        return utterances


def _tokens(encoder: Encoder, text: str, most: int) -> Tensor:
    ids = encoder.tokenizer(text, add_special_tokens=False, truncation=True, max_length=most)
    return torch.tensor(ids["input_ids"] or [encoder.tokenizer.unk_token_id])
