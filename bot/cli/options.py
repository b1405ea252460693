"""Options that several commands share."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TextIO

from typer import Option

if TYPE_CHECKING:
    from rarm.model import Tracker

    from ..judging.second_opinion import SecondOpinion
    from ..store import Store

Network = Annotated[str | None, Option(help="A network's name in the config.")]
ConfigFile = Annotated[Path, Option(help="The bot's TOML file.")]
ModelsConfig = Annotated[
    Path | None, Option(help="Take the models and the second opinion from this TOML file.")
]
Threshold = Annotated[float | None, Option(help="The confidence that is actionable.")]
Weights = Annotated[Path | None, Option(help="Weights from `train`, in place of the shipped ones.")]
Encoder = Annotated[Path | None, Option(help="A folder that holds the sentence encoder.")]
Device = Annotated[Literal["auto", "cpu", "cuda"], Option(help="auto takes CUDA if it works.")]
Output = Annotated[Path | None, Option(help="Write to this file, not to standard output.")]


@contextmanager
def opened(output: Path | None) -> Iterator[TextIO]:
    """Standard output, or a file that replaces `output` only once it is complete."""
    if output is None:
        if isinstance(sys.stdout, TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        yield sys.stdout
    elif output.exists() and not output.is_file():
        with output.open("w", encoding="utf-8") as device:
            yield device
    else:
        from rarm.chat.files import replacing

        with replacing(output) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            yield file


def configured_models(
    path: Path | None,
    weights: Path | None,
    encoder: Path | None,
    device: str,
    threshold: float | None,
) -> tuple["Tracker", "SecondOpinion | None"]:
    """An option goes before the config's key."""
    from rarm.model import Tracker

    second_opinion = None
    if path:
        from ..config import read_config
        from ..judging.second_opinion import build_second_opinion

        config = read_config(path)
        second_opinion = build_second_opinion(config)
        weights = weights or config.model.weights
        encoder = encoder or config.model.encoder
        device = config.model.device if device == "auto" else device
        threshold = config.bot.threshold if threshold is None else threshold
    tracker = Tracker(weights=weights, encoder=encoder, device=device, threshold=threshold)
    return tracker, second_opinion


@contextmanager
def stored(config: Path) -> Iterator["Store"]:
    from ..config import read_config
    from ..store import Store
    from ..store.faults import faults_explained, verify

    with closing(Store(read_config(config).store, create=False)) as store, faults_explained():
        verify(store.engine)
        yield store
