"""Reads and writes the one safetensors file that holds the live models and their calibration.

Format 3 has the static encoder's table, W2W, RARM and the reader. Format 2's reader has no marks
for the size of the crowd. Format 1 has only W2W, and a RARM with one output for all noise, both
over the sentence encoder's own vectors.
"""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from rarm.chat.errors import RarmError
from rarm.chat.files import replacing

from ..features.excerpts import LARGEST_CROWD
from .encoder_files import WEIGHTS, is_folder, not_as_published
from .interface import SentenceEncoder

FORMAT = 3
PROBE = "which encoder turns these words into a vector"
SHIPPED = Path(__file__).parents[1] / "live.safetensors"
STATIC = "static.table"
READER_MARKS = "reader.marks.weight"
STORED_AS_INT8 = STATIC, "reader.transformer."  # their matrices, with a scale for each row
SCALES = ".scales"
SAME_ENCODER = 0.97  # the least cosine between two probes, which allows for int8
LARGEST = 65504  # in half precision; no trained weight comes near it
PARTS = "w2w.", "rarm.", "reader."
DAMAGE = OSError, SafetensorError, AttributeError, RecursionError, TypeError, ValueError

Arrays = dict[str, NDArray[Any]]
Shapes = dict[str, tuple[int, ...]]
Size = Annotated[int | float, Field(ge=0, le=4096)]
Temperature = Annotated[float, Field(ge=0.05, le=100)]
Offset = Annotated[float, Field(ge=-10_000, le=100)]  # a veto is switched off with -1000


@dataclass(frozen=True)
class ReaderCalibration:
    """How the reader's log-odds become the probability that a line is for the bot."""

    scale: Offset = 1.0
    offset: Offset = 0.0
    named_offset: Offset = 0.0  # for a line that holds the bot's name
    w2w_weight: Offset = 1.0  # W2W's log-odds count this much more than the reader would have them


@dataclass(frozen=True)
class Calibration:
    live_temperature: Temperature = 1.0
    hindsight_temperature: Temperature = 1.0
    # These move RARM's log-odds from training's rates of noise to a channel's.
    noise_offset: Offset = 0.0
    other_world_offset: Offset = 0.0
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.8
    reader: Annotated[ReaderCalibration, Field(alias="seat")] = ReaderCalibration()
    # Below 1, a near tie between nobody and someone goes to someone.
    room_weight: Annotated[float, Field(ge=0, le=10_000)] = 1.0
    # In words. RARM has learnt no shorter noise, so it has no say on a shorter line.
    shortest_noise: Annotated[int, Field(ge=0, le=100)] = 0


class Header(BaseModel):
    """The JSON in the file's metadata. The ranges are checked when it is read."""

    model_config = ConfigDict(extra="forbid", strict=True, serialize_by_alias=True)

    format: Annotated[int, Field(ge=1)]
    encoder: Annotated[str, Field(min_length=1)]
    w2w: dict[str, Size]
    rarm: dict[str, Size]
    calibration: Calibration


@dataclass(frozen=True)
class WeightsFile:
    path: Path
    encoder: str
    w2w: dict[str, Any]  # each model's sizes
    rarm: dict[str, Any]
    calibration: Calibration
    arrays: Arrays

    @staticmethod
    def read(path: Path) -> "WeightsFile":
        try:
            with safe_open(path, "np") as stored:
                header = _read_header(path, stored.metadata() or {})
                names = stored.keys()
                arrays = {name: stored.get_tensor(name) for name in names}
            file = WeightsFile(
                path, header.encoder, header.w2w, header.rarm, header.calibration, arrays
            )
            _check_arrays(file)
            if header.format == 1:
                return _from_format_1(file)
            return _from_format_2(file) if header.format == 2 else file
        except KeyError as error:
            raise unusable(path, f"it lacks {error}") from error
        except DAMAGE as error:
            raise unusable(path, error) from error

    def write(self) -> None:
        arrays = dict(self.arrays)
        for name, array in self.arrays.items():
            if name.startswith(STORED_AS_INT8) and array.ndim == 2:
                arrays[name], arrays[name + SCALES] = to_int8(array)
        header = Header.model_construct(format=FORMAT, **vars(self))  # it takes only its own fields
        with replacing(self.path) as partial:
            save_file(arrays, str(partial), {"rarm": header.model_dump_json()})
            partial.chmod(0o644)

    def array(self, name: str) -> NDArray[np.float32]:
        scales = self.arrays.get(name + SCALES)
        return self.arrays[name] if scales is None else self.arrays[name] * scales

    def part(self, model: str) -> Arrays:
        names = (n for n in self.arrays if n.startswith(f"{model}.") and not n.endswith(SCALES))
        return {name.removeprefix(f"{model}."): self.array(name) for name in names}

    @property
    def table(self) -> NDArray[np.float16] | None:
        return self.array(STATIC).astype(np.float16) if STATIC in self.arrays else None

    @property
    def int8_table(self) -> tuple[NDArray[np.int8], NDArray[np.float32]] | None:
        if STATIC + SCALES in self.arrays:
            return self.arrays[STATIC], self.arrays[STATIC + SCALES]
        return to_int8(self.arrays[STATIC]) if STATIC in self.arrays else None

    @property
    def has_reader(self) -> bool:
        return any(name.startswith("reader.") for name in self.arrays)

    def check_encoder(self, encoder: SentenceEncoder) -> None:
        """Another encoder's vectors would give confident nonsense."""
        if not self.fits(encoder.embed([PROBE])[0]):
            if encoder.source == self.encoder:
                raise RarmError(
                    f"{encoder.source} has changed since {self.path} was trained with it: "
                    f"restore its files, most likely {WEIGHTS}, or train again"
                )
            if is_folder(encoder.source) and not is_folder(self.encoder):
                raise not_as_published(encoder.source, self.encoder)
            raise RarmError(f"{encoder.source} is not {self.encoder}, which the weights need")
        if STATIC in self.arrays and len(self.arrays[STATIC]) < encoder.vocabulary:
            raise unusable(self.path, f"{STATIC} is cut short")

    def fits(self, probe: NDArray[np.float32]) -> bool:
        """Whether this is the vector that the right encoder gives for PROBE."""
        own = self.arrays["probe"]
        return own.shape == probe.shape and bool(own @ probe >= SAME_ENCODER)


