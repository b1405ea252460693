"""Running the bot, and the demo."""

import asyncio
import signal
import sys
from pathlib import Path

from .options import Encoder


def run(path: Path) -> None:
    from ..config import Config
    from ..startup import prepare
    from ..toml_file import read_toml

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # until the bot has anything to finish
    with prepare(read_toml(path, Config)) as prepared:
        from ..app import Bot, load_tracker, run_until_signal

        asyncio.run(run_until_signal(Bot(prepared, load_tracker(prepared.config.model))))


def demo(encoder: Encoder = None) -> None:
    """Watch the bot in a scripted channel, and join in."""
    print("Loading the models...", file=sys.stderr)
    from ..demo.play import play

    play(encoder)
