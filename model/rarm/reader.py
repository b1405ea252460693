"""The reader: RARM over the tokens of a line and its context, from the bot's seat.

Shapes: B excerpts of up to L tokens.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel

from ..features.excerpts import MARKS, Tokens
from ..precision import mixed_precision
from .cells import CODES, Recognised, Recogniser

FOR_BOT, FOR_OTHERS = 1, 2  # the classes after noise
WIDTH = 12
BAG_OF_WORDS = 1024
BORROWED = "embeddings", "pooler"  # these stay the encoder's own, and are not saved


@dataclass(frozen=True)
class Read:
    found: Recognised
    trust: Tensor  # [B], how much W2W's log-odds should count


class Reader(nn.Module):
    def __init__(self, pretrained: PreTrainedModel) -> None:
        super().__init__()
        self.transformer = deepcopy(pretrained)
        for name, parameter in self.transformer.named_parameters():
            parameter.requires_grad_(not name.startswith(BORROWED))
        for layer in self.transformer.modules():
            if isinstance(layer, nn.Dropout):
                layer.p = 0  # on a CPU it costs more than it gives
        width = pretrained.config.hidden_size
        # They start at zero, as random ones drown the words.
        self.marks = nn.Embedding.from_pretrained(torch.zeros(MARKS, width), False, 0)  # type: ignore[no-untyped-call]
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
        ids, marks = (
            pad_sequence([torch.from_numpy(x) for x in field], batch_first=True).to(device)
            for field in ([e.ids for e in excerpts], [e.marks for e in excerpts])
        )
        lengths = ids.new_tensor([(e.query_length, len(e.ids)) for e in excerpts])[..., None]
        within = torch.arange(ids.shape[1], device=device) < lengths  # [B, 2, L]
        embedded = self.transformer.get_input_embeddings()(ids) + self.marks(marks).sum(2)
        with mixed_precision(self, embedded):
            output = self.transformer(inputs_embeds=embedded, attention_mask=within[:, 1])
        means = (within / lengths) @ output.last_hidden_state.float()
        h: Tensor = self.h(means.flatten(1))  # a tanh here saturates, and learning stops
        return h

    def recognise(self, h: Tensor) -> Read:
        found = self.recogniser(h)
        return Read(found, self.trust(found.z)[:, 0])

    def own_state(self) -> dict[str, Tensor]:
        borrowed = tuple(f"transformer.{name}" for name in BORROWED)
        return {name: x for name, x in self.state_dict().items() if not name.startswith(borrowed)}
