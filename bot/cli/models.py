"""Training and evaluating the models."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from rarm.model import RarmError
from rarm.model.logs.labels import read_labelled_folder
from rarm.model.text import decode

from .options import Device, Encoder, Output, Threshold, Weights, opened

Preset = Annotated[Literal["live", "paper"], Option(help="The shipped models, or the papers'.")]
Work = Annotated[Path, Option(help="A folder for cached encodings and checkpoints.")]
DEFAULT_WORK = Path(".cache/training")


def train(
    output: Annotated[Path, Option(help="The weights file, or for --preset paper a folder.")],
    data: Annotated[Path | None, Option(help="The public data; see docs/training.md.")] = None,
    logs: Annotated[list[Path] | None, Option(help="Fine-tune on this log or folder.")] = None,
    preset: Preset = "live",
    run: Annotated[list[str] | None, Option(help="Only this run of the paper preset.")] = None,
    seed: int = 0,
    effort: Annotated[float, Option(min=0, help="Multiplies the number of steps.")] = 1.0,
    work: Work = DEFAULT_WORK,
    weights: Weights = None,
    encoder: Annotated[str | None, Option(help="A Hugging Face encoder, or its folder.")] = None,
    device: Device = "auto",
) -> None:
    """Train on the public data, or fine-tune on your own logs. Run it again to resume."""
    if bool(data) == bool(logs) or (logs and preset == "paper"):
        raise RarmError("give either --data to train, or --logs to fine-tune the live preset")
    if (run and preset != "paper") or (weights and not logs):
        raise RarmError("--run goes with --preset paper, and --weights with --logs")
    if preset == "live" and output.is_dir():
        raise RarmError(f"--output {output} is a folder: name a file, like tuned.safetensors")
    for folder in work, output.parent:
        folder.mkdir(parents=True, exist_ok=True)

    from rarm.model.papers import experiments
    from rarm.model.runtime.encoder_files import DEFAULT_ENCODER
    from rarm.model.runtime.pytorch.encoder import Encoder as SentenceEncoder
    from rarm.model.runtime.weights_file import SHIPPED, WeightsFile
    from rarm.model.training import recipes
    from rarm.model.training.corpus import Corpus

    if data is None:
        base = WeightsFile.read(weights or SHIPPED)
        trainer = recipes.Trainer(
            SentenceEncoder(encoder or base.encoder, device), work, seed, effort
        )
        trainer.fine_tune(base, logs or []).save(output)
        return
    corpus = Corpus(data, work)
    if preset == "live":
        sentences = SentenceEncoder(encoder or DEFAULT_ENCODER, device)
        recipes.Trainer(sentences, work, seed, effort).train(corpus).save(output)
        return
    for name in run or experiments.RUNS:
        sentences = experiments.choose_encoder(name, encoder, device)
        experiments.train(name, corpus, sentences, output, seed, effort)


def evaluate(
    folder: Annotated[Path, Argument(help="Labelled logs, or for --preset paper the public data.")],
    noise: Annotated[list[Path] | None, Option(help="Plant these lines, one a row.")] = None,
    plots: Annotated[Path | None, Option(help="Draw the plots in this PNG or SVG file.")] = None,
    threshold: Threshold = None,
    preset: Preset = "live",
    split: Annotated[Literal["dev", "test"], Option(help="For --preset paper.")] = "dev",
    work: Work = DEFAULT_WORK,
    output: Output = None,
    weights: Weights = None,
    encoder: Encoder = None,
    device: Device = "auto",
) -> None:
    """Measure the models beside simple rules. Writes one JSON object for each system."""
    if preset == "paper":
        if weights is None:
            raise RarmError("--preset paper needs --weights: the folder that `train` wrote")
        from rarm.model.papers.results import results
        from rarm.model.training.corpus import Corpus

        rows = list(results(Corpus(folder, work), split, weights, device))
    else:
        if plots and plots.suffix not in (".png", ".svg"):
            raise RarmError(f"--plots {plots}: name a .png or .svg file")
        logs, lines = (
            read_labelled_folder(folder),
            {path.stem: _lines(path) for path in noise or []},
        )
        from rarm.model import Tracker
        from rarm.model.evaluation.plots import save_plots
        from rarm.model.evaluation.report import Evaluation

        tracker = Tracker(weights=weights, encoder=encoder, device=device, threshold=threshold)
        evaluation = Evaluation(tracker, logs, lines)
        rows = evaluation.rows()
        if plots:
            plots.parent.mkdir(parents=True, exist_ok=True)
            save_plots(evaluation.results, tracker.threshold, plots)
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
    from rarm.model.logs import read_log

    if len(lines := read_log(log)) < 50:
        raise RarmError(f"{log} holds {len(lines)} messages: give a log of at least 50")
    from ..operations.bench import Bench

    with opened(output) as file:
        json.dump(Bench(log, lines, weights, encoder, device).run(messages), file, indent=2)
        file.write("\n")
