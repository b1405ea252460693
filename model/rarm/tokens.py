"""What the reader and the paper preset share: a pretrained Transformer over marked tokens."""

from copy import deepcopy

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from ..precision import mixed_precision

BORROWED = "embeddings", "pooler"  # these stay the encoder's own, and are not saved


class TokenModel(nn.Module):
    """A mark is an embedding added to a token's, such as that of its speaker. Mark 0 is none."""

    def __init__(self, pretrained: PreTrainedModel, marks: int) -> None:
        super().__init__()
        self.transformer = deepcopy(pretrained)
        for name, parameter in self.transformer.named_parameters():
            parameter.requires_grad_(not name.startswith(BORROWED))
        for layer in self.transformer.modules():
            if isinstance(layer, nn.Dropout):
                layer.p = 0  # on a CPU it costs more than it gives
        # They start at zero, as random ones drown the words.
        blank = torch.zeros(marks, pretrained.config.hidden_size)
        self.marks = nn.Embedding.from_pretrained(blank, False, 0)  # type: ignore[no-untyped-call]

    def states(self, ids: Tensor, marks: Tensor, **inputs: Tensor) -> Tensor:
        """Ids [B, L] and their marks [B, L, M] give [B, L, width]."""
        embedded = self.transformer.get_input_embeddings()(ids) + self.marks(marks).sum(2)
        with mixed_precision(self, embedded, on_cpu=True):
            states: Tensor = self.transformer(inputs_embeds=embedded, **inputs).last_hidden_state
        return states.float()

    def own_state(self) -> dict[str, Tensor]:
        borrowed = tuple(f"transformer.{name}" for name in BORROWED)
        return {name: x for name, x in self.state_dict().items() if not name.startswith(borrowed)}
