"""Both live models and their calibration, as PyTorch modules."""

import json
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors.torch import save_model
from torch import Tensor, nn

from rarm.model.files import replacing
from rarm.model.rarm.live import LiveRarm, RarmConfig
from rarm.model.w2w.live import LiveW2W, W2WConfig

from ..weights_file import FORMAT, PROBE, Calibration, WeightsFile, unusable
from .encoder import Encoder


class Weights(nn.Module):
    probe: Tensor

    def __init__(
        self, encoder: str, w2w: LiveW2W, rarm: LiveRarm, calibration: Calibration
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.w2w = w2w
        self.rarm = rarm
        self.calibration = calibration
        self.register_buffer("probe", torch.zeros(w2w.config.encoder_width))

    def record_encoder(self, encoder: Encoder) -> None:
        self.probe.copy_(encoder.encode([PROBE])[0])

    @staticmethod
    def of(file: WeightsFile) -> "Weights":
        try:
            w2w, rarm = LiveW2W(W2WConfig(**file.w2w)), LiveRarm(RarmConfig(**file.rarm))
            weights = Weights(file.encoder, w2w, rarm, file.calibration)
            weights.load_state_dict({name: torch.tensor(x) for name, x in file.arrays.items()})
        except (TypeError, RuntimeError) as error:
            raise unusable(file.path, error) from error
        return weights.eval()

    def save(self, path: Path) -> None:
        about = {
            "format": FORMAT,
            "encoder": self.encoder,
            "w2w": asdict(self.w2w.config),
            "rarm": asdict(self.rarm.config),
            "calibration": asdict(self.calibration),
        }
        with replacing(path) as partial:
            save_model(self, str(partial), {"rarm": json.dumps(about)})
            partial.chmod(0o644)
