"""The live models and their calibration, as PyTorch modules."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from rarm.model.rarm.live import LiveRarm, RarmConfig
from rarm.model.rarm.reader import Reader
from rarm.model.w2w.live import LiveW2W, W2WConfig

from ..weights_file import PROBE, STATIC, Calibration, WeightsFile, unusable
from .encoder import Encoder


@dataclass
class Weights:
    encoder: Encoder
    table: NDArray[np.float16] | None  # without one, W2W and RARM read the encoder's own vectors
    w2w: LiveW2W
    rarm: LiveRarm
    reader: Reader | None
    calibration: Calibration

    @staticmethod
    def of(file: WeightsFile, encoder: Encoder) -> "Weights":
        try:
            w2w = LiveW2W(W2WConfig(**file.w2w))
            rarm = LiveRarm(RarmConfig(**file.rarm))
            reader = Reader(encoder.transformer) if file.has_reader else None
            weights = Weights(encoder, file.table, w2w, rarm, reader, file.calibration)
            for part, model in weights._models().items():
                state = {name: torch.tensor(array) for name, array in file.part(part).items()}
                if state.keys() != _state(model).keys():
                    raise RuntimeError(f"its {part} has other parts")
                model.load_state_dict(state, strict=False)
        except (ArithmeticError, AssertionError, RuntimeError, TypeError, ValueError) as error:
            raise unusable(file.path, error) from error
        for model in weights._models().values():  # a full GPU is no fault of the file
            model.to(encoder.device).eval()
        return weights

    def save(self, path: Path) -> None:
        arrays = {
            f"{part}.{name}": tensor.cpu().numpy()
            for part, model in self._models().items()
            for name, tensor in _state(model).items()
        }
        arrays["probe"] = self.encoder.embed([PROBE])[0]
        if self.table is not None:
            arrays[STATIC] = self.table
        sizes = asdict(self.w2w.config), asdict(self.rarm.config)
        WeightsFile(path, self.encoder.source, *sizes, self.calibration, arrays).write()

    def _models(self) -> dict[str, nn.Module]:
        models: dict[str, nn.Module] = {"w2w": self.w2w, "rarm": self.rarm}
        return models | {"reader": self.reader} if self.reader else models


def _state(model: nn.Module) -> dict[str, Tensor]:
    """The reader's is without the embeddings, which it borrows from the encoder."""
    return model.own_state() if isinstance(model, Reader) else model.state_dict()
