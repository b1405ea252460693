"""RARM's live preset: a small Transformer over the vectors of a line and its context."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..features.cues import CANDIDATE_CUES, Cues
from ..precision import mixed_precision
from .cells import NOISE, Recognised, Recogniser

TOKENS = 12  # the query, then the first of its shortlist
OUT_OF_DOMAIN = TOKENS  # the class of such noise
BAG_OF_WORDS = 1024


@dataclass(frozen=True)
class RarmConfig:
    encoder_width: int = 384
    width: int = 64
    code_width: int = 16
    layers: int = 2
    dropout: float = 0.1


class Queries(NamedTuple):
    vectors: Tensor  # [B, TOKENS, encoder width]
    cues: Tensor  # [B, TOKENS, CANDIDATE_CUES]
    valid: Tensor  # [B, TOKENS]

    @staticmethod
    def of(cues: Cues) -> "Queries":
        """Each judged line, with its context."""
        context = cues.shortlist.first(TOKENS)
        fields = context.of_lines(cues.window.vectors), cues.candidate[:, :, :TOKENS], context.valid
        return Queries(*(field.flatten(0, 1) for field in fields))


class LiveRarm(nn.Module):
    """Its classes are in-domain noise, the speaker of each line of context, and OUT_OF_DOMAIN."""

    def __init__(self, config: RarmConfig) -> None:
        super().__init__()
        self.config = config
        width = config.width
        self.dropout = nn.Dropout(config.dropout)
        self.meaning = nn.Linear(config.encoder_width, 2 * width)
        self.query = nn.Sequential(
            nn.Linear(config.encoder_width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        self.likeness = nn.Linear(width, width)
        self.cues = nn.Linear(CANDIDATE_CUES, width)
        self.position = nn.Parameter(0.1 * torch.randn(TOKENS, width))
        layer = nn.TransformerEncoderLayer(
            width, 2, 2 * width, 0, batch_first=True, norm_first=True
        )
        self.transformer = nn.TransformerEncoder(layer, config.layers, enable_nested_tensor=False)
        self.h = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, config.code_width))
        self.recogniser = Recogniser(config.code_width, TOKENS + 1, BAG_OF_WORDS)

    def forward(self, queries: Queries) -> Recognised:
        vectors = self.dropout(10 * queries.vectors)
        meaning, topic = self.meaning(vectors).chunk(2, 2)
        tokens = 0.3 * meaning + self.likeness(topic * topic[:, :1]) + self.cues(queries.cues)
        tokens = tokens + self.query(vectors[:, :1]) + self.position[: tokens.shape[1]]
        with mixed_precision(self, tokens):
            states = self.transformer(tokens, src_key_padding_mask=~queries.valid)
        found: Recognised = self.recogniser(self.h(states[:, 0].float()))
        return found

    def noise_log_odds(self, queries: Queries) -> Tensor:
        """[B, 2]: in-domain and out-of-domain noise, each against a clean line."""
        logits: Tensor = self(queries).logits
        kinds = torch.stack([logits[:, NOISE], logits[:, OUT_OF_DOMAIN]], 1)
        return kinds - logits[:, NOISE + 1 : OUT_OF_DOMAIN].logsumexp(1, keepdim=True)
