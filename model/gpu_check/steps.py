"""The steps of the check. Each says what it found, or raises."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

import torch
import transformers
from torch import nn
from transformers.utils.logging import disable_progress_bar

from rarm.chat.errors import RarmError
from rarm.chat.message import Message, Verdict

from ..papers import experiments
from ..papers.results import results
from ..runtime.encoder_files import DEFAULT_ENCODER, SETTINGS, WEIGHTS, is_cached
from ..runtime.pytorch.encoder import Encoder, choose_device
from ..runtime.pytorch.weights import Weights
from ..runtime.weights_file import SHIPPED, WeightsFile
from ..tracker import Tracker
from ..training.recipes import Trainer
from .stand_ins import SceneCorpus, channel, scenes, write_random_encoder

AGREEMENT = 0.98  # rounding can tip a near tie, or the choice of a code
CONFIDENCE_GAP = 0.02
LEAST_COSINE = 0.995
COMPARED_LINES = 300
COMPARED_SCENES = 12
EFFORT = 0.001  # one to three steps of each stage
CHANNELS = 100
WARM_UP = 5  # verdicts that are not timed


class Check:
    def __init__(self, device: str, lines: int, folder: Path) -> None:
        on_gpu = choose_device(device).type == "cuda"
        self.device = device
        self.lines = lines
        self.folder = folder
        self.corpus = SceneCorpus(folder, folder)
        has_minilm = all(is_cached(DEFAULT_ENCODER, name) for name in (*SETTINGS, WEIGHTS))
        source, weights = (DEFAULT_ENCODER, SHIPPED) if has_minilm else _stand_in_for_minilm(folder)
        self.setting = (
            f"{torch.cuda.get_device_name() if on_gpu else 'The CPU'}, torch {torch.__version__}, "
            f"transformers {transformers.__version__}, "
            f"{'MiniLM' if has_minilm else 'a random encoder in place of MiniLM'}"
        )
        self.encoder = Encoder(source, device)
        self.reference = Tracker(weights=weights, device="cpu", tuned=False)
        self.tracker = Tracker(weights=weights, device=device, tuned=False)

    def steps(self) -> dict[str, Callable[[], str]]:
        return {
            "encoder": self._compare_vectors,
            "live verdicts": partial(self._compare, _live),
            "hindsight": partial(self._compare, _hindsight),
            "reader": self._compare_reader,
            "live preset": self._train_live,
            "paper W2W": partial(self._train_paper, "w2w-5"),
            "paper RARM": partial(self._train_paper, "rarm-5"),
            "benchmark": self._benchmark,
        }

    def _compare_vectors(self) -> str:
        texts = [message.text for message in channel(50)]
        cosine = (self.reference.embed(texts) * self.tracker.embed(texts)).sum(1).min()
        found = f"the least cosine with the CPU's vectors is {cosine:.4f}"
        if not cosine >= LEAST_COSINE:
            raise RarmError(found)
        return found

    def _compare(self, judge: Callable[[Tracker], list[Verdict]]) -> str:
        return agreement(list(zip(judge(self.reference), judge(self.tracker), strict=True)))

    def _compare_reader(self) -> str:
        """Only the verdicts that the reader changes count."""
        with_bot = [scene.messages for scene in scenes()[:COMPARED_SCENES]]
        without = [[replace(message, bot=None) for message in own] for own in with_bot]
        rows = zip(
            _in_channels(self.reference, without),
            _in_channels(self.reference, with_bot),
            _in_channels(self.tracker, with_bot),
            strict=True,
        )
        return agreement([(read, found) for unread, read, found in rows if read != unread])

    def _train_live(self) -> str:
        trained = Trainer(self.encoder, self.folder, effort=EFFORT).train(self.corpus)
        path = self.folder / "live.safetensors"
        trained.save(path)
        reloaded = Weights.of(WeightsFile.read(path), self.encoder)  # which refuses a NaN
        for before, after in (trained.w2w, reloaded.w2w), (trained.rarm, reloaded.rarm):
            torch.testing.assert_close(after.state_dict(), before.state_dict())
        tracker = Tracker(weights=path, device=self.device, tuned=False)
        verdicts = _in_channels(tracker, [scenes()[0].messages])
        return f"trained, saved and reloaded, it judged {len(verdicts)} lines"

    def _train_paper(self, run: str) -> str:
        folder = self.folder / run
        experiments.train(run, self.corpus, self.encoder, folder, 0, EFFORT)
        _require_finite(experiments.load(run, folder, "cpu"))
        *_, row = results(self.corpus, "dev", folder, self.device)
        windows = row.get("sessions") or row["queries"]
        return f"trained, saved and reloaded, it judged {windows} windows"

    def _benchmark(self) -> str:
        """A verdict is made of Python's numbers, so the GPU has finished when it is given."""
        log = channel(self.lines)
        observe = partial(self.tracker.observe_all, "benchmark")
        singly = log[: WARM_UP + min(500, self.lines // 10)]
        times = [_seconds(partial(observe, [message])) for message in singly][WARM_UP:]
        hindsight = _seconds(lambda: list(self.tracker.hindsight(log)))
        each = self.lines // CHANNELS
        logs = [log[start : start + each] for start in range(0, each * CHANNELS, each)]
        live = _seconds(lambda: _in_channels(self.tracker, logs))
        return (
            f"a live verdict takes {1000 * median(times):.1f} ms; in bulk, "
            f"{len(log) / hindsight:,.0f} lines a second in hindsight, "
            f"and {each * CHANNELS / live:,.0f} live in {CHANNELS} channels"
        )


def _stand_in_for_minilm(folder: Path) -> tuple[str, Path]:
    """A random encoder, and the shipped weights, saved again so that they accept it."""
    disable_progress_bar()  # type: ignore[no-untyped-call]
    encoder = folder / "encoder"
    weights = folder / "shipped.safetensors"
    write_random_encoder(encoder)
    Weights.of(WeightsFile.read(SHIPPED), Encoder(str(encoder), "cpu")).save(weights)
    return str(encoder), weights


def agreement(pairs: Sequence[tuple[Verdict, Verdict]]) -> str:
    same = sum(
        (a.addressee, a.basis, a.reply_to) == (b.addressee, b.basis, b.reply_to)
        and abs(a.confidence - b.confidence) <= CONFIDENCE_GAP
        for a, b in pairs
    )
    found = f"{same} of {len(pairs)} verdicts are the CPU's"
    if not pairs or same < AGREEMENT * len(pairs):
        raise RarmError(f"only {found}")
    return found


def _live(tracker: Tracker) -> list[Verdict]:
    """In a batch of channels, and then line by line from the state that the batch left."""
    log = channel(COMPARED_LINES)
    half = COMPARED_LINES // 2
    first = tracker.observe_channels({"a": log[: half - 10], "b": log[half:-10]})
    rest = [tracker.observe_all("b", [message])[0] for message in log[-10:]]
    return first["a"] + first["b"] + rest


def _hindsight(tracker: Tracker) -> list[Verdict]:
    return list(tracker.hindsight(channel(COMPARED_LINES)))


def _in_channels(tracker: Tracker, logs: Iterable[Sequence[Message]]) -> list[Verdict]:
    judged = tracker.observe_channels({str(number): log for number, log in enumerate(logs)})
    for name in judged:
        tracker.forget(name)
    return [verdict for verdicts in judged.values() for verdict in verdicts]


def _require_finite(model: nn.Module) -> None:
    for name, parameter in model.named_parameters():
        if not parameter.isfinite().all():
            raise RarmError(f"{name} is not finite after training")


def _seconds(work: Callable[[], object]) -> float:
    started = perf_counter()
    work()
    return perf_counter() - started
