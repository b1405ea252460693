"""The parts of RARM that both presets share. Equation numbers are those of Zhu et al. (2023).

Each preset encodes a query and its context as one vector h (equation 5). Shapes: B queries,
D the width of h.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss

NOISE = 0  # the class of noise; the candidates follow
CODEBOOK_SIZE = 200
CODES = 3
BETA = 0.25
BAG_OF_WORDS_WEIGHT = 0.02
THROUGH_CODES = 0.1  # of the gradient; at full strength, h collapses onto a few codes
KINDS = {"clean": 0.4, "in-domain": 0.3, "out-of-domain": 0.3}  # shares of training queries


@dataclass(frozen=True)
class Recognised:
    logits: Tensor  # [B, classes]
    z: Tensor  # [B, CODES * D]
    codes: Tensor  # [B, CODES]
    quantisation_loss: Tensor


def damped(h: Tensor) -> Tensor:
    """The same, with less gradient. A classifier on h itself then does most of the teaching."""
    return torch.lerp(h.detach(), h, THROUGH_CODES)


class Codebook(nn.Module):
    """Equations 6 to 10: the nearest code to h, then to what is left over, three times."""

    usage: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.e = nn.Parameter(torch.randn(CODEBOOK_SIZE, width))
        self.register_buffer("usage", torch.zeros(CODEBOOK_SIZE))

    def forward(self, h: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The codes' vectors, their numbers, and the last two terms of equation 13."""
        residual = h
        residuals = []
        codes = []
        vectors = []
        for _ in range(CODES):
            code = torch.cdist(residual.detach(), self.e.detach()).argmin(1)
            vector = self.e[code]
            residuals.append(residual)
            codes.append(code)
            vectors.append(vector)
            residual = residual - vector.detach()
        wanted = torch.stack(residuals, 1)
        chosen = torch.stack(codes, 1)
        z = torch.stack(vectors, 1)
        loss = mse_loss(z, wanted.detach()) + BETA * mse_loss(wanted, z.detach())
        if self.training:
            self._revive(chosen.flatten(), wanted.detach().flatten(0, 1))
        straight_through = wanted + (z - wanted).detach()
        return straight_through.flatten(1), chosen, loss

    @torch.no_grad()
    def _revive(self, chosen: Tensor, wanted: Tensor) -> None:
        """Against collapse, move each code that has fallen out of use onto a recent input."""
        self.usage *= (1 - 1 / (5 * CODEBOOK_SIZE)) ** len(chosen)
        dead = self.usage < 0.05
        self.usage[chosen] = 1.0
        self.usage[dead] = 1.0
        self.e.data[dead] = wanted[torch.randint(len(wanted), (int(dead.sum()),))]


class Recogniser(nn.Module):
    """From h to a class (equation 11), and the losses that train it (13 and 14)."""

    def __init__(self, width: int, classes: int, vocabulary: int, codebook: bool = True) -> None:
        super().__init__()
        self.codebook = Codebook(width) if codebook else None
        z_width = CODES * width if codebook else width
        self.classifier = nn.Linear(z_width, classes)
        self.bag_of_words = nn.Linear(z_width, vocabulary)

    def forward(self, h: Tensor) -> Recognised:
        if not self.codebook:
            no_codes = h.new_zeros(len(h), 0, dtype=torch.long)
            return Recognised(self.classifier(h), h, no_codes, h.new_zeros(()))
        z, codes, loss = self.codebook(h)
        return Recognised(self.classifier(z), z, codes, loss)

    def loss(
        self, found: Recognised, classes: Tensor, words: Tensor, weight: float = BAG_OF_WORDS_WEIGHT
    ) -> Tensor:
        """`words` are the ids of each query's words, [B, L], padded with 0."""
        likelihoods = self.bag_of_words(found.z).log_softmax(1).gather(1, words)
        discrete_loss = -(likelihoods * (words > 0)).sum(1).mean()
        classification_loss = cross_entropy(found.logits, classes)
        loss: Tensor = classification_loss + found.quantisation_loss + weight * discrete_loss
        return loss
