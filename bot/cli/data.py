"""Fetching the public training data."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def fetch_data(
    folder: Annotated[Path, Argument(help="Where to put it.", file_okay=False)],
    mirror: Annotated[
        str, Option(help="A git URL or a folder that holds each repository as OWNER/NAME.")
    ] = "https://github.com",
) -> None:
    """Fetch the public data for `train --data`, with git. Run it again to resume."""
    from rarm.model import commands

    commands.fetch_data(folder, mirror)
