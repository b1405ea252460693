"""The reader: RARM over a line's tokens and its context, from the bot's point of view.

Shapes: B excerpts of up to L tokens.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel

from ..features.excerpts import MARKS, Tokens
from .cells import CODES, Recognised, Recogniser
from .tokens import TokenModel

FOR_BOT, FOR_OTHERS = 1, 2  # the classes after noise
WIDTH = 12
BAG_OF_WORDS = 1024


@dataclass(frozen=True)
class Read:
    found: Recognised
    trust: Tensor  # [B], how much W2W's log-odds should count


class Reader(TokenModel):
    def __init__(self, pretrained: PreTrainedModel) -> None:
        super().__init__(pretrained, MARKS)
        self.transformer.set_attn_implementation("eager")  # on short texts it trains faster
        width = pretrained.config.hidden_size
        self.h = nn.Linear(2 * width, WIDTH)
        self.recogniser = Recogniser(WIDTH, 3, BAG_OF_WORDS)
        self.trust = nn.Linear(CODES * WIDTH, 1)
        nn.init.zeros_(self.trust.weight)
        nn.init.constant_(self.trust.bias, 0.5)

    def forward(self, excerpts: Sequence[Tokens]) -> Read:
        return self.recognise(self.encode(excerpts))

    def encode(self, excerpts: Sequence[Tokens]) -> Tensor:
        """Equation 5, from the mean state of the query and that of all the tokens."""
        device = self.h.weight.device
        ids = pad_sequence([torch.from_numpy(e.ids) for e in excerpts], True).to(device)
        marks = pad_sequence([torch.from_numpy(e.marks) for e in excerpts], True).to(device)
        lengths = ids.new_tensor([(e.query_length, len(e.ids)) for e in excerpts])[..., None]
        within = torch.arange(ids.shape[1], device=device) < lengths  # [B, 2, L]
        means = (within / lengths) @ self.states(ids, marks, attention_mask=within[:, 1])
        h: Tensor = self.h(means.flatten(1))  # a tanh here saturates, and learning stops
        return h

    def recognise(self, h: Tensor) -> Read:
        found = self.recogniser(h)
        return Read(found, self.trust(found.z)[:, 0])
