import pytest
import torch
from huggingface_hub.constants import HF_HOME

from rarm.model import Tracker
from support.pretend_gpu import GPU, PretendGpu

pytest.register_assert_rewrite("support.conversation")


@pytest.fixture(scope="session")
def shared_tracker():
    return Tracker()


@pytest.fixture
def tracker(shared_tracker):
    """The shipped models, with no memory of the channel "#test"."""
    yield shared_tracker
    shared_tracker.forget("#test")


@pytest.fixture
def pretend_gpu(monkeypatch):
    """PyTorch's path runs on it, and trains in bfloat16 as it would on CUDA."""
    monkeypatch.setattr("rarm.model.runtime.pytorch.encoder.choose_device", lambda _: GPU)
    monkeypatch.setattr("rarm.model.precision.has_bfloat16", lambda device: device == GPU)
    with PretendGpu():
        yield


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """For the index of docs. Models still come from the usual place."""
    monkeypatch.setenv("HF_HOME", HF_HOME)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
