"""Keeps message vectors on disk, since encoding takes longer than training."""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from safetensors.torch import load_file, save_file
from torch import Tensor, from_numpy

from rarm.chat.files import replacing

from ..runtime.interface import SentenceEncoder


class VectorCache:
    def __init__(self, encoder: SentenceEncoder, folder: Path) -> None:
        self.encoder = encoder
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def encode(self, texts: Sequence[str]) -> Tensor:
        """Half-precision vectors on the CPU, [len(texts), width]."""
        key = sha256("\n".join([self.encoder.source, *texts]).encode()).hexdigest()
        path = self.folder / f"{key[:32]}.safetensors"
        if not path.exists():
            rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
            vectors = from_numpy(self.encoder.embed(list(rows))).half()
            with replacing(path) as partial:
                save_file({"vectors": vectors[[rows[text] for text in texts]]}, partial)
        return load_file(path)["vectors"].clone()
