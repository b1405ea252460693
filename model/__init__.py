"""Works out who each chat message is for. `Tracker` is the way in."""

import os
from typing import TYPE_CHECKING

from rarm.chat.errors import RarmError
from rarm.chat.message import Message, Verdict

if TYPE_CHECKING:
    from .tracker import Tracker

__all__ = ["Message", "RarmError", "Tracker", "Verdict"]

# Each library reads its switch when it is imported, and otherwise calls home.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


def __getattr__(name: str) -> object:
    # The models are slow to import, so they wait until the tracker is wanted.
    if name == "Tracker":
        from .tracker import Tracker

        return Tracker
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
