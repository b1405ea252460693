"""The frozen sentence encoder in PyTorch: any Hugging Face encoder, with mean pooling."""

from collections.abc import Sequence
from threading import Lock

import torch
from torch import Tensor
from torch.nn.functional import normalize
from transformers import AutoModel, AutoTokenizer
from transformers.utils.logging import disable_progress_bar

from rarm.chat.progress import track

from ..encoder_files import (
    DEFAULT_ENCODER,
    MAX_TOKENS,
    download_once,
    encoder_folder,
    loading_encoder,
    pinned,
)
from ..interface import Floats
from .gpu import has_working_gpu, require_gpu

BATCH_SIZES = {"cpu": 48, "cuda": 1024}


def choose_device(name: str) -> torch.device:
    if name == "cuda":
        require_gpu()
    elif name == "auto":
        name = "cuda" if has_working_gpu() else "cpu"
    return torch.device(name)


class Encoder:
    def __init__(self, source: str = DEFAULT_ENCODER, device: str = "auto") -> None:
        self.source = source
        self.device = choose_device(device)
        self._tokenising = Lock()
        disable_progress_bar()  # type: ignore[no-untyped-call]
        with loading_encoder(source):
            download_once(source)
            # Given a name, transformers may ask the hub about it, whatever the cache holds.
            folder = encoder_folder(source)
            offline = folder is not None
            name, revision = (str(folder), None) if folder else pinned(source)
            self.tokenizer = AutoTokenizer.from_pretrained(
                name, revision=revision, local_files_only=offline
            )
            # Some encoders are published in half precision, but ours read and train in full.
            self.transformer = AutoModel.from_pretrained(
                name, revision=revision, local_files_only=offline, dtype=torch.float32
            )
        self.transformer.to(self.device).eval()
        self.width: int = self.transformer.config.hidden_size
        self.vocabulary = len(self.tokenizer)

    def tokenise(self, texts: Sequence[str], most: int = MAX_TOKENS) -> list[list[int]]:
        with self._tokenising:  # the tokeniser refuses an empty list
            found = self.tokenizer([*texts, ""], truncation=True, max_length=most)
        tokens: list[list[int]] = found["input_ids"][:-1]
        return tokens

    def embed(self, texts: Sequence[str], most: int = MAX_TOKENS) -> Floats:
        return self.encode(texts, most).cpu().numpy()

    @torch.no_grad()
    def encode(self, texts: Sequence[str], most: int = MAX_TOKENS) -> Tensor:
        """Unit vectors, [len(texts), width]. A GPU works in half precision."""
        vectors = torch.empty(len(texts), self.width, device=self.device)
        tokens = self.tokenise(texts, most)
        by_length = sorted(range(len(texts)), key=lambda row: len(tokens[row]))
        kind = self.device.type
        size = BATCH_SIZES[kind]
        for start in track(range(0, len(texts), size), "Encoding"):
            rows = by_length[start : start + size]
            ids = {"input_ids": [tokens[row] for row in rows]}
            batch = self.tokenizer.pad(ids, return_tensors="pt").to(self.device)
            with torch.autocast(kind, torch.float16, enabled=kind == "cuda"):
                states = self.transformer(**batch).last_hidden_state
            vectors[rows] = normalize((states.float() * batch["attention_mask"][..., None]).sum(1))
        return vectors
