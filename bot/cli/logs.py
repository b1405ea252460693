"""Annotated logs, from a file and from the store."""

from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from rarm.model import RarmError
from rarm.model.logs import read_log

from .options import Device, Encoder, Output, Weights, opened

Format = Annotated[Literal["jsonl"], Option(help="jsonl is one JSON object for each message.")]


def annotate(
    log: Annotated[Path, Argument(help="A log with lines like '[12:34] <nick> text'.")],
    live: Annotated[bool, Option("--live", help="Judge each line without reading on.")] = False,
    no_veto: Annotated[bool, Option("--no-veto", help="Leave out RARM's veto on noise.")] = False,
    format: Format = "jsonl",
    output: Output = None,
    threshold: Annotated[float | None, Option(help="The confidence that is actionable.")] = None,
    weights: Weights = None,
    encoder: Encoder = None,
    device: Device = "auto",
) -> None:
    """Say who each message of a log file is for."""
    messages = read_log(log)
    if output and output.exists() and output.samefile(log):
        raise RarmError("--output is the log itself: choose another file")
    with opened(output) as file:
        from rarm.model import Tracker

        from ..export import write_jsonl

        tracker = Tracker(
            weights=weights, encoder=encoder, device=device, threshold=threshold, veto=not no_veto
        )
        verdicts = tracker.observe_all("log", messages) if live else tracker.hindsight(messages)
        write_jsonl((verdict.as_dict() for verdict in verdicts), file)


def export(
    config: Annotated[Path, Option(help="The bot's TOML file.")],
    channel: Annotated[str | None, Option(help="A channel, or a room's alias or id.")] = None,
    network: Annotated[str | None, Option(help="A network's name in the config.")] = None,
    format: Format = "jsonl",
    output: Output = None,
) -> None:
    """Write out the stored messages, with their verdicts and the bot's decisions."""
    from ..config import Config
    from ..export import stored_rows, write_jsonl
    from ..store import Store
    from ..toml_file import read_toml

    with closing(Store(read_toml(config, Config).store, create=False)) as store:
        rows = stored_rows(store, channel, network)
        with opened(output) as file:
            write_jsonl(rows, file)