def to_int8(matrix: NDArray[Any]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """A matrix as int8, and the column of scales that restores it."""
    scales = np.abs(matrix).max(1, keepdims=True).astype(np.float32).clip(min=1e-12) / 127
    steps = matrix / scales
    return steps.round(out=steps).astype(np.int8, order="C"), scales


def shapes_in(path: Path) -> Shapes:
    """The shape of each tensor in a file, without reading any of them."""
    with safe_open(path, "np") as stored:
        names = stored.keys()
        return {name: tuple(stored.get_slice(name).get_shape()) for name in names}


def _read_header(path: Path, metadata: dict[str, str]) -> Header:
    if "encoder" in metadata:
        raise RarmError(f"{path} is a run of the paper preset, which gives no verdicts")
    if json.loads(metadata["rarm"])["format"] > FORMAT:
        raise RarmError(f"{path} comes from a newer rarm-bot: upgrade to use it")
    try:
        return Header.model_validate_json(metadata["rarm"])
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        raise unusable(path, f"{key}: {problem['msg']}") from error


def _check_arrays(file: WeightsFile) -> None:
    """Checks all but the shapes of the models' own weights, which each back end checks."""
    for name in dict.fromkeys(name.removesuffix(SCALES) for name in file.arrays):
        array = file.arrays[name]
        scales = file.arrays.get(name + SCALES)
        if not name.startswith(PARTS) and name not in ("probe", STATIC):
            raise ValueError(f"{name!r} is unknown")
        if array.dtype != (np.float32 if scales is None else np.int8):
            raise ValueError(f"{name!r} holds the wrong kind of number")
        if scales is None:
            sound = np.abs(array) < LARGEST
        elif array.ndim == 2 and scales.shape == (len(array), 1) and scales.dtype == np.float32:
            sound = (scales > 0) & (scales < LARGEST / 128)
        else:
            raise ValueError(f"{name!r} does not fit its scales")
        if not sound.all():
            raise ValueError(f"{name!r} holds impossible numbers")
    width = file.w2w["encoder_width"]
    if file.arrays["probe"].ndim != 1:
        raise ValueError("its probe is no vector")
    if STATIC in file.arrays and file.arrays[STATIC].shape[1:] != (width,):
        raise ValueError(f"{STATIC} is not {width} wide")


def _from_format_1(file: WeightsFile) -> WeightsFile:
    """Its RARM gains an output that never fires. It borrows the shipped reader, if that fits."""
    arrays = dict(file.arrays)
    classifier = "rarm.recogniser.classifier"
    arrays[f"{classifier}.weight"] = np.pad(arrays[f"{classifier}.weight"], [(0, 1), (0, 0)])
    arrays[f"{classifier}.bias"] = np.append(arrays[f"{classifier}.bias"], np.float32(-1e4))
    calibration = file.calibration
    if file.path != SHIPPED and (shipped := WeightsFile.read(SHIPPED)).fits(arrays["probe"]):
        arrays |= {name: x for name, x in shipped.arrays.items() if name.startswith("reader.")}
        calibration = replace(calibration, reader=shipped.calibration.reader)
    return replace(file, calibration=calibration, arrays=arrays)


def _from_format_2(file: WeightsFile) -> WeightsFile:
    """Its reader's new marks are zero, and so change nothing."""
    if not file.has_reader:
        return file
    marks = np.pad(file.arrays[READER_MARKS], [(0, LARGEST_CROWD + 1), (0, 0)])
    return replace(file, arrays=file.arrays | {READER_MARKS: marks})


def unusable(path: Path, problem: Exception | str) -> RarmError:
    reason = " ".join(str(problem).split())[:200]
    cure = "install rarm-bot again" if path == SHIPPED else "give a file from `rarm-bot train`"
    return RarmError(f"cannot load weights from {path} ({reason}): {cure}")
