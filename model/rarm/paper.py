"""RARM's paper preset: a Transformer over the tokens of a query and its context, then the codes.

Shapes: B examples of T lines, the query first; L tokens; T speakers, as `Example` numbers them.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize, one_hot
from torch.nn.utils.rnn import pad_sequence

from ..runtime.pytorch.encoder import Encoder
from .cells import BAG_OF_WORDS_WEIGHT, Recognised, Recogniser, damped
from .examples import Example
from .tokens import TokenModel

SHARED, IN_QUERY, SPEAKERS = 1, 2, 3  # marks: a token that other lines or the query also have
PADDING = -1e4


@dataclass(frozen=True)
class Sizes:
    length: int
    codebook: bool = True
    bag_of_words: bool = True
    width: int = 32  # of h, and of a code
    hidden: int = 96
    vocabulary: int = 2048  # the bag of words is hashed
    line_tokens: int = 32
    across_lines: float = -5.0  # added to the logits of attention from one line to another


class Pooler(nn.Module):
    """Equation 5's h. It is handed the comparison of lines, which [CLS] is very slow to learn."""

    def __init__(self, encoder_width: int, sizes: Sizes) -> None:
        super().__init__()
        length = sizes.length
        hidden = sizes.hidden
        self.dropout = nn.Dropout(0.1)
        self.topic = nn.Linear(encoder_width, 64)
        self.meaning = nn.Linear(encoder_width, 32)
        self.line = nn.Sequential(
            nn.Linear(2 * 64 + 3 * 32 + 4 + 2 * length, hidden),
            nn.GELU(),
            nn.Linear(hidden, hidden),
        )
        self.speaker = nn.Sequential(nn.GELU(), nn.Linear(3 * hidden, hidden), nn.GELU())
        self.narrow = nn.Linear(hidden, 16)
        self.h = nn.Sequential(
            nn.Linear(16 * length + hidden, hidden), nn.GELU(), nn.Linear(hidden, sizes.width)
        )

    def forward(self, lines: Tensor, speakers: Tensor) -> Tensor:
        """Unit vectors [B, T, encoder width] and their speakers [B, T] give [B, width]."""
        batch, length = speakers.shape
        says = one_hot(speakers, length).float()  # [B, line, speaker]
        earlier_own = says[:, None, 1:, 0]  # the query's speaker's other lines

        def of_own(x: Tensor) -> Tensor:
            return earlier_own @ x[:, 1:] / earlier_own.sum(2, keepdim=True).clamp(min=1)

        scaled = self.dropout(10 * lines)
        topic = self.topic(scaled)
        meaning = self.meaning(scaled)
        cosines = 4 * lines @ torch.cat([lines[:, :1], of_own(lines)], 1).mT
        cosines[:, 0, 0] = 0
        compared = [topic * topic[:, :1], topic * of_own(topic), meaning * meaning[:, :1], cosines]
        turns = torch.eye(length, device=lines.device).expand(batch, -1, -1)
        about = [meaning, meaning[:, :1].expand_as(meaning), cosines.square(), says, turns]
        each = self.line(torch.cat(compared + about, 2))
        context = each[:, 1:]
        counts = says[:, 1:].sum(1).clamp(min=1)
        by_speaker = says[:, 1:].mT @ context / counts.sqrt()[..., None]
        own = by_speaker[:, :1].expand_as(by_speaker)
        strongest = context.amax(1, keepdim=True).expand_as(by_speaker)
        people = self.speaker(torch.cat([by_speaker, own, strongest], 2)) * says.amax(1)[..., None]
        h: Tensor = self.h(torch.cat([self.narrow(people).flatten(1), each[:, 0]], 1))
        return h


class Head(nn.Module):
    """All that follows the Transformer. It can learn by itself, from lines encoded one by one."""

    def __init__(self, encoder_width: int, sizes: Sizes) -> None:
        super().__init__()
        self.sizes = sizes
        self.pooler = Pooler(encoder_width, sizes)
        self.recogniser = Recogniser(sizes.width, sizes.length, sizes.vocabulary, sizes.codebook)
        self.direct = nn.Linear(sizes.width, sizes.length)  # for training only

    def forward(self, lines: Tensor, examples: Sequence[Example]) -> tuple[Recognised, Tensor]:
        """What it recognises, and h."""
        h = self.pooler(lines, torch.tensor([e.speakers for e in examples], device=lines.device))
        return self.recogniser(damped(h)), h

    def loss(self, lines: Tensor, examples: Sequence[Example], words: list[list[int]]) -> Tensor:
        found, h = self(lines, examples)
        classes = torch.tensor([example.label for example in examples], device=h.device)
        hashed = ({1 + word % (self.sizes.vocabulary - 1) for word in own} for own in words)
        bags = pad_sequence([torch.tensor([0, *sorted(bag)]) for bag in hashed], True).to(h.device)
        weight = BAG_OF_WORDS_WEIGHT * self.sizes.bag_of_words
        on_h = cross_entropy(self.direct(h), classes)
        return self.recogniser.loss(found, classes, bags, weight) + on_h


class PaperRarm(TokenModel):
    def __init__(self, encoder: Encoder, sizes: Sizes) -> None:
        super().__init__(encoder.transformer, marks=SPEAKERS + 2 * sizes.length)
        self.sizes = sizes
        self.tokenise = encoder.tokenise
        self.head = Head(encoder.width, sizes)

    def forward(self, examples: Sequence[Example]) -> Recognised:
        found: Recognised = self.head(self.lines(examples), examples)[0]
        return found

    def words(self, texts: Sequence[str]) -> list[list[int]]:
        return [ids[1:-1] for ids in self.tokenise(texts, self.sizes.line_tokens)]

    def lines(self, examples: Sequence[Example]) -> Tensor:
        """[B, T, encoder width]: the mean state of each line, read together with the others."""
        rows = pad_sequence([self._tokens(example) for example in examples], True, -1)
        rows = rows.to(self.marks.weight.device)
        line = rows[..., 0]
        ids, positions = rows[..., 1:3].clamp(min=0).unbind(2)
        marks = rows[..., 3:].clamp(min=0)
        # At first each line reads almost as it would alone, which is how the head has learnt them.
        bias = self.sizes.across_lines * (line[:, :, None] != line[:, None])
        bias = (bias + PADDING * (line[:, None] < 0))[:, None]
        states = self.states(ids, marks, position_ids=positions, attention_mask=bias)
        within = line[:, None] == torch.arange(self.sizes.length, device=line.device)[:, None]
        return normalize(within.float() @ states, dim=2)

    def _tokens(self, example: Example) -> Tensor:
        """[L, 6]: each token's line, id and place in its line, and then three marks."""
        lines = self.tokenise(example.texts, self.sizes.line_tokens)
        holders = Counter(token for ids in lines for token in set(ids[1:-1]))
        turns = SPEAKERS + self.sizes.length
        query = set(lines[0])

        def sharing(token: int) -> int:
            if holders[token] < 2:
                return 0
            return IN_QUERY if token in query else SHARED

        return torch.tensor(
            [
                (line, token, place, sharing(token), SPEAKERS + speaker, turns + line)
                for line, (ids, speaker) in enumerate(zip(lines, example.speakers, strict=True))
                for place, token in enumerate(ids)
            ]
        )
