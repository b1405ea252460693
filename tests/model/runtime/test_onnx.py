"""The tuned path against plain PyTorch. After a change to the models, run `make graphs`."""

import gc
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

from rarm.chat.logs.scenes import read_scenes
from rarm.model import Tracker
from rarm.model.features.lines import LineParser
from rarm.model.features.slots import SpeakerSlots
from rarm.model.runtime.encoder_files import DEFAULT_ENCODER
from rarm.model.runtime.onnx import bert
from rarm.model.runtime.onnx.encoder import OnnxEncoder
from rarm.model.runtime.onnx.models import OnnxModels
from rarm.model.runtime.pytorch.encoder import Encoder
from rarm.model.runtime.pytorch.models import TorchModels
from rarm.model.runtime.pytorch.weights import Weights
from rarm.model.runtime.weights_file import SHIPPED, WeightsFile
from rarm.model.training.corpus import HELD_OUT
from rarm.model.w2w.live import LiveW2W, W2WConfig
from support.chat import chat

MESSAGES, _ = chat(150)
TEXTS = [message.text for message in MESSAGES[:40]] + ["", "a long line " * 40]


def agreement(verdicts, others):
    pairs = list(zip(verdicts, others, strict=True))
    return np.mean([(a.addressee, a.basis) == (b.addressee, b.basis) for a, b in pairs])


@pytest.mark.parametrize("count", [1, 20, 150])
def test_the_graphs_compute_what_the_modules_do(count):
    file, lines = WeightsFile.read(SHIPPED), list(map(LineParser().parse, MESSAGES[:count]))
    weights, vectors = (
        Weights.of(file, Encoder(device="cpu")),
        np.random.default_rng(0).normal(0, 0.05, (count, 384)),
    )
    arrays = SpeakerSlots().assign(lines, vectors).arrays

    def outputs(models):
        live = [output for output, _ in models.live([(arrays, None)] * 5)]
        parts = slice(None), slice(count * 5 // 6, count - count // 20)
        for addressees, parents, noise in live[4], *models.hindsight([(arrays, p) for p in parts]):
            yield from (addressees, parents, noise(list(range(0, len(parents), 2))))

    engines = OnnxModels(file), TorchModels(weights.w2w, weights.rarm)
    for tuned, eager in zip(*map(outputs, engines), strict=True):
        np.testing.assert_allclose(tuned, eager, atol=2e-3)


@pytest.mark.parametrize("cpu_overflows", [False, True])
def test_int8_vectors_are_close_and_do_not_depend_on_their_batch(cpu_overflows, monkeypatch):
    if cpu_overflows:
        monkeypatch.setattr(bert, "_signed_weights_are_exact", lambda: False)
    encoder = OnnxEncoder(DEFAULT_ENCODER)
    together = encoder.embed(TEXTS)
    assert (together * Encoder(device="cpu").embed(TEXTS)).sum(1).mean() > 0.99
    np.testing.assert_allclose(together, [encoder.embed([text])[0] for text in TEXTS], atol=1e-5)


def test_the_reader_reads_alike_on_both_paths(tracker):
    scenes = {f"onnx {n}": scene.messages for n, scene in enumerate(read_scenes(HELD_OUT)[:25])}
    judged = (
        t.observe_channels(scenes).values() for t in (tracker, Tracker(device="cpu", tuned=False))
    )
    assert agreement(*([v for scene in own for v in scene] for own in judged)) > 0.96


def test_the_scans_can_be_left_out_of_live_verdicts():
    trackers = Tracker(device="cpu", tuned=False), Tracker(device="cpu", scan=False)
    scanned, unscanned = ([v.confidence for v in t.observe_all("#", MESSAGES)] for t in trackers)
    assert scanned != pytest.approx(unscanned, abs=1e-3)


def test_both_paths_give_nearly_the_same_verdicts(tracker):
    eager = Tracker(device="cpu", tuned=False)
    assert agreement(*(t.observe_all("#test", MESSAGES) for t in (tracker, eager))) > 0.97
    assert agreement(*(t.hindsight(MESSAGES) for t in (tracker, eager))) > 0.97


@pytest.mark.parametrize("tuned", [True, False])
def test_channels_in_one_batch_are_judged_as_if_apart(tuned):
    tracker = Tracker(device="cpu", tuned=tuned)
    logs = {"a": MESSAGES[:40], "b": chat(40, seed=1)[0], "c": MESSAGES[:4], "d": []}
    first = tracker.observe_channels({name: log[:3] for name, log in logs.items()})
    second = tracker.observe_channels({name: log[3:] for name, log in logs.items()})
    for name, log in logs.items():
        apart = [verdict.confidence for verdict in tracker.observe_all(f"only {name}", log)]
        assert [v.confidence for v in first[name] + second[name]] == pytest.approx(apart, abs=2e-3)


def test_weights_of_another_size_run_in_pytorch(tmp_path, caplog):
    caplog.set_level("INFO")
    weights = Weights.of(WeightsFile.read(SHIPPED), Encoder(device="cpu"))
    replace(weights, w2w=LiveW2W(W2WConfig(width=8))).save(path := tmp_path / "narrow.safetensors")
    assert len(Tracker(weights=path, device="cpu").observe_all("#test", MESSAGES)) == 150
    assert "Using PyTorch" in caplog.text


@pytest.fixture
def format_1(tmp_path):
    """Weights of full size, laid out as commit 79328b6 wrote them."""
    file, classifier = WeightsFile.read(SHIPPED), "rarm.recogniser.classifier"
    arrays = {n: x for n, x in file.arrays.items() if not n.startswith(("static.", "reader."))}
    arrays |= {name: x[:-1] for name, x in arrays.items() if name.startswith(classifier)}
    about = {"format": 1, "encoder": file.encoder, "w2w": file.w2w, "rarm": file.rarm}
    about["calibration"] = {"noise_offset": -2.0, "threshold": 0.67}
    save_file(arrays, path := tmp_path / "old.safetensors", {"rarm": json.dumps(about)})
    return path


def test_a_forgotten_channel_leaves_no_text_in_a_cache(format_1):
    tracker = Tracker(device="cpu", weights=format_1)
    tracker.observe("#", "ann", "My Secret")
    tracker.forget("#")
    tables = [held for held in gc.get_objects() if issubclass(type(held), dict)]
    assert not any(dict.__contains__(table, "my secret") for table in tables)


@pytest.mark.parametrize("old", [False, True])
def test_the_tuned_path_imports_neither_torch_nor_a_chat_or_database_library(old, format_1):
    tracker = f"Tracker(device='cpu', weights={str(format_1 if old else SHIPPED)!r})"
    verdict = f"{tracker}.observe('#', 'ann', 'sue how do I log in', bot='sue')"
    code = f"from rarm.model import Tracker; assert {verdict}.basis == 'explicit'"
    command = [sys.executable, "-c", f"import sys; {code}; print(*sys.modules)"]
    modules = set(subprocess.check_output(command, text=True).split())
    assert "onnxruntime" in modules
    assert not {"torch", "rarm.bot", "irc", "nio", "sqlalchemy"} & modules
