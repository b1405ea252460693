"""Trains, saves and loads the runs behind the papers' tables."""

import json
from dataclasses import asdict
from pathlib import Path
from random import Random
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from rarm.chat.errors import RarmError
from rarm.chat.files import replacing

from ..rarm.paper import PaperRarm, Sizes
from ..rarm.paper_format_1 import Format1Rarm
from ..runtime.pytorch.encoder import Encoder
from ..runtime.weights_file import unusable
from ..training.corpus import Corpus
from ..training.loop import Schedule, fit
from ..training.optimisers import adam
from ..training.segments import fingerprint
from ..w2w.cells import Ablation
from ..w2w.paper import PaperW2W, W2WSizes
from .data import read_sessions
from .runs import RUNS, Run
from .train_rarm import train_rarm

FORMAT = 2  # the files of format 1 record neither it nor their sizes
DAMAGE = SafetensorError, AttributeError, KeyError, TypeError, ValueError, RuntimeError
W2W_BATCH = 32
W2W_TURNS = 12_000  # steps times window length, so that each run takes about as long

Model = PaperW2W | PaperRarm | Format1Rarm


def train(
    name: str, corpus: Corpus, encoder: Encoder, folder: Path, seed: int, effort: float
) -> None:
    torch.manual_seed(seed)
    train_model = _train_w2w if RUNS[name].model == "w2w" else train_rarm
    save(train_model(name, corpus, encoder, seed, effort), encoder, folder / f"{name}.safetensors")


def _train_w2w(name: str, corpus: Corpus, encoder: Encoder, seed: int, effort: float) -> PaperW2W:
    run = RUNS[name]
    sessions = read_sessions(corpus, "train", run.length)
    model = PaperW2W(encoder, Ablation(**run.switches)).to(encoder.device)

    def loss(draw: Random) -> Tensor:
        return model.loss(draw.choices(sessions, k=W2W_BATCH))

    schedule = Schedule(steps=W2W_TURNS // run.length, learning_rate=3e-3, weight_decay=0.001)
    checkpoints = corpus.work / "checkpoints" / fingerprint([], encoder.source, len(sessions))
    fit(model, loss, schedule.scaled(effort, seed), checkpoints / name, adam)
    return model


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
    except DAMAGE as error:
        raise unusable(path, error) from error
    return model.to(encoder.device).eval()


def _build(run: Run, encoder: Encoder, sizes: dict[str, Any]) -> Model:
    if run.model == "w2w":
        return PaperW2W(encoder, Ablation(**run.switches), W2WSizes(**sizes))
    if sizes:
        return PaperRarm(encoder, Sizes(**sizes))
    return Format1Rarm(encoder, codebook=run.without != "codebook")
