"""What `fetch-data`, `train`, `evaluate` and `bench` do.

Each checks what it can before it imports torch, which is slow and may not be installed.
"""

import logging
from pathlib import Path
from typing import Any

from rarm.chat.errors import RarmError
from rarm.chat.logs import read_log
from rarm.chat.logs.labels import read_labelled_folder
from rarm.chat.logs.scenes import JudgedLine, read_scenes
from rarm.chat.text import decode

from .evaluation.report import Evaluation, Row
from .evaluation.scenes import DEV_SCENES, judge, scene_figures
from .evaluation.scenes import score_scenes as score_scenes
from .extras import require
from .papers.runs import chosen_runs
from .runtime.encoder_files import DEFAULT_ENCODER
from .runtime.weights_file import SHIPPED, WeightsFile
from .tracker import Tracker
from .training.corpus import Corpus
from .training.sources import fetch_data as fetch_data

logger = logging.getLogger(__name__)


def train(
    *,
    output: Path,
    data: Path | None,
    logs: list[Path],
    scenes: list[Path],
    paper: bool,
    runs: list[str] | None,
    seed: int,
    effort: float,
    work: Path,
    weights: Path | None,
    encoder: str | None,
    device: str,
) -> None:
    require("train")
    runs = chosen_runs(runs)
    own_scenes = [scene for path in scenes for scene in read_scenes(path)]
    base = WeightsFile.read(weights) if weights else None
    for folder in work, output.parent:
        folder.mkdir(parents=True, exist_ok=True)

    import torch

    from .papers import experiments
    from .runtime.pytorch.encoder import Encoder
    from .training.recipes import Trainer

    torch.set_flush_denormal(True)  # tiny gradients are very slow on CPUs
    sentences = Encoder(encoder or (base.encoder if base else DEFAULT_ENCODER), device)
    if data and paper:
        for name in runs:
            experiments.train(name, Corpus(data, work), sentences, output, seed, effort)
            logger.info("Wrote %s", output / f"{name}.safetensors")
        return
    trainer = Trainer(sentences, work, seed, effort)
    if data:
        trained = trainer.train(Corpus(data, work), base)
    else:
        trained = trainer.fine_tune(base or WeightsFile.read(SHIPPED), logs, own_scenes)
    trained.save(output)


def evaluate_papers(data: Path, work: Path, split: str, weights: Path, device: str) -> list[Row]:
    require("--preset paper")
    from .papers.results import results

    return list(results(Corpus(data, work), split, weights, device))


def evaluate(path: Path, noise: list[Path], plots: Path | None, **options: Any) -> list[Row]:
    """On a folder of labelled logs, or a file of scenes. The options are the tracker's."""
    if not path.is_dir():
        scenes = read_scenes(path)
        if plots or noise:
            raise RarmError(
                "--plots and --noise go with a folder of labelled logs, not with scenes"
            )
        return scene_figures(Tracker(**options), scenes)
    if plots:
        require("--plots", "matplotlib")
    logs = read_labelled_folder(path)
    lines = {file.stem: _noise_lines(file) for file in noise}
    tracker = Tracker(**options)
    evaluation = Evaluation(tracker, logs, lines)
    if plots:
        from .evaluation.plots import save_plots

        plots.parent.mkdir(parents=True, exist_ok=True)
        save_plots(evaluation.results, tracker.threshold, plots)
    return evaluation.rows()


def _noise_lines(path: Path) -> list[str]:
    lines = [line.strip() for line in decode(path.read_bytes()).split("\n") if line.strip()]
    if not lines:
        raise RarmError(f"--noise {path} is empty: put one text on each line")
    return lines


def judge_scenes(tracker: Tracker, path: Path | None) -> list[JudgedLine]:
    """The scored lines of a file of scenes, or of the project's own."""
    return judge(tracker, read_scenes(path or DEV_SCENES))


def bench(log: Path, count: int, annotate: list[str], **options: Any) -> Row:
    """`annotate` is the command that annotates a log. The options are the tracker's."""
    require("bench")
    messages = read_log(log)
    if len(messages) < 50:
        raise RarmError(f"{log} holds {len(messages)} messages: give a log of at least 50")
    from .evaluation.bench import Bench

    return Bench(log, messages, annotate, options).run(count)
