"""The GPU path, as far as a machine without a GPU can take it."""

import os
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import distribution
from pathlib import Path

import pytest
import torch
from packaging.requirements import Requirement

from rarm.model import RarmError, Tracker
from rarm.model.gpu_check.__main__ import PACKAGES
from rarm.model.gpu_check.stand_ins import SceneCorpus, channel, scenes
from rarm.model.gpu_check.steps import agreement
from rarm.model.papers import experiments
from rarm.model.papers.results import results
from rarm.model.runtime.loading import _has_gpu, load_encoder
from rarm.model.runtime.onnx.encoder import OnnxEncoder
from rarm.model.runtime.pytorch.encoder import Encoder
from rarm.model.runtime.pytorch.gpu import has_working_gpu
from rarm.model.w2w.paper import PaperW2W
from support.pretend_gpu import GPU, PretendGpu

ROOT = Path(__file__).parents[3]


@pytest.fixture
def card_without_kernels(monkeypatch, tmp_path):
    ones = torch.ones

    def failing_ones(*size, device=None, **more):
        if device == "cuda":
            raise RuntimeError("CUDA error: no kernel image is available\nFor debugging, ...")
        return ones(*size, device=device, **more)

    monkeypatch.setattr(torch, "ones", failing_ones)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    (tmp_path / "nvidia-smi").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    _has_gpu.cache_clear()
    has_working_gpu.cache_clear()
    yield
    _has_gpu.cache_clear()
    has_working_gpu.cache_clear()


def test_auto_warns_once_of_a_card_that_fails_and_takes_the_cpu(card_without_kernels, caplog):
    tracker = Tracker()
    assert isinstance(tracker.encoder, OnnxEncoder)
    assert "no kernel image is available). Using the CPU." in caplog.text
    assert isinstance(load_encoder(tracker.encoder.source, "auto"), OnnxEncoder)
    assert Encoder().device.type == "cpu"
    assert caplog.text.count("Using the CPU") == 1


def test_cuda_is_refused_on_a_card_that_fails(card_without_kernels):
    with pytest.raises(RarmError, match=r"\APyTorch .*no kernel image.*install a build.*\Z"):
        Tracker(device="cuda")


def test_a_gru_whose_weights_share_one_buffer_is_saved(tmp_path):
    """That is how cuDNN keeps them."""
    model = PaperW2W(encoder := Encoder(device="cpu"))
    weights = list(model.word_gru.parameters())
    torch.nn.utils.vector_to_parameters(torch.nn.utils.parameters_to_vector(weights), weights)
    assert len({weight.untyped_storage().data_ptr() for weight in weights}) == 1
    experiments.save(model, encoder, tmp_path / "w2w-5.safetensors")
    reloaded = experiments.load("w2w-5", tmp_path, "cpu")
    torch.testing.assert_close(reloaded.state_dict(), model.state_dict(), rtol=0, atol=0)


def test_an_encoder_that_is_published_in_half_precision_is_loaded_in_full(tmp_path):
    encoder = Encoder(device="cpu")
    encoder.transformer.half().save_pretrained(tmp_path)
    encoder.tokenizer.save_pretrained(tmp_path)
    assert Encoder(str(tmp_path), "cpu").transformer.dtype == torch.float32


def test_the_encoders_vectors_survive_half_precision():
    encoder, texts = Encoder(device="cpu"), [message.text for message in channel(4)]
    full, autocast = encoder.embed(texts), torch.autocast
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch, "autocast", lambda kind, dtype, enabled: autocast(kind, dtype))
        half = encoder.embed(texts)
    assert (half != full).any()
    assert (half * full).sum(1).min() > 0.999


def test_the_pretend_gpu_refuses_what_cuda_does():
    with PretendGpu():
        layer, here = torch.nn.Linear(2, 2).to(GPU), torch.ones(2)
        there = layer(here.to(GPU)).detach()
        assert (there[torch.tensor([0])] * here.sum()).device == GPU
        assert there.cpu().numpy().shape == (2,)
        for mistake in lambda: layer(here), lambda: here[there > 0], there.numpy:
            with pytest.raises((RuntimeError, TypeError), match=r"two devices|NumPy"):
                mistake()


def test_verdicts_keep_their_tensors_on_the_device(pretend_gpu):
    tracker = Tracker(tuned=False)
    assert tracker.encoder.device == GPU
    first, *rest = scenes()[0].messages
    live = tracker.observe_all("#test", [first]) + tracker.observe_all("#test", rest)
    assert len(live) == len(list(tracker.hindsight([first, *rest])))
    assert tracker._reader_stage.lines_read


@pytest.mark.slow
@pytest.mark.parametrize("run", ["w2w-5", "rarm-5"])
def test_the_papers_keep_their_tensors_on_the_device(pretend_gpu, tmp_path, run):
    corpus = SceneCorpus(tmp_path, tmp_path)
    for _ in "afresh", "from the checkpoint":
        experiments.train(run, corpus, Encoder(), tmp_path, seed=0, effort=0.0001)
    assert list(results(corpus, "dev", tmp_path, "auto"))[-1]["system"] == run
    assert all(p.isfinite().all() for p in experiments.load(run, tmp_path, "auto").parameters())


def test_verdicts_that_differ_fail_the_check(tracker):
    verdicts = tracker.observe_all("#test", channel(20))
    same = list(zip(verdicts, verdicts, strict=True))
    assert agreement(same).startswith("20 of 20")
    for change in {"addressee": "somebody else"}, {"confidence": float("nan")}:
        with pytest.raises(RarmError, match="only 19 of 20"):
            agreement([*same[1:], (verdicts[0], replace(verdicts[0], **change))])


def brought_by(*names):
    """The distributions, with all that they require."""
    found, waiting = {}, list(names)
    while waiting:
        own = distribution(waiting.pop())
        if own.name not in found:
            found[own.name] = own
            needs = map(Requirement, own.requires or ())
            waiting += [n.name for n in needs if not n.marker or n.marker.evaluate({"extra": ""})]
    return found.values()


@pytest.fixture(scope="module")
def gpu_check(tmp_path_factory):
    """Runs it in a bare copy, with an empty model cache and no other package within reach."""
    checkout, site = tmp_path_factory.mktemp("checkout"), tmp_path_factory.mktemp("site")
    for name in "Makefile", "chat", "model":
        (checkout / name).symlink_to(ROOT / name)
    brought = brought_by(*PACKAGES)
    tops = {file.parts[0]: own for own in brought for file in own.files}
    for top in tops.keys() - {"..", "__pycache__"}:
        (site / top).symlink_to(tops[top].locate_file(top))
    bare = {"PYTHONPATH": str(site), "HF_HOME": str(checkout / "hf"), "CUDA_VISIBLE_DEVICES": ""}

    def run(flags):
        command = ["make", "gpu-check", f"PYTHON={sys.executable} -S", f"FLAGS={flags}"]
        env = os.environ | bare
        return subprocess.run(command, cwd=checkout, env=env, capture_output=True, text=True)

    return run


@pytest.mark.slow
def test_the_check_fails_without_a_gpu(gpu_check):
    done = gpu_check("")
    assert done.returncode
    assert "finds no GPU" in done.stderr


@pytest.mark.slow
def test_the_checks_steps_pass_on_the_cpu_with_only_the_packages_that_it_names(gpu_check):
    done = gpu_check("--device cpu --lines 200")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "a random encoder" in done.stdout
    assert done.stdout.count("\nok ") == 8
