"""What `fetch-data`, `train`, `evaluate` and `bench` do. Slow imports wait until needed."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from rarm.chat.errors import RarmError
from rarm.chat.logs import read_log
from rarm.chat.logs.labels import read_labelled_folder
from rarm.chat.logs.scenes import JudgedLine, read_scenes
from rarm.chat.text import decode

from .extras import require

if TYPE_CHECKING:
    from .tracker import Tracker

logger = logging.getLogger(__name__)

Rows = list[dict[str, Any]]


def fetch_data(folder: Path, mirror: str) -> None:
    from .training import sources

    sources.fetch_data(folder, mirror)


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
    own = [scene for path in scenes for scene in read_scenes(path)]
    for folder in work, output.parent:
        folder.mkdir(parents=True, exist_ok=True)

    from torch import set_flush_denormal

    from .papers import experiments
    from .runtime.encoder_files import DEFAULT_ENCODER
    from .runtime.pytorch.encoder import Encoder as SentenceEncoder
    from .runtime.weights_file import SHIPPED, WeightsFile
    from .training import recipes
    from .training.corpus import Corpus

    set_flush_denormal(True)  # tiny gradients are very slow on CPUs
    if not paper:
        base = WeightsFile.read(weights or SHIPPED)
        source = encoder or (base.encoder if weights else DEFAULT_ENCODER)
        trainer = recipes.Trainer(SentenceEncoder(source, device), work, seed, effort)
        if data:
            trainer.train(Corpus(data, work), base if weights else None).save(output)
        else:
            trainer.fine_tune(base, logs, own).save(output)
        return
    corpus = Corpus(data or Path(), work)
    for name in experiments.chosen_runs(runs):
        sentences = SentenceEncoder(encoder or DEFAULT_ENCODER, device)
        experiments.train(name, corpus, sentences, output, seed, effort)
        logger.info("Wrote %s", output / f"{name}.safetensors")


def evaluate_papers(
    data: Path, work: Path, split: Literal["dev", "test"], weights: Path, device: str
) -> Rows:
    require("--preset paper")
    from .papers.results import results
    from .training.corpus import Corpus

    return list(results(Corpus(data, work), split, weights, device))


def evaluate(path: Path, noise: list[Path], plots: Path | None, **options: Any) -> Rows:
    """On a folder of labelled logs, or a file of scenes. The options are the tracker's."""
    from .evaluation.report import Evaluation
    from .evaluation.scenes import scene_figures
    from .tracker import Tracker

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
    lines = {file.stem: _lines(file) for file in noise}
    evaluation = Evaluation(Tracker(**options), logs, lines)
    rows = evaluation.rows()
    if plots:
        from .evaluation.plots import save_plots

        plots.parent.mkdir(parents=True, exist_ok=True)
        save_plots(evaluation.results, evaluation.tracker.threshold, plots)
    return rows


def judge_scenes(tracker: "Tracker", path: Path | None) -> list[JudgedLine]:
    """The scored lines of a file of scenes, or of the project's own."""
    from .evaluation.scenes import DEV_SCENES, judge

    return judge(tracker, read_scenes(path or DEV_SCENES))


def score_scenes(lines: list[JudgedLine]) -> dict[str, float]:
    from .evaluation.scenes import score

    return score(lines)


def _lines(path: Path) -> list[str]:
    lines = [line.strip() for line in decode(path.read_bytes()).split("\n") if line.strip()]
    if not lines:
        raise RarmError(f"--noise {path} is empty: put one text on each line")
    return lines


def bench(log: Path, count: int, annotate: list[str], **options: Any) -> dict[str, Any]:
    """`annotate` is the command that annotates a log."""
    require("bench")
    if len(messages := read_log(log)) < 50:
        raise RarmError(f"{log} holds {len(messages)} messages: give a log of at least 50")
    from .evaluation.bench import Bench

    return Bench(log, messages, annotate=annotate, **options).run(count)
