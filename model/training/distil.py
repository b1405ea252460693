"""Distils the sentence encoder into a table with one row for each token."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, embedding_bag

from ..runtime.pytorch.encoder import Encoder
from ..runtime.weights_file import to_int8
from .loop import Schedule, fit
from .optimisers import adamw

BATCH = 512
OPTIMISERS = adamw({"map": 0.3, "residuals": 1, "log_weights": 3}, betas=(0.9, 0.999))


class Table(nn.Module):
    """The encoder's own token table through a linear map, so that unseen tokens have rows too."""

    words: Tensor

    def __init__(self, words: Tensor) -> None:
        super().__init__()
        self.register_buffer("words", words / words.std(), persistent=False)
        self.map = nn.Parameter(torch.eye(words.shape[1]))
        self.residuals = nn.Parameter(torch.zeros_like(words))
        self.log_weights = nn.Parameter(words.new_zeros(len(words), 1))

    def forward(self, ids: Tensor) -> Tensor:
        return (self.words[ids] @ self.map + 4 * self.residuals[ids]) * self.log_weights[ids].exp()


def distil(
    texts: Sequence[str], targets: Tensor, encoder: Encoder, schedule: Schedule, name: Path
) -> NDArray[np.float16]:
    """`targets` are the encoder's own vectors for those texts."""
    tokens = encoder.tokenise(texts)
    targets = targets.to(encoder.device)
    words = encoder.transformer.get_input_embeddings().weight.detach()
    table = Table(words).to(encoder.device)

    def loss(draw: Random) -> Tensor:
        rows = draw.choices(range(len(texts)), k=BATCH)
        ids = torch.tensor([id for row in rows for id in tokens[row]], device=words.device)
        starts = ids.new_tensor([0, *(len(tokens[row]) for row in rows[:-1])]).cumsum(0)
        distinct, places = torch.unique(ids, return_inverse=True)
        sums = embedding_bag(places, table(distinct), starts, mode="sum")
        return 1 - cosine_similarity(sums, targets[rows].float()).mean()

    fit(table, loss, schedule, name, OPTIMISERS)
    with torch.no_grad():
        steps, scales = to_int8(table(torch.arange(len(words))).cpu().numpy())
    return (steps * scales).astype(np.float16)  # as it will be once it has been saved
