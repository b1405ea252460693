"""The runs behind the papers' tables, and their training."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import nn

from rarm.chat.errors import RarmError
from rarm.chat.files import replacing

from ..rarm.paper import PADDING, PaperRarm, Sizes
from ..rarm.paper_format_1 import Format1Rarm
from ..runtime.pytorch.encoder import Encoder
from ..runtime.weights_file import unusable
from ..training.corpus import Corpus
from ..training.loop import Schedule, fit
from ..training.segments import fingerprint
from ..w2w.cells import Ablation
from ..w2w.paper import PaperW2W, W2WSizes
from .data import line_vectors, read_sessions, read_small_talk
from .train_rarm import HEAD, WHOLE, train_head, train_whole

FORMAT = 2  # the files of format 1 record neither it nor their sizes
W2W_BATCH = 32
W2W_TURNS = 12_000  # steps times window length, so that each run takes about as long
W2W_RATE = 3e-3


@dataclass(frozen=True)
class W2WRun:
    length: int
    ablation: Ablation = field(default_factory=Ablation)


@dataclass(frozen=True)
class RarmRun:
    sizes: Sizes
    fine_tuning: float  # a share of the full number of steps, which are slow on a CPU

    @property
    def length(self) -> int:
        return self.sizes.length


RUNS: dict[str, W2WRun | RarmRun] = {
    "w2w-5": W2WRun(5),
    "w2w-10": W2WRun(10),
    "w2w-15": W2WRun(15),
    "w2w-15-forward-only": W2WRun(15, Ablation(backward_scan=False)),
    "w2w-15-no-pam": W2WRun(15, Ablation(person_attention=False)),
    "w2w-15-no-utterance-interaction": W2WRun(15, Ablation(utterance_interaction=False)),
    "w2w-15-no-user-interaction": W2WRun(15, Ablation(user_interaction=False)),
    "rarm-5": RarmRun(Sizes(5), 1),
    "rarm-5-head-only": RarmRun(Sizes(5, across_lines=PADDING), 0),
    "rarm-5-brief": RarmRun(Sizes(5), 0.1),
    "rarm-5-no-codebook": RarmRun(Sizes(5, codebook=False), 0.1),
    "rarm-5-no-bag-of-words": RarmRun(Sizes(5, bag_of_words=False), 0.1),
    "rarm-10": RarmRun(Sizes(10), 0.05),
    "rarm-15": RarmRun(Sizes(15), 0.05),
}

Model = PaperW2W | PaperRarm | Format1Rarm


def chosen_runs(names: list[str] | None) -> list[str]:
    if unknown := [name for name in names or [] if name not in RUNS]:
        raise RarmError(f"there is no run called {unknown[0]}: choose from {', '.join(RUNS)}")
    return names or list(RUNS)


def train(
    name: str, corpus: Corpus, encoder: Encoder, folder: Path, seed: int, effort: float
) -> None:
    torch.manual_seed(seed)
    run = RUNS[name]
    data = read_sessions(corpus, "train", run.length)
    checkpoints = corpus.work / "checkpoints"

    def scaled(schedule: Schedule, share: float = 1) -> Schedule:
        return replace(schedule.scaled(effort * share), seed=seed)

    if isinstance(run, W2WRun):
        w2w = PaperW2W(encoder, run.ablation).to(encoder.device)
        schedule = scaled(Schedule(W2W_TURNS // run.length, W2W_RATE, weight_decay=0.001))
        checkpoint = checkpoints / fingerprint([], encoder.source, len(data)) / name
        fit(
            w2w, lambda draw: w2w.loss(draw.choices(data, k=W2W_BATCH)), schedule, checkpoint, _adam
        )
        save(w2w, encoder, folder / f"{name}.safetensors")
        return
    rarm, sources = (
        PaperRarm(encoder, run.sizes).to(encoder.device),
        (data, read_small_talk(corpus, "train")),
    )
    # Runs of one size share their head's checkpoint.
    checkpoints /= fingerprint(
        [], encoder.source, len(data), replace(run.sizes, across_lines=0), effort
    )
    train_head(rarm, sources, line_vectors(corpus, encoder), scaled(HEAD), checkpoints / "head")
    if run.fine_tuning:
        train_whole(rarm, sources, scaled(WHOLE, run.fine_tuning), checkpoints / name)
    save(rarm, encoder, folder / f"{name}.safetensors")


def save(model: PaperW2W | PaperRarm, encoder: Encoder, path: Path) -> None:
    about = {
        "format": str(FORMAT),
        "encoder": encoder.source,
        "sizes": json.dumps(asdict(model.sizes)),
    }
    # These are copies, since on a GPU a GRU's weights are views of one buffer.
    tensors = {name: x.to("cpu", copy=True) for name, x in model.state_dict().items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial:
        save_file(tensors, partial, about)


def load(name: str, folder: Path, device: str) -> Model:
    path = folder / f"{name}.safetensors"
    try:
        with safe_open(path, "pt") as file:
            about = file.metadata()
        if int(about.get("format", 1)) > FORMAT:
            raise RarmError(f"{path} comes from a newer rarm-bot: upgrade to use it")
        encoder = Encoder(about["encoder"], device)
        model = _build(RUNS[name], encoder, json.loads(about.get("sizes", "{}")))
        model.load_state_dict(load_file(path))
    except (
        SafetensorError,
        AttributeError,
        KeyError,
        TypeError,
        ValueError,
        RuntimeError,
    ) as error:
        raise unusable(path, error) from error
    return model.to(encoder.device).eval()


def _build(run: W2WRun | RarmRun, encoder: Encoder, sizes: dict[str, Any]) -> Model:
    if isinstance(run, W2WRun):
        return PaperW2W(encoder, run.ablation, W2WSizes(**sizes))
    return PaperRarm(encoder, Sizes(**sizes)) if sizes else Format1Rarm(encoder, run.sizes.codebook)


def _adam(model: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    rate, decay = schedule.learning_rate, schedule.weight_decay
    return [torch.optim.Adam(model.parameters(), rate, weight_decay=decay, fused=True)]
