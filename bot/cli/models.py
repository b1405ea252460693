"""Training and evaluating the models."""

import json
import logging
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from rarm.chat.errors import RarmError

from .options import (
    Device,
    Encoder,
    ModelsConfig,
    Output,
    Threshold,
    Weights,
    configured_models,
    opened,
)

logger = logging.getLogger(__name__)

Preset = Annotated[Literal["live", "paper"], Option(help="The shipped models, or the papers'.")]
Work = Annotated[Path, Option(help="A folder for cached encodings and checkpoints.")]
DEFAULT_WORK = Path(".cache/training")


def train(
    output: Annotated[Path, Option(help="The weights file, or for --preset paper a folder.")],
    data: Annotated[Path | None, Option(help="The public data; see docs/training.md.")] = None,
    logs: Annotated[list[Path] | None, Option(help="Fine-tune on this log or folder.")] = None,
    scenes: Annotated[list[Path] | None, Option(help="Fine-tune on this file of scenes.")] = None,
    preset: Preset = "live",
    run: Annotated[list[str] | None, Option(help="Only this run of the paper preset.")] = None,
    seed: int = 0,
    effort: Annotated[float, Option(min=0, help="Multiplies the number of steps.")] = 1.0,
    work: Work = DEFAULT_WORK,
    weights: Weights = None,
    encoder: Annotated[str | None, Option(help="A Hugging Face encoder, or its folder.")] = None,
    device: Device = "auto",
) -> None:
    """Train on the public data, or fine-tune on your logs or scenes. Run it again to resume."""
    if bool(data) == bool(logs or scenes) or (not data and preset == "paper"):
        raise RarmError("give --data to train, or --logs or --scenes to fine-tune the live preset")
    if (run and preset == "live") or (weights and preset == "paper"):
        raise RarmError("--run goes with --preset paper, and --weights with the live preset")
    if preset == "live" and output.is_dir():
        raise RarmError(f"--output {output} is a folder: name a file, like tuned.safetensors")
    if preset == "paper" and output.is_file():
        raise RarmError(f"--output {output} is a file: name a folder, as each run writes its own")
    from rarm.model import commands

    commands.train(
        output=output,
        data=data,
        logs=logs or [],
        scenes=scenes or [],
        paper=preset == "paper",
        runs=run,
        seed=seed,
        effort=effort,
        work=work,
        weights=weights,
        encoder=encoder,
        device=device,
    )


def evaluate(
    folder: Annotated[
        Path | None, Argument(help="Labelled logs, scenes, or the papers' data.")
    ] = None,
    config: ModelsConfig = None,
    noise: Annotated[list[Path] | None, Option(help="Plant these lines, one a row.")] = None,
    plots: Annotated[Path | None, Option(help="Draw the plots in this PNG or SVG file.")] = None,
    threshold: Threshold = None,
    no_scan: Annotated[bool, Option("--no-scan", help="Leave out W2W's scans.")] = False,
    preset: Preset = "live",
    split: Annotated[Literal["dev", "test"], Option(help="For --preset paper.")] = "dev",
    work: Work = DEFAULT_WORK,
    output: Output = None,
    weights: Weights = None,
    encoder: Encoder = None,
    device: Device = "auto",
) -> None:
    """Measure the models beside simple rules. Writes one JSON object for each system."""
    if plots and plots.suffix not in (".png", ".svg"):
        raise RarmError(f"--plots {plots}: name a .png or .svg file")
    from rarm.model import commands

    if config:
        if noise or plots or no_scan or preset == "paper" or (folder and folder.is_dir()):
            raise RarmError("--config scores a second opinion: give it a file of scenes at most")
        from ..operations import opinion_trial

        tracker, second_opinion = configured_models(config, weights, encoder, device, threshold)
        if not second_opinion:
            raise RarmError(f"{config} has nothing to score: set second_opinion under [model]")
        rows = opinion_trial.evaluate(tracker, second_opinion, folder)
    elif folder is None:
        raise RarmError("give a folder of labelled logs, a file of scenes, or --config")
    elif preset == "paper":
        if weights is None or weights.is_file():
            raise RarmError("--preset paper needs --weights: the folder that `train` wrote")
        if plots or noise:
            logger.warning("--plots and --noise do nothing with --preset paper")
        rows = commands.evaluate_papers(folder, work, split, weights, device)
    else:
        options = {"weights": weights, "encoder": encoder, "device": device, "threshold": threshold}
        rows = commands.evaluate(folder, noise or [], plots, scan=not no_scan, **options)
    with opened(output) as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def bench(
    log: Annotated[Path, Argument(help="A real log, the longer the better.")],
    messages: Annotated[int, Option(min=50, help="How many live verdicts to time.")] = 2000,
    output: Output = None,
    weights: Weights = None,
    encoder: Encoder = None,
    device: Device = "auto",
) -> None:
    """Time the tuned path, the eager path and one BERT-base pass. Writes JSON."""
    from rarm.model import commands

    annotate = [sys.executable, "-m", "rarm.bot", "annotate"]
    options = {"weights": weights, "encoder": encoder, "device": device}
    with opened(output) as file:
        figures = commands.bench(log, messages, annotate, **options)
        print(json.dumps(figures, indent=2), file=file)
