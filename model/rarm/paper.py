"""RARM's paper preset: any Hugging Face encoder, fine-tuned over a query and its context."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from random import Random

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ..logs.sessions import Session
from ..runtime.pytorch.encoder import Encoder
from .cells import BAG_OF_WORDS_WEIGHT, KINDS, NOISE, Recognised, Recogniser

MAX_USERS = 15
WIDTH = 32
QUERY_TOKENS, TURN_TOKENS = 16, 12


@dataclass(frozen=True)
class Example:
    session: Session
    query: str
    kind: str

    @property
    def listeners(self) -> list[str]:
        return self.session.listeners_before(len(self.session.turns) - 1)

    @property
    def label(self) -> int:
        addressee = self.session.labelled[len(self.session.turns) - 1]
        return 1 + self.listeners.index(addressee) if self.kind == "clean" else NOISE


def draw_example(sessions: Sequence[Session], small_talk: Sequence[str], draw: Random) -> Example:
    """Section 3.1: a session whose last turn is kept, or swapped for noise."""
    session = draw.choice(sessions)
    [kind] = draw.choices(list(KINDS), list(KINDS.values()))
    if kind == "out-of-domain":
        return Example(session, draw.choice(small_talk), kind)
    source = session if kind == "clean" else draw.choice(sessions)
    return Example(session, source.turns[-1].text, kind)


class PaperRarm(nn.Module):
    def __init__(self, encoder: Encoder, codebook: bool = True, bag_of_words: bool = True) -> None:
        super().__init__()
        self.tokenizer = encoder.tokenizer
        self.transformer = deepcopy(encoder.transformer)
        # Few steps are affordable on a CPU: the lower half stays frozen, and nothing is dropped.
        frozen = list(self.transformer.parameters())
        for parameter in frozen[: len(frozen) // 2]:
            parameter.requires_grad_(False)
        for layer in self.transformer.modules():
            if isinstance(layer, nn.Dropout):
                layer.p = 0
        self.pooler = nn.Sequential(nn.Linear(encoder.width, WIDTH), nn.Tanh())
        self.recogniser = Recogniser(WIDTH, MAX_USERS, len(self.tokenizer), codebook)
        self.bag_of_words_weight = BAG_OF_WORDS_WEIGHT * bag_of_words

    def forward(self, examples: Sequence[Example]) -> Recognised:
        ids = self._pad([self._input(example) for example in examples], -1)
        separators = ids == self.tokenizer.sep_token_id
        segments = (separators.cumsum(1) > separators).long()  # 1 after the query's [SEP]
        types = (
            {"token_type_ids": segments}
            if "token_type_ids" in self.tokenizer.model_input_names
            else {}
        )
        states = self.transformer(
            ids.clamp(min=0), attention_mask=ids >= 0, **types
        ).last_hidden_state
        found: Recognised = self.recogniser(self.pooler(states[:, 0]))  # equation 5
        return found

    def loss(self, examples: Sequence[Example]) -> Tensor:
        words = self._pad([self._tokens(example.query, QUERY_TOKENS) for example in examples], 0)
        classes = words.new_tensor([example.label for example in examples])
        return self.recogniser.loss(self(examples), classes, words, self.bag_of_words_weight)

    def _input(self, example: Example) -> list[int]:
        """[CLS] query [SEP], then each turn, latest first, behind its speaker's class number."""
        numbers = {name: number for number, name in enumerate(example.listeners, 1)}
        ids = [self.tokenizer.cls_token_id, *self._tokens(example.query, QUERY_TOKENS)]
        ids.append(self.tokenizer.sep_token_id)
        for turn in reversed(example.session.turns[:-1]):
            ids += self._tokens(f"| {numbers.get(turn.speaker, 0)} {turn.text}", TURN_TOKENS)
        return [*ids, self.tokenizer.sep_token_id]

    def _tokens(self, text: str, most: int) -> list[int]:
        ids: list[int] = self.tokenizer.encode(text, add_special_tokens=False)[:most]
        return ids

    def _pad(self, rows: list[list[int]], padding: int) -> Tensor:
        tensors = [torch.tensor(row, dtype=torch.long) for row in rows]
        return pad_sequence(tensors, True, padding).to(self.transformer.device)
