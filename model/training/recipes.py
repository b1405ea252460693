"""How the live weights are made: from the public data, or by fine-tuning on an operator's own."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from rarm.chat.errors import RarmError
from rarm.chat.logs import find_logs
from rarm.chat.logs.scenes import Scene, read_scenes
from rarm.chat.message import Message
from rarm.chat.progress import track

from ..features.lines import describe
from ..features.static import StaticEncoder
from ..rarm.live import LiveRarm, RarmConfig
from ..rarm.reader import Reader
from ..runtime.pytorch.encoder import Encoder
from ..runtime.pytorch.models import TorchModels
from ..runtime.pytorch.weights import Weights
from ..runtime.weights_file import Calibration, WeightsFile, to_int8
from ..w2w.live import LiveW2W, W2WConfig
from . import examples, reader
from .cache import VectorCache
from .calibrate import calibrate
from .corpus import HELD_OUT, NATURAL, Corpus, training_scenes
from .data import TrainingData, sample_texts
from .distil import distil
from .loop import Loss, Schedule, checksum, fit
from .noise import NoiseData
from .optimisers import muon
from .reader import Source, TrainingWrapper, samples
from .reader_data import ReaderData
from .segments import Embed, Segment, fingerprint, joined, unlabelled_segment
from .teach import model_labelled
from .w2w import LINES, W2WData, w2w_loss, word_rarity

DISTILLED_LINES = 11_000  # of each kind of chat
DISTILLING = Schedule(steps=700, learning_rate=1e-2, weight_decay=0.05)
TEACHERS = 2
TEACHER = Schedule(steps=400, learning_rate=6e-3, weight_decay=0.3)
# The student's rounds, each with its shares of the reply links, the channels and the Gitter rooms.
# The links are few, and soon learnt by heart.
FIRST_ROUND = Schedule(steps=2000, learning_rate=5e-3, weight_decay=0.25), (0.35, 0.45, 0.2)
LAST_ROUND = Schedule(steps=2000, learning_rate=3e-3, weight_decay=0.2), (0.17, 0.63, 0.2)
# The same lines once more, for rooms where names are seldom typed.
NAMELESS_ROUND = Schedule(steps=1000, learning_rate=2e-3, weight_decay=0.2), (0.17, 0.48, 0.35)
NAMELESS_NAMING = 0.3, 0.1, 0.35, 0.25
COMMON_TOKENS = range(2000, 16_000)  # of the encoder's vocabulary
RARM = Schedule(steps=2400, learning_rate=4e-3, weight_decay=0.2)
READER = Schedule(steps=2300, learning_rate=1.2e-4, weight_decay=0.05)
DRILLING = Schedule(steps=350, learning_rate=4e-5, weight_decay=0.05)
NATURAL_ROUND = Schedule(steps=1200, learning_rate=1e-4, weight_decay=0.05)
FINE_TUNING = Schedule(steps=200, learning_rate=3e-4)
READER_FINE_TUNING = Schedule(steps=60, learning_rate=1e-4)


class Trainer:
    def __init__(self, encoder: Encoder, work: Path, seed: int = 0, effort: float = 1.0) -> None:
        self.encoder = encoder
        self.work = work
        self.seed = seed
        self.effort = effort
        self.cache = VectorCache(encoder, work / "vectors")

    def train(self, corpus: Corpus, base: WeightsFile | None = None) -> Weights:
        """The whole recipe of docs/training.md. With a `base`, W2W goes on from that one's."""
        dev = corpus.replies("dev")  # read first, so that its absence shows at once
        table = self.distil(corpus)
        chat = TrainingData(corpus, self.embedder(table))
        w2w, channels = self.train_w2w(chat, base)
        rarm = self.train_rarm(chat, w2w, channels)
        trained = self.train_reader(chat, w2w)
        weights = Weights(self.encoder, table, w2w, rarm, trained, Calibration())
        short = read_scenes(HELD_OUT)[:: self._every]
        natural = read_scenes(NATURAL / HELD_OUT.name)[:: self._every]
        weights.calibration = calibrate(weights, dev, short, natural, chat.embed)
        return weights

    def fine_tune(
        self, base: WeightsFile, logs: Sequence[Path], scenes: Sequence[Scene]
    ) -> Weights:
        """Teach W2W an operator's logs, and the reader their scenes."""
        weights = self._weights(base)
        if scenes and not weights.reader:
            raise RarmError(f"{base.path} has no reader to teach: train again with --data")
        if logs:
            self._fine_tune_w2w(weights, logs)
        if scenes:
            self._fine_tune_reader(weights, scenes)
        return weights

    def distil(self, corpus: Corpus) -> NDArray[np.float16]:
        draw = Random(self.seed)
        most = max(100, round(DISTILLED_LINES * min(self.effort, 1)))
        kinds = [draw.sample(texts, min(most, len(texts))) for texts in sample_texts(corpus)]
        normalised = [describe(text[:300])[0] for texts in kinds for text in texts]
        name = self._folder([], normalised) / "table"
        targets = self.cache.encode(normalised)
        schedule = DISTILLING.scaled(self.effort, self.seed)
        return distil(normalised, targets, self.encoder, schedule, name)

    def embedder(self, table: NDArray[np.float16] | None) -> Embed:
        if table is None:
            return self.cache.encode
        static = StaticEncoder(self.encoder.tokenise, *to_int8(table))
        return lambda texts: torch.from_numpy(static.embed(texts)).half()

    def train_w2w(
        self, chat: TrainingData, base: WeightsFile | None
    ) -> tuple[LiveW2W, list[Segment]]:
        """Teachers learn the reply links and label far more chat. Gives a student, and its data."""
        if base:
            teachers = [self._weights(base).w2w]
            rounds = [LAST_ROUND]
        else:
            teachers = [self._teacher(number, chat.labelled) for number in range(TEACHERS)]
            rounds = [FIRST_ROUND, LAST_ROUND]
        w2w = teachers[0]
        for number, (schedule, shares) in enumerate(rounds, 1):
            channels = self._teach(teachers, chat.unlabelled)
            gitter = self._teach(teachers, chat.gitter)
            sources = chat.labelled, channels, gitter
            self._fit_w2w(f"student-{number}", w2w, W2WData(sources, shares), schedule)
            teachers = [w2w]
        schedule, shares = NAMELESS_ROUND
        data = W2WData(sources, shares, NAMELESS_NAMING)
        self._fit_w2w("nameless", w2w, data, schedule)
        return w2w, data.segments

    def train_rarm(self, chat: TrainingData, w2w: LiveW2W, channels: list[Segment]) -> LiveRarm:
        torch.manual_seed(self.seed)
        rarm = LiveRarm(RarmConfig(encoder_width=self.encoder.width)).to(self.encoder.device)
        vocabulary = self.encoder.tokenizer.convert_ids_to_tokens(list(COMMON_TOKENS))
        words = [token for token in vocabulary if token and token.isalpha() and len(token) > 3]
        noise = NoiseData(channels, chat.small_talk, chat.loose_lines(words), chat.scene_channels)

        def loss(draw: Random) -> Tensor:
            batch = noise.draw_batch(draw, w2w.rarity)
            return rarm.recogniser.loss(rarm(batch.queries), batch.classes, batch.words)

        self._fit("rarm", rarm, loss, RARM, channels + chat.scene_channels)
        return rarm

    def train_reader(self, chat: TrainingData, w2w: LiveW2W) -> Reader:
        seen = chat.labelled[::2]
        unseen = chat.labelled[1::2] or chat.labelled
        held_out_w2w = TorchModels(self._teacher(TEACHERS, seen), None, scan=False)
        models = TorchModels(w2w, None)
        data = ReaderData(chat, models, unseen, held_out_w2w, self.seed, self._every)
        torch.manual_seed(self.seed)
        new = Reader(self.encoder.transformer).to(self.encoder.device)
        self._fit_reader("reader", new, data.first_round(), READER)
        self._fit_reader("reader-drills", new, data.drill_round(), DRILLING)
        self._fit_reader("reader-natural", new, data.natural_round(), NATURAL_ROUND)
        return new

    def _fine_tune_w2w(self, weights: Weights, paths: Sequence[Path]) -> None:
        """It learns from the logs' calls by name, and from its own hindsight."""
        logs = [
            [entry for entry in entries if isinstance(entry, Message)]
            for log in find_logs(paths)
            for _, entries in log.channels()
        ]
        count = sum(map(len, logs))
        if count < LINES:
            raise RarmError(f"the logs hold {count} messages: fine-tuning needs at least {LINES}")
        embed = self.embedder(weights.table)
        segments = [unlabelled_segment(log, embed) for log in track(logs, "Encoding")]
        taught = self._teach([weights.w2w], [joined(segments)])
        self._fit_w2w("fine-tuning", weights.w2w, W2WData([taught]), FINE_TUNING)

    def _fine_tune_reader(self, weights: Weights, own: Sequence[Scene]) -> None:
        """Half of each batch is from the project's scenes, so that it forgets little."""
        assert weights.reader
        embed = self.embedder(weights.table)
        models = TorchModels(weights.w2w, None)
        new = samples(examples.in_scenes(own, embed, models))
        if not new:
            raise RarmError("the scenes hold no unmarked line that might be for the bot")
        ours = training_scenes()[::16] + training_scenes(NATURAL)[::16]
        old = samples(examples.in_scenes(ours, embed, models))
        self._fit_reader("reader-tuning", weights.reader, [(new, 1), (old, 1)], READER_FINE_TUNING)

    def _weights(self, file: WeightsFile) -> Weights:
        file.check_encoder(self.encoder)
        return Weights.of(file, self.encoder)

    @property
    def _every(self) -> int:
        """Every scene is used, unless the effort is too small to need that many."""
        return max(1, round(0.1 / max(self.effort, 0.005)))

    def _teacher(self, number: int, labelled: list[Segment]) -> LiveW2W:
        torch.manual_seed(self.seed + number)
        teacher = LiveW2W(W2WConfig(encoder_width=self.encoder.width))
        teacher.rarity.copy_(word_rarity(labelled))
        data = W2WData([labelled])
        self._fit_w2w(f"teacher-{number + 1}", teacher.to(self.encoder.device), data, TEACHER)
        return teacher

    def _teach(self, teachers: list[LiveW2W], segments: list[Segment]) -> list[Segment]:
        pieces = [p for segment in segments for p in segment.pieces() if len(p.lines) >= LINES]
        return model_labelled(pieces, teachers, self.work / "labels")

    def _fit_w2w(self, name: str, model: LiveW2W, data: W2WData, schedule: Schedule) -> None:
        def loss(draw: Random) -> Tensor:
            return w2w_loss(model, data.draw_batch(draw, self.encoder.device), draw)

        self._fit(name, model, loss, schedule, data.segments)

    def _fit_reader(
        self, name: str, model: Reader, sources: Sequence[Source], schedule: Schedule
    ) -> None:
        wrapper = TrainingWrapper(model, self.encoder.tokenise, sources)
        data = [([(s.excerpt.query.text, s.label) for s in own], share) for own, share in sources]
        path = self._folder([], data, checksum(model)) / name
        fit(wrapper, wrapper.loss, schedule.scaled(self.effort, self.seed), path, reader.OPTIMISERS)

    def _fit(
        self, name: str, model: nn.Module, loss: Loss, schedule: Schedule, data: list[Segment]
    ) -> None:
        path = self._folder(data, checksum(model)) / name
        fit(model, loss, schedule.scaled(self.effort, self.seed), path, muon)

    def _folder(self, data: list[Segment], *more: object) -> Path:
        """A run resumes only from a checkpoint of the same data and the same starting point."""
        key = fingerprint(data, self.encoder.source, self.effort, *more)
        return self.work / "checkpoints" / key
