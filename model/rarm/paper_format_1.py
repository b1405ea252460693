"""The paper preset's RARM as its files of format 1 need it. It is evaluated, but not trained."""

from collections.abc import Sequence
from copy import deepcopy

import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from ..runtime.pytorch.encoder import Encoder
from .cells import Recognised, Recogniser
from .examples import Example

MAX_USERS = 15
WIDTH = 32
QUERY_TOKENS, TURN_TOKENS = 16, 12


class Format1Rarm(nn.Module):
    def __init__(self, encoder: Encoder, codebook: bool) -> None:
        super().__init__()
        self.tokenizer = encoder.tokenizer
        self.transformer = deepcopy(encoder.transformer)
        self.pooler = nn.Sequential(nn.Linear(encoder.width, WIDTH), nn.Tanh())
        self.recogniser = Recogniser(WIDTH, MAX_USERS, len(self.tokenizer), codebook)

    def forward(self, examples: Sequence[Example]) -> Recognised:
        rows = [torch.tensor(self._input(example)) for example in examples]
        ids = pad_sequence(rows, batch_first=True, padding_value=-1).to(self.transformer.device)
        separators = ids == self.tokenizer.sep_token_id
        segments = (separators.cumsum(1) > separators).long()  # 1 after the query's [SEP]
        inputs = {"attention_mask": ids >= 0}
        if "token_type_ids" in self.tokenizer.model_input_names:
            inputs["token_type_ids"] = segments
        states = self.transformer(ids.clamp(min=0), **inputs).last_hidden_state
        found: Recognised = self.recogniser(self.pooler(states[:, 0]))  # equation 5
        return found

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
