"""Trying questions, and printing what moderators have taught."""

import json
import sys
from collections.abc import Iterator
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from rarm.chat.text import decode

from .options import ConfigFile, Network, opened, stored

if TYPE_CHECKING:
    from ..responders.chain import Outcome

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
    from ..operations.trial import Trial

    trial = Trial(settings, channel, network)
    typed = (decode(line).removeprefix("\ufeff") for line in sys.stdin.buffer)
    with opened(None) as file, asyncio.Runner() as runner:
        runner.run(trial.index_docs())
        for line in [" ".join(question)] if question else typed:
            outcome = runner.run(trial.ask(line))
            rows = [_row(outcome)] if format == "jsonl" else _for_a_person(outcome)
            print(*rows, sep="\n", file=file, flush=True)


def learnt(config: ConfigFile, channel: Channel = None, network: Network = None) -> None:
    """Print what moderators have taught with !learn, as FAQ entries."""
    import tomli_w

    from ..export.stored import find_channels
    from ..export.wording import printable

    with stored(config) as store, opened(None) as file:
        for found in find_channels(store, channel, network):
            if lessons := store.lessons.of(found):
                file.write(f"# {' '.join(printable(found.title).split())} on {found.network}\n\n")
            for lesson in lessons:
                entry = {"questions": [lesson.question], "answer": lesson.answer}
                file.write(f"[[entry]]\n{tomli_w.dumps(entry)}\n")


def _row(outcome: "Outcome") -> str:
    from ..operations.trial import irc_lines

    choices = [
        {"title": choice.title, "answer": choice.text, "source": choice.source, "link": choice.link}
        for choice in outcome.choices
    ]
    row = {
        "answer": outcome.text,
        "sure": outcome.sure,
        "source": outcome.text and (outcome.source or outcome.responder),
        "score": outcome.text and outcome.score and round(outcome.score, 3),
        "link": outcome.link,
        "responder": outcome.responder,
        "choices": choices,
        "said": irc_lines(outcome),
    }
    return json.dumps(row)


def _for_a_person(outcome: "Outcome") -> Iterator[str]:
    from ..export.wording import printable
    from ..policy.gate import DONT_KNOW

    nothing = "(Thanks get no answer.)" if outcome.thanked else DONT_KNOW
    yield printable(outcome.said or nothing)
    if outcome.sure:
        score = "" if outcome.score is None else f", score {outcome.score:.0%}"
        yield printable(f"  from {outcome.responder}: {outcome.source or 'no source given'}{score}")
    for match in outcome.matches:
        if not outcome.sure or match.document.text != outcome.text:
            text = shorten(match.document.text, 60, placeholder="…")
            yield printable(f"  {match.score:4.0%}  {match.document.source} → {text}")
    yield ""
