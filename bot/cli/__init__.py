"""The command line. Each command imports what it needs, so that --help answers at once."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from rarm.chat.errors import RarmError

from . import answers, data, init, logs, models, running

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    running.demo,
    init.init,
    running.check,
    running.serve,
    answers.ask,
    answers.learnt,
    logs.annotate,
    logs.export,
    logs.summary,
    logs.exports,
    logs.forget,
    data.fetch_data,
    models.train,
    models.evaluate,
    models.bench,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"rarm-bot {version('rarm-bot')}")
        raise typer.Exit


@app.callback(invoke_without_command=True, no_args_is_help=True)
def start(
    context: typer.Context,
    config: Annotated[Path | None, typer.Option(help="Run the bot with this TOML file.")] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """A chat bot that works out who each message is for, and answers only when spoken to."""
    if config and context.invoked_subcommand:
        raise RarmError(
            f"put --config after the command: rarm-bot {context.invoked_subcommand} ..."
        )
    if config:
        running.run(config)


def main() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%X")
    logging.getLogger("rarm").setLevel(logging.INFO)
    try:
        app()
    except RarmError as error:
        sys.exit(f"rarm-bot: {error}")
    except OSError as error:
        sys.exit(f"rarm-bot: {error.filename or 'error'}: {error.strerror or error}")
