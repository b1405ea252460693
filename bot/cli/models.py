"""Training and evaluating the models."""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from rarm.chat.errors import RarmError
from rarm.chat.text import decode
from rarm.model.extras import require

from .options import Device, Encoder, Output, Threshold, Weights, opened

if TYPE_CHECKING:
    from rarm.model import Tracker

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
    if run if preset == "live" else weights:
        raise RarmError("--run goes with --preset paper, and --weights with the live preset")
    if preset == "live" and output.is_dir():
        raise RarmError(f"--output {output} is a folder: name a file, like tuned.safetensors")
    if preset == "paper" and output.is_file():
        raise RarmError(f"--output {output} is a file: name a folder, as each run writes its own")
    require("train")
    from rarm.chat.logs.scenes import read_scenes

    own = [scene for path in scenes or [] for scene in read_scenes(path)]
    for folder in work, output.parent:
        folder.mkdir(parents=True, exist_ok=True)

    from torch import set_flush_denormal

    from rarm.model.papers import experiments
    from rarm.model.runtime.encoder_files import DEFAULT_ENCODER
    from rarm.model.runtime.pytorch.encoder import Encoder as SentenceEncoder
    from rarm.model.runtime.weights_file import SHIPPED, WeightsFile
    from rarm.model.training import recipes
    from rarm.model.training.corpus import Corpus

    set_flush_denormal(True)  # tiny gradients are very slow on CPUs
    if preset == "live":
        base = WeightsFile.read(weights or SHIPPED)
        source = encoder or (base.encoder if weights else DEFAULT_ENCODER)
        trainer = recipes.Trainer(SentenceEncoder(source, device), work, seed, effort)
        if data:
            trainer.train(Corpus(data, work), base if weights else None).save(output)
        else:
            trainer.fine_tune(base, logs or [], own).save(output)
        return
    corpus = Corpus(data or Path(), work)
    for name in experiments.chosen_runs(run):
        sentences = SentenceEncoder(encoder or DEFAULT_ENCODER, device)
        experiments.train(name, corpus, sentences, output, seed, effort)
        logger.info("Wrote %s", output / f"{name}.safetensors")


def evaluate(
    folder: Annotated[Path, Argument(help="Labelled logs, scenes, or the papers' data.")],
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
    if plots:
        require("--plots", "matplotlib")
    from rarm.chat.logs.labels import read_labelled_folder
    from rarm.chat.logs.scenes import read_scenes

    def tracker() -> "Tracker":
        from rarm.model import Tracker

        return Tracker(
            weights=weights, encoder=encoder, device=device, threshold=threshold, scan=not no_scan
        )

    if preset == "paper":
        if weights is None or weights.is_file():
            raise RarmError("--preset paper needs --weights: the folder that `train` wrote")
        if plots or noise:
            logger.warning("--plots and --noise do nothing with --preset paper")
        require("--preset paper")
        from rarm.model.papers.results import results
        from rarm.model.training.corpus import Corpus

        rows = list(results(Corpus(folder, work), split, weights, device))
    elif folder.is_dir():
        logs = read_labelled_folder(folder)
        lines = {path.stem: _lines(path) for path in noise or []}
        from rarm.model.evaluation.report import Evaluation

        evaluation = Evaluation(tracker(), logs, lines)
        rows = evaluation.rows()
        if plots:
            from rarm.model.evaluation.plots import save_plots

            plots.parent.mkdir(parents=True, exist_ok=True)
            save_plots(evaluation.results, evaluation.tracker.threshold, plots)
    else:
        scenes = read_scenes(folder)
        if plots or noise:
            raise RarmError(
                "--plots and --noise go with a folder of labelled logs, not with scenes"
            )
        from rarm.model.evaluation.scenes import scene_figures

        rows = scene_figures(tracker(), scenes)
    with opened(output) as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def _lines(path: Path) -> list[str]:
    if not (
        lines := [line.strip() for line in decode(path.read_bytes()).split("\n") if line.strip()]
    ):
        raise RarmError(f"--noise {path} is empty: put one text on each line")
    return lines


def bench(
    log: Annotated[Path, Argument(help="A real log, the longer the better.")],
    messages: Annotated[int, Option(min=50, help="How many live verdicts to time.")] = 2000,
    output: Output = None,
    weights: Weights = None,
    encoder: Encoder = None,
    device: Device = "auto",
) -> None:
    """Time the tuned path, the eager path and one BERT-base pass. Writes JSON."""
    require("bench")
    from rarm.chat.logs import read_log

    if len(lines := read_log(log)) < 50:
        raise RarmError(f"{log} holds {len(lines)} messages: give a log of at least 50")
    from ..operations.bench import Bench

    with opened(output) as file:
        json.dump(Bench(log, lines, weights, encoder, device).run(messages), file, indent=2)
        file.write("\n")
