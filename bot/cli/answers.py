"""Trying questions, and printing what moderators have taught."""

import sys
from typing import Annotated, Literal

from typer import Argument, Option

from rarm.chat.text import decode

from .options import ConfigFile, Network, opened, stored

Channel = Annotated[str | None, Option(help="A channel or a room, as the config names it.")]


def ask(
    config: ConfigFile,
    question: Annotated[
        list[str] | None, Argument(help="Without one, each line of standard input is one.")
    ] = None,
    channel: Channel = None,
    network: Network = None,
    format: Literal["text", "jsonl"] = "text",
) -> None:
    """See what the bot would answer, without joining a network."""
    import asyncio

    from ..config import read_config

    settings = read_config(config)
    from ..operations.trial import Trial, as_json, as_text

    trial = Trial(settings, channel, network)
    typed = (decode(line).removeprefix("\ufeff") for line in sys.stdin.buffer)
    lines = [" ".join(question)] if question else typed
    show = as_json if format == "jsonl" else as_text
    with opened(None) as file, asyncio.Runner() as runner:
        runner.run(trial.index_docs())
        for line in lines:
            outcome = runner.run(trial.ask(line))
            print(show(outcome), file=file, flush=True)


def learnt(config: ConfigFile, channel: Channel = None, network: Network = None) -> None:
    """Print what moderators have taught with !learn, as FAQ entries."""
    import tomli_w

    from ..export.stored import find_channels
    from ..export.wording import one_line

    with stored(config) as store, opened(None) as file:
        for found in find_channels(store, channel, network):
            lessons = store.lessons.of(found)
            if lessons:
                title = one_line(found.title)
                file.write(f"# {title} on {found.network}\n\n")
            for lesson in lessons:
                entry = {"questions": [lesson.question], "answer": lesson.answer}
                file.write(f"[[entry]]\n{tomli_w.dumps(entry)}\n")
