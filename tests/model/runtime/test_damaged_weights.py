"""Damaged weights are refused in one line when they are loaded, on either path."""

import json

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from rarm.model import RarmError, Tracker
from rarm.model.runtime.weights_file import SHIPPED, WeightsFile

REFUSAL = r"\Acannot load weights from .*`rarm-bot train`\Z"
LAYER = "reader.transformer.encoder.layer.0.output.dense"
TABLE = "static.table", "static.table.scales"


def altered(folder, names=(), change=None, about=lambda text: text):
    """The shipped weights, with some tensors changed or, without a `change`, left out."""
    arrays = load_file(SHIPPED)
    for name in names:
        array = arrays.pop(name)
        if change:
            arrays[name] = np.ascontiguousarray(change(array))
    with safe_open(SHIPPED, "np") as file:
        save_file(arrays, folder / "weights", {"rarm": about(file.metadata()["rarm"])})
    return folder / "weights"


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-1],
        lambda data: b"\xff" + data[1:],
        lambda data: data.replace(b'"F32"', b'"I32"', 1),
        lambda data: data.replace(b'"static.table"', b'"static.tablf"', 1),
        lambda data: data.replace(b'"rarm"', b'"rbrm"', 1),
    ],
    ids=["empty", "cut short", "length", "type", "name", "no metadata"],
)
def test_damaged_bytes(tmp_path, damage):
    (tmp_path / "weights").write_bytes(damage(SHIPPED.read_bytes()))
    with pytest.raises(RarmError, match=REFUSAL):
        WeightsFile.read(tmp_path / "weights")


@pytest.mark.parametrize(
    ("names", "change"),
    [
        (["probe"], None),
        (["static.table.scales"], None),
        (["static.table.scales"], lambda x: x * 0),
        (["static.table"], lambda x: x[:, :-1]),
        ([f"{LAYER}.weight.scales"], lambda x: x[:-1]),
        (["rarm.cues.bias"], lambda x: x * np.nan),
        (["reader.h.bias"], lambda x: x + 1e30),
    ],
)
def test_impossible_tensors(tmp_path, names, change):
    with pytest.raises(RarmError, match=REFUSAL):
        WeightsFile.read(altered(tmp_path, names, change))


@pytest.mark.parametrize(
    "keys",
    [
        {"format": "2"},
        {"encoder": None},
        {"w2w": []},
        {"rarm": {"layers": 10**9}},
        {"calibration": {"live_temperature": 0}},
        {"calibration": {"threshold": "high"}},
        {"calibration": {"room_weight": float("inf")}},
        {"calibration": {"thresholb": 0.5}},
        {"calibration": {"seat": {"scale": float("nan")}}},
    ],
    ids=str,
)
def test_bad_metadata(tmp_path, keys):
    with pytest.raises(RarmError, match=REFUSAL):
        WeightsFile.read(altered(tmp_path, about=lambda text: json.dumps(json.loads(text) | keys)))


def test_deeply_nested_metadata(tmp_path):
    with pytest.raises(RarmError, match=REFUSAL):
        WeightsFile.read(altered(tmp_path, about=lambda _: "[" * 100_000))


@pytest.mark.parametrize("tuned", [True, False])
@pytest.mark.parametrize(
    ("names", "change"),
    [
        (["rarm.cues.bias"], None),
        (["rarm.cues.weight"], np.transpose),
        (["reader.trust.bias"], None),
        (["reader.marks.weight"], lambda x: x[:2]),
        ([f"{LAYER}.bias"], None),
        ([f"{LAYER}.weight"], lambda x: x[:, :-1]),
        (TABLE, lambda x: x[:1000]),
    ],
)
def test_missing_and_misshapen_tensors(tmp_path, names, change, tuned):
    with pytest.raises(RarmError, match=REFUSAL):
        Tracker(weights=altered(tmp_path, names, change), tuned=tuned, device="cpu")


def test_a_veto_that_training_switched_off_is_no_damage(tmp_path):
    from rarm.model.training.calibrate import NO_VETO

    keys = {"calibration": {"noise_offset": NO_VETO}}
    path = altered(tmp_path, about=lambda text: json.dumps(json.loads(text) | keys))
    assert WeightsFile.read(path).calibration.noise_offset == NO_VETO
