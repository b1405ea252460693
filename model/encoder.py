"""The frozen sentence encoder that turns a text into a vector."""

import logging
from collections.abc import Sequence
from pathlib import Path

import torch
from cachetools import LRUCache
from huggingface_hub import try_to_load_from_cache
from torch import Tensor
from torch.nn.functional import normalize
from transformers import AutoModel, AutoTokenizer
from transformers.utils.logging import disable_progress_bar

from .errors import RarmError
from .progress import track

logger = logging.getLogger(__name__)

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 48
BATCH_SIZE = 48
CACHED_TEXTS = 4096


def choose_device(name: str) -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise RarmError(f'device "{name}" is unknown: use "auto", "cpu" or "cuda"')
    if name == "cuda" and not torch.cuda.is_available():
        raise RarmError('device is "cuda", but PyTorch finds no GPU: use "auto" or "cpu"')
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


class Encoder:
    """A Hugging Face encoder, from the hub or from a folder, with mean pooling."""

    def __init__(self, source: str = DEFAULT_ENCODER, device: str = "auto") -> None:
        self.source = source
        self.device = choose_device(device)
        self._recent: LRUCache[str, Tensor] = LRUCache(CACHED_TEXTS)
        disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            self._load()
        except Exception as error:  # transformers and its back ends share no error class
            reason = str(error).partition("\n")[0]
            raise RarmError(
                f"cannot load the encoder {source} ({reason}). To supply it from a folder, run "
                f"`hf download {DEFAULT_ENCODER} --local-dir FOLDER` where there is a connection, "
                'then pass --encoder FOLDER, or set encoder = "FOLDER" under [model].'
            ) from error
        self.width: int = self.transformer.config.hidden_size

    def _load(self) -> None:
        if Path(self.source).is_dir() or Path(self.source).is_absolute():
            return self._read(offline=True)
        if isinstance(try_to_load_from_cache(self.source, "model.safetensors"), str):
            return self._read(offline=True)
        logger.info(
            "Downloading the encoder %s from huggingface.co. This happens once.", self.source
        )
        return self._read(offline=False)

    def _read(self, offline: bool) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(self.source, local_files_only=offline)
        self.transformer = AutoModel.from_pretrained(self.source, local_files_only=offline)
        self.transformer.to(self.device).eval()

    def encode(self, texts: Sequence[str]) -> Tensor:
        """Unit vectors, [len(texts), width]. Recent texts are not encoded again."""
        known = {text: self._recent.get(text) for text in texts}
        new = [text for text, vector in known.items() if vector is None]
        vectors = {text: vector for text, vector in known.items() if vector is not None}
        if new:
            vectors.update(zip(new, map(Tensor.clone, self._encode(new)), strict=True))
        self._recent.update(vectors)
        if not texts:
            return torch.empty(0, self.width, device=self.device)
        return torch.stack([vectors[text] for text in texts])

    @torch.no_grad()
    def _encode(self, texts: Sequence[str]) -> Tensor:
        vectors = torch.empty(len(texts), self.width, device=self.device)
        tokens = self.tokenizer(list(texts), truncation=True, max_length=MAX_TOKENS)["input_ids"]
        by_length = sorted(range(len(texts)), key=lambda row: len(tokens[row]))
        for start in track(range(0, len(texts), BATCH_SIZE), "Encoding"):
            rows = by_length[start : start + BATCH_SIZE]
            batch = self.tokenizer.pad(
                {"input_ids": [tokens[r] for r in rows]}, return_tensors="pt"
            )
            states = self.transformer(**batch.to(self.device)).last_hidden_state
            vectors[rows] = normalize((states * batch["attention_mask"][..., None]).sum(1))
        return vectors
