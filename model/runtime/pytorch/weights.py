"""The live models and their calibration, as PyTorch modules."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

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
        def load(name: str, model: nn.Module) -> None:
            state = {key: torch.tensor(array) for key, array in file.part(name).items()}
            own = model.own_state() if isinstance(model, Reader) else model.state_dict()
            if state.keys() != own.keys():
                raise RuntimeError(f"its {name} has other parts")
            model.load_state_dict(state, strict=False)

        try:
            load("w2w", w2w := LiveW2W(W2WConfig(**file.w2w)))
            load("rarm", rarm := LiveRarm(RarmConfig(**file.rarm)))
            if reader := Reader(encoder.transformer) if file.has_reader else None:
                load("reader", reader)
        except (ArithmeticError, AssertionError, RuntimeError, TypeError, ValueError) as error:
            raise unusable(file.path, error) from error
        for model in filter(None, [w2w, rarm, reader]):  # a full GPU is no fault of the file
            model.to(encoder.device).eval()
        return Weights(encoder, file.table, w2w, rarm, reader, file.calibration)

    def save(self, path: Path) -> None:
        states = {"w2w": self.w2w.state_dict(), "rarm": self.rarm.state_dict()}
        states["reader"] = self.reader.own_state() if self.reader else {}
        arrays = {
            f"{part}.{name}": tensor.cpu().numpy()
            for part, state in states.items()
            for name, tensor in state.items()
        }
        arrays["probe"] = self.encoder.embed([PROBE])[0]
        if self.table is not None:
            arrays[STATIC] = self.table
        sizes = asdict(self.w2w.config), asdict(self.rarm.config)
        WeightsFile(path, self.encoder.source, *sizes, self.calibration, arrays).write()
