"""Both live models and their calibration, in one safetensors file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_model, save_model
from torch import Tensor, nn

from .encoder import Encoder
from .errors import RarmError
from .rarm_live import LiveRarm, RarmConfig
from .w2w_live import LiveW2W, W2WConfig

FORMAT = 1
PROBE = "which encoder turns these words into a vector"
SHIPPED = Path(__file__).with_name("live.safetensors")


@dataclass(frozen=True)
class Calibration:
    live_temperature: float = 1.0
    hindsight_temperature: float = 1.0
    noise_offset: float = 0.0  # moves RARM's log-odds from training's noise rate to a channel's
    threshold: float = 0.8


class Weights(nn.Module):
    probe: Tensor  # the vector that the right encoder gives for PROBE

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

    def check_encoder(self, encoder: Encoder) -> None:
        """Another encoder's vectors would give confident nonsense."""
        vector = encoder.encode([PROBE])[0].to(self.probe.device)
        if vector.shape != self.probe.shape or vector @ self.probe < 0.98:
            raise RarmError(f"{encoder.source} is not {self.encoder}, which the weights need")

    @staticmethod
    def load(path: Path = SHIPPED) -> "Weights":
        try:
            with safe_open(path, "pt") as file:
                about = json.loads((file.metadata() or {})["rarm"])
            if about["format"] > FORMAT:
                raise RarmError(f"{path} comes from a newer rarm-bot: upgrade to use it")
            w2w, rarm = LiveW2W(W2WConfig(**about["w2w"])), LiveRarm(RarmConfig(**about["rarm"]))
            weights = Weights(about["encoder"], w2w, rarm, Calibration(**about["calibration"]))
            load_model(weights, path)
        except (OSError, SafetensorError, KeyError, RuntimeError) as error:
            raise RarmError(
                f"cannot load weights from {path} ({error}): give a file from `rarm-bot train`"
            ) from error
        return weights.eval()

    def save(self, path: Path) -> None:
        about = {
            "format": FORMAT,
            "encoder": self.encoder,
            "w2w": asdict(self.w2w.config),
            "rarm": asdict(self.rarm.config),
            "calibration": asdict(self.calibration),
        }
        partial = path.with_suffix(".partial")
        save_model(self, str(partial), {"rarm": json.dumps(about)})
        partial.chmod(0o644)
        partial.replace(path)
