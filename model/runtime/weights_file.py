"""Reads the one safetensors file that holds both live models and their calibration."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from ..errors import RarmError
from .interface import Floats, SentenceEncoder

FORMAT = 1
PROBE = "which encoder turns these words into a vector"
SHIPPED = Path(__file__).parents[1] / "live.safetensors"


@dataclass(frozen=True)
class Calibration:
    live_temperature: float = 1.0
    hindsight_temperature: float = 1.0
    noise_offset: float = 0.0  # moves RARM's log-odds from training's noise rate to a channel's
    threshold: float = 0.8


@dataclass(frozen=True)
class WeightsFile:
    path: Path
    encoder: str
    w2w: dict[str, Any]  # each model's sizes
    rarm: dict[str, Any]
    calibration: Calibration
    arrays: dict[str, Floats]
    probe: Floats  # the vector that the right encoder gives for PROBE

    @staticmethod
    def read(path: Path) -> "WeightsFile":
        try:
            with safe_open(path, "np") as file:
                about = json.loads((file.metadata() or {})["rarm"])
                if about["format"] > FORMAT:
                    raise RarmError(f"{path} comes from a newer rarm-bot: upgrade to use it")
                names = file.keys()
                arrays = {name: file.get_tensor(name) for name in names}
            described = about["encoder"], about["w2w"], about["rarm"]
            calibration = Calibration(**about["calibration"])
            return WeightsFile(path, *described, calibration, arrays, arrays["probe"])
        except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
            raise unusable(path, error) from error

    def check_encoder(self, encoder: SentenceEncoder) -> None:
        """Another encoder's vectors would give confident nonsense."""
        [vector] = encoder.embed([PROBE])
        if vector.shape != self.probe.shape or vector @ self.probe < 0.97:
            raise RarmError(f"{encoder.source} is not {self.encoder}, which the weights need")


def unusable(path: Path, error: Exception) -> RarmError:
    reason = str(error).partition("\n")[0]
    return RarmError(
        f"cannot load weights from {path} ({reason}): give a file from `rarm-bot train`"
    )
