import pytest
import torch

from rarm.model import Tracker

pytest.register_assert_rewrite("support.conversation")


@pytest.fixture(scope="session")
def shared_tracker():
    return Tracker()


@pytest.fixture
def tracker(shared_tracker):
    """The shipped models, with no memory of the channel "#test"."""
    yield shared_tracker
    shared_tracker.forget("#test")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
