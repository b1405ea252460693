"""Batches, loss and optimiser for the reader."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from ..features.excerpts import Excerpt, Tokenise, tokens_of
from ..features.lines import Line
from ..rarm.cells import NOISE, damped
from ..rarm.reader import BAG_OF_WORDS, FOR_BOT, FOR_OTHERS, WIDTH, Reader
from .examples import Example
from .loop import groups
from .noise import SHORTEST_NOISE
from .optimisers import adamw

BATCH = 24
AT_ONCE = 8
OPTIMISERS = adamw({".transformer.": 1, ".marks.": 6, ".h.": 2, "": 25})


@dataclass(frozen=True)
class Sample:
    excerpt: Excerpt
    label: int


Source = tuple[Sequence[Sample], float]  # with its share of each batch


def samples(examples: Sequence[Example]) -> list[Sample]:
    return [Sample(s.excerpt, FOR_BOT if s.for_bot else FOR_OTHERS) for s in examples if s.excerpt]


def named_sources(examples: Sequence[Example], share: float) -> list[Source]:
    """Calls and mere mentions in equal shares."""
    named = samples([example for example in examples if example.named])
    return [([e for e in named if e.label == label], share / 2) for label in (FOR_BOT, FOR_OTHERS)]


def planted(real: Sequence[Sample], small_talk: Sequence[Line], draw: Random) -> list[Sample]:
    """Small talk in the place of lines that were for the bot, with W2W fooled by it."""
    long = [line for line in small_talk if len(line.words) >= SHORTEST_NOISE]
    noise = []
    for sample in real:
        if sample.label == FOR_BOT and long:
            line = draw.choice(long)
            query = replace(sample.excerpt.query, text=line.text, words=line.words, mentions={})
            noise.append(Sample(replace(sample.excerpt, query=query), NOISE))
    return noise


class TrainingWrapper(nn.Module):
    """The reader, with a classifier on h that does most of the Transformer's teaching."""

    def __init__(self, reader: Reader, tokenise: Tokenise, sources: Sequence[Source]) -> None:
        super().__init__()
        self.reader = reader
        self.tokenise = tokenise
        self.direct = nn.Linear(WIDTH, 3)
        self.sources = [own for own, _ in sources if own]
        self.shares = [share for own, share in sources if own]
        self.to(reader.h.weight.device)

    def loss(self, draw: Random) -> Tensor:
        drawn = [draw.choice(s) for s in draw.choices(self.sources, self.shares, k=BATCH)]
        # Excerpts of like length go through the Transformer together, to save on padding.
        pairs = [(tokens_of(sample.excerpt, self.tokenise), sample) for sample in drawn]
        tokens, batch = zip(*sorted(pairs, key=lambda pair: len(pair[0].ids)), strict=True)
        h = torch.cat([self.reader.encode(group) for group in groups(tokens, AT_ONCE)])
        read = self.reader.recognise(damped(h))

        labels = torch.tensor([sample.label for sample in batch], device=h.device)
        words = [torch.tensor([0, *sample.excerpt.query.words]) for sample in batch]
        bags = pad_sequence(words, batch_first=True).to(h.device) % BAG_OF_WORDS
        from_w2w = torch.zeros_like(read.found.logits)
        from_w2w[:, FOR_BOT] = read.trust * h.new_tensor([e.excerpt.log_odds for e in batch])
        combined = replace(read.found, logits=read.found.logits + from_w2w)
        on_h = cross_entropy(self.direct(h) + from_w2w, labels)
        return self.reader.recogniser.loss(combined, labels, bags) + on_h
