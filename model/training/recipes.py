"""How the live weights are made: from the public data, or by fine-tuning on an operator's logs."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

import torch
from torch import Tensor, nn

from ..errors import RarmError
from ..logs import find_logs
from ..logs.labels import LabelledLog
from ..message import Message
from ..progress import track
from ..rarm.live import LiveRarm, RarmConfig
from ..runtime.pytorch.encoder import Encoder
from ..runtime.pytorch.weights import Weights
from ..runtime.weights_file import Calibration, WeightsFile
from ..w2w.live import LiveW2W, W2WConfig
from .cache import VectorCache
from .calibrate import calibrate
from .corpus import Corpus
from .loop import Schedule, fit
from .muon import muon
from .noise import NoiseData, rarm_loss, small_talk_stretches
from .stretches import (
    Stretch,
    fingerprint,
    joined,
    labelled_stretch,
    unlabelled_stretch,
    unlinked_opening,
)
from .teach import model_labelled
from .w2w import LINES, W2WData, w2w_loss, word_rarity

TEACHERS = 2
TEACHER = Schedule(steps=400, learning_rate=6e-3, weight_decay=0.3)
# Each round has its share of the reply links. They are few, and soon learnt by heart.
ROUNDS = (
    (Schedule(steps=2000, learning_rate=5e-3, weight_decay=0.25), 0.35),
    (Schedule(steps=2600, learning_rate=4e-3, weight_decay=0.2), 0.15),
)
RARM = Schedule(steps=2400, learning_rate=4e-3, weight_decay=0.2)
FINE_TUNING = Schedule(steps=200, learning_rate=3e-4)


class Trainer:
    def __init__(self, encoder: Encoder, work: Path, seed: int = 0, effort: float = 1.0) -> None:
        self.encoder, self.work, self.seed, self.effort = encoder, work, seed, effort
        self.cache = VectorCache(encoder, work / "vectors")

    def train(self, corpus: Corpus) -> Weights:
        """Teachers learn the reply links and label far more chat. The shipped models learn both."""
        logs, dev, dialogues = (
            corpus.replies("train"),
            corpus.replies("dev"),
            corpus.small_talk("train"),
        )
        labelled = [labelled_stretch(log, self.cache) for log in track(logs, "Encoding replies")]
        teachers = [self._teacher(number, labelled) for number in range(TEACHERS)]
        w2w, unlabelled = teachers[0], self._unlabelled(corpus, logs)
        for number, (schedule, share) in enumerate(ROUNDS, 1):
            taught = self._teach(teachers, unlabelled)
            data = W2WData((labelled, share), (taught, 1 - share))
            self._fit_w2w(f"student-{number}", w2w, data, schedule)
            teachers = [w2w]

        torch.manual_seed(self.seed)
        rarm = LiveRarm(RarmConfig(encoder_width=self.encoder.width)).to(self.encoder.device)
        noise = NoiseData(labelled + taught, small_talk_stretches(dialogues, self.cache))
        self._fit(
            "rarm",
            rarm,
            lambda draw: rarm_loss(rarm, noise.draw_batch(draw, w2w.rarity)),
            RARM,
            taught,
        )

        weights = Weights(self.encoder.source, w2w, rarm, Calibration())
        weights.record_encoder(self.encoder)
        weights.calibration = calibrate(weights, dev, self.cache)
        return weights

    def fine_tune(self, base: WeightsFile, paths: Sequence[Path]) -> Weights:
        """Teach W2W an operator's channels, from their calls by name and from its own hindsight."""
        base.check_encoder(self.encoder)
        logs = [
            [entry for entry in entries if isinstance(entry, Message)]
            for log in find_logs(paths)
            for _, entries in log.channels()
        ]
        if (count := sum(map(len, logs))) < LINES:
            raise RarmError(f"the logs hold {count} messages: fine-tuning needs at least {LINES}")
        stretches = [unlabelled_stretch(log, self.cache) for log in track(logs, "Encoding")]
        tuned = Weights.of(base).to(self.encoder.device)
        taught = self._teach([tuned.w2w], [joined(stretches)])
        self._fit_w2w("fine-tuning", tuned.w2w, W2WData((taught, 1)), FINE_TUNING)
        return tuned

    def _teacher(self, number: int, labelled: list[Stretch]) -> LiveW2W:
        torch.manual_seed(self.seed + number)
        teacher = LiveW2W(W2WConfig(encoder_width=self.encoder.width))
        teacher.rarity.copy_(word_rarity(labelled))
        data = W2WData((labelled, 1))
        self._fit_w2w(f"teacher-{number + 1}", teacher.to(self.encoder.device), data, TEACHER)
        return teacher

    def _unlabelled(self, corpus: Corpus, logs: list[LabelledLog]) -> list[Stretch]:
        """The month's channels, but for #ubuntu, which the replies' unlinked lines stand for."""
        channels = defaultdict(list)
        for path, messages in track(corpus.channel_days("train").items(), "Encoding channels"):
            if path.stem != "#ubuntu":
                channels[path.stem].append(unlabelled_stretch(messages, self.cache))
        openings = [opening for log in logs if len(opening := unlinked_opening(log)) >= LINES]
        stretches = [unlabelled_stretch(o, self.cache) for o in track(openings, "Encoding context")]
        return stretches + [joined(days) for days in channels.values()]

    def _teach(self, teachers: list[LiveW2W], stretches: list[Stretch]) -> list[Stretch]:
        pieces = [p for stretch in stretches for p in stretch.pieces() if len(p.lines) >= LINES]
        return model_labelled(pieces, teachers, self.work / "labels")

    def _fit_w2w(self, name: str, model: LiveW2W, data: W2WData, schedule: Schedule) -> None:
        def loss(draw: Random) -> Tensor:
            return w2w_loss(model, data.draw_batch(draw, self.encoder.device), draw)

        self._fit(name, model, loss, schedule, data.stretches)

    def _fit(
        self,
        name: str,
        model: nn.Module,
        loss: Callable[[Random], Tensor],
        schedule: Schedule,
        data: list[Stretch],
    ) -> None:
        # A run resumes only from a checkpoint of the same data and seed.
        folder = self.work / "checkpoints" / fingerprint(data, self.encoder.source, self.effort)
        fit(model, loss, replace(schedule.scaled(self.effort), seed=self.seed), folder / name, muon)
