"""Times whole verdicts, beside the one BERT-base pass that the RARM paper spends on a message."""

import logging
import os
import platform
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from rarm.chat.calls import find_call
from rarm.chat.errors import RarmError
from rarm.chat.message import Message

from ..runtime.onnx.sessions import CORES
from ..tracker import Tracker

logger = logging.getLogger(__name__)

WARM_UP = 20
BERT_TOKENS, BERT_PASSES = 256, 15
CHANNELS = 100
CPU_INFO = Path("/proc/cpuinfo")
INSTRUCTION_SETS = "avx2", "avx_vnni", "avx512f", "avx512_vnni", "amx_int8", "asimd", "asimddp"


@dataclass(frozen=True)
class Bench:
    log: Path
    messages: list[Message]
    weights: Path | None
    encoder: Path | None
    device: str
    annotate: list[str]  # the command that annotates a log

    def run(self, count: int) -> dict[str, Any]:
        """Times are in milliseconds. Each figure has a new tracker, so no text is cached yet."""
        tuned, tuned_addressees = self._live(count, tuned=True)
        eager, eager_addressees = self._live(count, tuned=False)
        reading, share = self._with_reader(count)
        medians = {"tuned": tuned["median"], "eager": eager["median"]} | (
            {"with_reader": reading["median"]} if reading else {}
        )
        bulk = {"annotate": self._annotate(), "annotate_live": self._annotate("--live")}
        channels, (bert, hardware) = self._across_channels(count), self._bert_base()
        agreement = np.mean(
            [a == b for a, b in zip(tuned_addressees, eager_addressees, strict=True)]
        )
        return {
            "hardware": hardware,
            "messages": {"live": len(tuned_addressees), "annotate": len(self.messages)},
            "bert_base_ms": bert,
            "live_ms": {"tuned": tuned, "eager": eager, "with_reader": reading},
            "lines_that_reach_the_reader_percent": share,
            "ms_per_message": {**bulk, f"live_in_{CHANNELS}_channels": channels},
            "times_faster_than_bert_base": {
                name: round(bert / ms, 1) for name, ms in (medians | bulk).items()
            },
            "same_addressee_percent": round(100 * float(agreement), 2),
        }

    def _tracker(self, tuned: bool) -> Tracker:
        return Tracker(weights=self.weights, encoder=self.encoder, device=self.device, tuned=tuned)

    def _live(self, count: int, tuned: bool) -> tuple[dict[str, float], list[str | None]]:
        logger.info("Timing live verdicts on the %s path", "tuned" if tuned else "eager")
        tracker, times, addressees = self._tracker(tuned), [], []
        for message in self.messages[: WARM_UP + count]:
            started = perf_counter()
            verdict = tracker.observe("bench", message.speaker, message.text, message.time)
            times.append(1000 * (perf_counter() - started))
            addressees.append(verdict.addressee)
        return _spread(times[WARM_UP:]), addressees[WARM_UP:]

    def _with_reader(self, count: int) -> tuple[dict[str, float] | None, float]:
        """The times of the verdicts that need the reader, and their share of all."""
        logger.info("Timing live verdicts with the busiest helper as the bot")
        tracker, messages, times = self._tracker(tuned=True), self.messages[:count], []
        bot = busiest_helper(messages)
        for message in messages:
            said = "bench", message.speaker, message.text, message.time
            read_before = tracker._reader_stage.lines_read
            elapsed = _milliseconds(partial(tracker.observe, *said, bot=bot))
            times += [elapsed] * (tracker._reader_stage.lines_read - read_before)
        # The first of them also builds the reader's graph.
        return _spread(times[1:]) if times[1:] else None, round(100 * len(times) / len(messages), 1)

    def _across_channels(self, count: int) -> float:
        """One waiting message in each channel, as a busy bot finds them."""
        tracker, turns = (
            self._tracker(tuned=True),
            max(1, min(count, len(self.messages)) // CHANNELS),
        )
        logs = [self.messages[start : start + turns] for start in range(0, turns * CHANNELS, turns)]
        rounds = [
            {str(n): log[t : t + 1] for n, log in enumerate(logs) if log} for t in range(turns)
        ]
        elapsed = sum(
            _milliseconds(partial(tracker.observe_channels, waiting)) for waiting in rounds
        )
        return round(elapsed / sum(map(len, logs)), 3)

    def _annotate(self, *flags: str) -> float:
        """In a process of its own, so that its start-up counts."""
        logger.info("Timing %s", " ".join(["annotate", *flags]))
        options = {"--weights": self.weights, "--encoder": self.encoder, "--device": self.device}
        command = [*self.annotate, str(self.log), "--output", os.devnull]
        options["--bot"] = busiest_helper(self.messages)
        command += [*flags, *(f"{name}={value}" for name, value in options.items() if value)]
        started = perf_counter()
        if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
            raise RarmError(f"annotate failed: {done.stderr.strip()}")
        return round(1000 * (perf_counter() - started) / len(self.messages), 3)

    def _bert_base(self) -> tuple[float, str]:
        """The weights are random, which takes as long and needs no download."""
        logger.info("Timing BERT-base")
        import torch
        from transformers import BertConfig, BertModel

        from ..runtime.pytorch.encoder import choose_device

        device, config = choose_device(self.device), BertConfig()
        model = torch.nn.Sequential(BertModel(config)).eval().to(device)
        tokens = torch.randint(config.vocab_size, (1, BERT_TOKENS), device=device)
        with torch.inference_mode():
            times = [_milliseconds(lambda: model(tokens)[1].cpu()) for _ in range(BERT_PASSES)]
        gpu = f", {torch.cuda.get_device_name()}" if device.type == "cuda" else ""
        return round(float(np.median(times)), 1), f"{_processor()}, {CORES} cores{gpu}"


def _processor() -> str:
    """With the instruction sets that decide the speed of matrix products."""
    about = CPU_INFO.read_text() if CPU_INFO.exists() else ""
    named = re.search(r"model name\s*: (.+)", about)
    name = named[1] if named else platform.processor() or platform.machine()
    sets = [own for own in INSTRUCTION_SETS if own in about.split()]
    return f"{name} ({' '.join(sets) or 'instruction sets unknown'})"


def busiest_helper(messages: Sequence[Message]) -> str:
    """Whoever calls others by name most often, or failing that speaks most."""
    names = {message.speaker.casefold() for message in messages}
    helping = [message.speaker for message in messages if find_call(message.text, names)]
    return Counter(helping or [message.speaker for message in messages]).most_common(1)[0][0]


def _spread(times: list[float]) -> dict[str, float]:
    median, p99 = np.percentile(times, [50, 99]).tolist()
    figures = {"median": median, "p99": p99, "p99_over_median": p99 / median}
    return {name: round(x, 2) for name, x in figures.items()}


def _milliseconds(work: Callable[[], object]) -> float:
    started = perf_counter()
    work()
    return 1000 * (perf_counter() - started)
