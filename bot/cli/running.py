"""Running the bot, the demo and the service, and checking a config."""

import os
import signal
import sys
import threading
from pathlib import Path
from typing import Annotated

from typer import Option

from rarm.chat.errors import RarmError

from .options import (
    ConfigFile,
    Device,
    Encoder,
    ModelsConfig,
    Threshold,
    Weights,
    configured_models,
)

TOKEN_VARIABLE = "RARM_TOKEN"


def run(path: Path) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # until the bot has anything to finish
    early_sighup = threading.Event()
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, lambda *_: early_sighup.set())

    import asyncio

    from ..config import read_config
    from ..operations.memory import keep_one_small_heap
    from ..operations.startup import load_tracker, prepare

    keep_one_small_heap()
    with prepare(read_config(path)) as prepared:
        from ..app import Bot, run_with_signals

        bot = Bot(prepared, load_tracker(prepared.config.model))
        asyncio.run(run_with_signals(bot, path, early_sighup))


def demo(encoder: Encoder = None) -> None:
    """Watch the bot in a scripted channel, and join in."""
    print("Loading the models...", file=sys.stderr)
    from ..demo.play import play

    play(encoder)


def check(config: ConfigFile) -> None:
    """Try the config, the models, the store, each login and each responder."""
    from ..config import read_config

    settings = read_config(config)
    from ..operations.check import checks

    failed = False
    for name, attempt in checks(settings):
        try:
            result = attempt()
        except Exception as error:  # a third party's responder can raise anything
            failed = True
            cause = error if isinstance(error, RarmError) else repr(error)
            print(f"FAILED  {name}: {cause}", flush=True)
        else:
            remark = result if isinstance(result, str) else ""
            print(f"ok      {name}{remark}", flush=True)
    if failed:
        sys.exit(1)


def serve(
    port: Annotated[int, Option(min=1, max=65535)] = 8700,
    host: Annotated[str, Option(help="Anything but loopback needs a token.")] = "127.0.0.1",
    token_file: Annotated[
        Path | None, Option(help=f"Holds the token; or set {TOKEN_VARIABLE}.")
    ] = None,
    max_channels: Annotated[
        int, Option(min=1, help="Beyond this, the stalest is forgotten.")
    ] = 500,
    config: ModelsConfig = None,
    threshold: Threshold = None,
    weights: Weights = None,
    encoder: Encoder = None,
    device: Device = "auto",
) -> None:
    """Offer verdicts over HTTP, to the plugins and to other bots."""
    import uvicorn

    from ..service.guard import is_loopback

    token = token_file.read_text(errors="replace") if token_file else os.getenv(TOKEN_VARIABLE, "")
    token = token.strip()
    if not token and (token_file or not is_loopback(host)):
        raise RarmError(
            f"--host {host} needs a token: set {TOKEN_VARIABLE}, or put one in --token-file"
        )
    from ..service.app import create_app

    tracker, second_opinion = configured_models(config, weights, encoder, device, threshold)
    app = create_app(tracker, token, max_channels, second_opinion)
    uvicorn.run(app, host=host, port=port, access_log=False)
