"""The runs behind the papers' tables, and their training."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_model, save_model
from torch import Tensor, nn

from ..errors import RarmError
from ..logs.sessions import Session, sessions
from ..rarm.paper import PaperRarm, draw_example
from ..runtime.encoder_files import DEFAULT_ENCODER
from ..runtime.pytorch.encoder import Encoder
from ..training.corpus import Corpus
from ..training.loop import Schedule, fit
from ..training.stretches import fingerprint
from ..w2w.cells import Ablation
from ..w2w.paper import PaperW2W

# A MiniLM that already compares two texts, which RARM cannot learn from a small sample.
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
W2W_BATCH, RARM_BATCH = 32, 12
W2W_TURNS = 12_000  # steps times window length, so that each run takes about as long
RARM_STEPS = 500
RATE, ENCODER_RATE = 3e-3, 2e-4


@dataclass(frozen=True)
class W2WRun:
    length: int
    ablation: Ablation = field(default_factory=Ablation)


@dataclass(frozen=True)
class RarmRun:
    length: int
    codebook: bool = True
    bag_of_words: bool = True


RUNS: dict[str, W2WRun | RarmRun] = {
    "w2w-5": W2WRun(5),
    "w2w-10": W2WRun(10),
    "w2w-15": W2WRun(15),
    "w2w-15-forward-only": W2WRun(15, Ablation(backward_scan=False)),
    "w2w-15-no-pam": W2WRun(15, Ablation(person_attention=False)),
    "w2w-15-no-utterance-interaction": W2WRun(15, Ablation(utterance_interaction=False)),
    "w2w-15-no-user-interaction": W2WRun(15, Ablation(user_interaction=False)),
    "rarm-5": RarmRun(5),
    "rarm-5-no-codebook": RarmRun(5, codebook=False),
    "rarm-5-no-bag-of-words": RarmRun(5, bag_of_words=False),
}


@cache
def read_sessions(corpus: Corpus, split: str, length: int) -> list[Session]:
    return sessions(corpus.channel_days(split).values(), length)


def read_small_talk(corpus: Corpus, split: str) -> list[str]:
    """The data set repeats itself, so testing leaves out every line that training saw."""
    lines = [line for dialogue in corpus.small_talk(split) for line in dialogue]
    seen = set() if split == "train" else set(read_small_talk(corpus, "train"))
    return [line for line in lines if line not in seen]


def load(name: str, folder: Path, device: str) -> PaperW2W | PaperRarm:
    path = folder / f"{name}.safetensors"
    with safe_open(path, "pt") as file:
        model = _build(name, Encoder(file.metadata()["encoder"], device))
    load_model(model, path)
    return model.eval()


def choose_encoder(name: str, source: str | None, device: str) -> Encoder:
    if name not in RUNS:
        raise RarmError(f"there is no run called {name}: choose from {', '.join(RUNS)}")
    default = DEFAULT_ENCODER if isinstance(RUNS[name], W2WRun) else CROSS_ENCODER
    return Encoder(source or default, device)


def train(
    name: str, corpus: Corpus, encoder: Encoder, folder: Path, seed: int, effort: float
) -> None:
    torch.manual_seed(seed)
    model = _build(name, encoder)
    data = read_sessions(corpus, "train", RUNS[name].length)
    small_talk = read_small_talk(corpus, "train")

    def loss(draw: Random) -> Tensor:
        if isinstance(model, PaperW2W):
            return model.loss(draw.choices(data, k=W2W_BATCH))
        return model.loss([draw_example(data, small_talk, draw) for _ in range(RARM_BATCH)])

    if isinstance(model, PaperW2W):
        schedule = Schedule(W2W_TURNS // RUNS[name].length, RATE, weight_decay=0.001, seed=seed)
    else:
        schedule = Schedule(RARM_STEPS, RATE, seed=seed)
    checkpoints = corpus.work / "checkpoints" / fingerprint([], encoder.source, len(data))
    fit(model, loss, schedule.scaled(effort), checkpoints / name, _adam)
    folder.mkdir(parents=True, exist_ok=True)
    save_model(model, str(folder / f"{name}.safetensors"), {"encoder": encoder.source})


def _build(name: str, encoder: Encoder) -> PaperW2W | PaperRarm:
    run = RUNS[name]
    if isinstance(run, W2WRun):
        return PaperW2W(encoder, run.ablation).to(encoder.device)
    return PaperRarm(encoder, run.codebook, run.bag_of_words).to(encoder.device)


def _adam(model: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    """A pretrained encoder moves more slowly than the new layers."""
    pretrained = set(model.transformer.parameters()) if isinstance(model, PaperRarm) else set()
    groups: list[dict[str, Any]] = [
        {"params": [p for p in model.parameters() if p not in pretrained]},
        {"params": [p for p in model.parameters() if p in pretrained], "lr": ENCODER_RATE},
    ]
    return [
        torch.optim.Adam(
            groups, schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
        )
    ]
