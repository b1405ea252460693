"""The sentence encoder on ONNX Runtime."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

from ..encoder_files import (
    LONGEST_TOKENS,
    MAX_TOKENS,
    WEIGHTS,
    download_once,
    encoder_file,
    loading_encoder,
)
from ..interface import Floats
from ..weights_file import to_int8
from .bert import bert
from .sessions import Workers, session

BATCH_TOKENS = 256  # their activations then fit in a core's cache


def is_supported(source: str) -> bool:
    """Whether the encoder is a plain BERT, in the files that this path reads."""
    files = Path(source, WEIGHTS), Path(source, "tokenizer.json")
    if Path(source).is_dir() and not all(file.exists() for file in files):
        return False
    config = _read_config(source)
    positions = config.get("position_embedding_type", "absolute")
    is_bert = config.get("model_type") == "bert" and config.get("hidden_act") == "gelu"
    return is_bert and positions == "absolute"


def _read_config(source: str) -> dict[str, Any]:
    with loading_encoder(source):
        download_once(source)
        return dict(json.loads(encoder_file(source, "config.json").read_bytes()))


class OnnxEncoder:
    def __init__(self, source: str) -> None:
        self.source = source
        self.config = _read_config(source)
        with loading_encoder(source):
            self._tokenizer = Tokenizer.from_file(str(encoder_file(source, "tokenizer.json")))
            self.path = encoder_file(source, WEIGHTS)
            self._words, self._scales = to_int8(self.tensor("embeddings.word_embeddings.weight"))
            positions = self.tensor("embeddings.position_embeddings.weight")
            self._positions = positions + self.tensor("embeddings.token_type_embeddings.weight")[0]
            self._session = session(bert(self.config, self.tensor))
        self.vocabulary = self._tokenizer.get_vocab_size()
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(LONGEST_TOKENS)
        self._workers = Workers()

    def tensor(self, name: str) -> Floats:
        # Opened for each tensor, so that the file's pages do not stay resident.
        with safe_open(self.path, "np") as file:
            names = file.keys()
            found = file.get_tensor(name if name in names else f"bert.{name}")
        return np.asarray(found, np.float32)

    def tokenise(self, texts: Sequence[str], most: int = MAX_TOKENS) -> list[list[int]]:
        # This call works out no offsets. A batch of one starts no threads.
        encoded = (self._tokenizer.encode_batch_fast([text])[0].ids for text in texts)
        return [ids[:-1][: most - 1] + ids[-1:] for ids in encoded]

    def embed_tokens(self, ids: NDArray[np.int64]) -> Floats:
        """From [B, L], the first layer's input: [B, L, width]."""
        embedded: Floats = self._words[ids] * self._scales[ids] + self._positions[: ids.shape[1]]
        return embedded

    def embed(self, texts: Sequence[str], most: int = MAX_TOKENS) -> Floats:
        """Texts of one length make a batch, so nothing is spent on padding."""
        tokens = self.tokenise(texts, most)
        by_length = defaultdict(list)
        for row, ids in enumerate(tokens):
            by_length[len(ids)].append(row)
        batches = []
        for length, rows in sorted(by_length.items(), reverse=True):
            size = BATCH_TOKENS // length
            batches += [rows[start : start + size] for start in range(0, len(rows), size)]
        vectors = np.empty((len(texts), self._words.shape[1]), np.float32)

        def encode(rows: list[int]) -> None:
            ids = np.array([tokens[row] for row in rows])
            sums = self._session.run(None, {"x": self.embed_tokens(ids)})[0].sum(1)
            vectors[rows] = sums / np.linalg.norm(sums, axis=1, keepdims=True)

        self._workers.map(encode, batches)
        return vectors
