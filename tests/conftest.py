import os
import sys

import pytest
from huggingface_hub.constants import HF_HOME

from rarm.model import Tracker
from rarm.model.runtime.encoder_files import DEFAULT_ENCODER, download_once

pytest.register_assert_rewrite("support.conversation")


def pytest_xdist_setupnodes():
    """Runs once, before the workers start."""
    download_once(DEFAULT_ENCODER)
    os.environ["OMP_NUM_THREADS"] = "1"  # each worker has one core, where more would only spin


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
    from support.pretend_gpu import GPU, PretendGpu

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
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(0)
