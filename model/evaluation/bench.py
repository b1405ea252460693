"""Times whole verdicts, beside the one BERT-base pass that the RARM paper spends on a message."""

import logging
import os
import platform
import re
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from operator import eq
from pathlib import Path
from statistics import fmean, median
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
BERT_TOKENS = 256
BERT_PASSES = 15
CHANNELS = 100
CPU_INFO = Path("/proc/cpuinfo")
INSTRUCTION_SETS = "avx2", "avx_vnni", "avx512f", "avx512_vnni", "amx_int8", "asimd", "asimddp"

Spread = dict[str, float]


@dataclass(frozen=True)
class Bench:
    log: Path
    messages: list[Message]
    annotate: list[str]  # the command that annotates a log
    options: dict[str, Any]  # weights, encoder and device, for both the tracker and that command

    def run(self, count: int) -> dict[str, Any]:
        """Times are in milliseconds. Each figure has a new tracker."""
        tuned, tuned_addressees = self._live(count, tuned=True)
        eager, eager_addressees = self._live(count, tuned=False)
        with_reader, reader_percent = self._with_reader(count)
        live = {"tuned": tuned, "eager": eager, "with_reader": with_reader}
        bulk = {"annotate": self._annotate(), "annotate_live": self._annotate("--live")}
        in_channels = self._across_channels(count)
        bert, hardware = self._bert_base()

        medians = {name: spread["median"] for name, spread in live.items() if spread}
        speed_ups = {name: round(bert / ms, 1) for name, ms in (medians | bulk).items()}
        agreement = fmean(map(eq, tuned_addressees, eager_addressees))
        return {
            "hardware": hardware,
            "messages": {"live": len(tuned_addressees), "annotate": len(self.messages)},
            "bert_base_ms": bert,
            "live_ms": live,
            "lines_that_reach_the_reader_percent": reader_percent,
            "ms_per_message": {**bulk, f"live_in_{CHANNELS}_channels": in_channels},
            "times_faster_than_bert_base": speed_ups,
            "same_addressee_percent": round(100 * agreement, 2),
        }

    def _live(self, count: int, tuned: bool) -> tuple[Spread | None, list[str | None]]:
        """The times of the verdicts after the warm-up, and their addressees."""
        logger.info("Timing live verdicts on the %s path", "tuned" if tuned else "eager")
        tracker = Tracker(**self.options, tuned=tuned)
        times: list[float] = []
        addressees = []
        for message in self.messages[: WARM_UP + count]:
            with _timed(times):
                verdict = tracker.observe("bench", message.speaker, message.text, message.time)
            addressees.append(verdict.addressee)
        return _spread(times[WARM_UP:]), addressees[WARM_UP:]

    def _with_reader(self, count: int) -> tuple[Spread | None, float]:
        """The times of the verdicts that need the reader, and their percentage of all."""
        logger.info("Timing live verdicts with the busiest helper as the bot")
        tracker = Tracker(**self.options)
        messages = self.messages[:count]
        bot = busiest_helper(messages)
        times: list[float] = []
        for message in messages:
            with _timed(times):
                tracker.observe("bench", message.speaker, message.text, message.time, bot=bot)
            if len(times) > tracker._reader_stage.lines_read:
                times.pop()  # this line did not need the reader
        # The first of them also builds the reader's graph.
        return _spread(times[1:]), round(100 * len(times) / len(messages), 1)

    def _across_channels(self, count: int) -> float:
        """The time for a message when one waits in each channel, as a busy bot finds them."""
        tracker = Tracker(**self.options)
        turns = max(1, min(count, len(self.messages)) // CHANNELS)
        messages = self.messages[: turns * CHANNELS]  # each channel has `turns` of them in a row
        times: list[float] = []
        for turn in range(turns):
            waiting = {str(n): [message] for n, message in enumerate(messages[turn::turns])}
            with _timed(times):
                tracker.observe_channels(waiting)
        return round(sum(times) / len(messages), 3)

    def _annotate(self, *flags: str) -> float:
        """The time for a message, in a process of its own so that the start-up counts."""
        logger.info("Timing %s", " ".join(["annotate", *flags]))
        options = {**self.options, "output": os.devnull, "bot": busiest_helper(self.messages)}
        command = [*self.annotate, str(self.log), *flags]
        command += [f"--{name}={value}" for name, value in options.items() if value]
        times: list[float] = []
        with _timed(times):
            done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise RarmError(f"annotate failed: {done.stderr.strip()}")
        return round(times[0] / len(self.messages), 3)

    def _bert_base(self) -> tuple[float, str]:
        """The time of a pass, and the hardware. Random weights take as long as trained ones."""
        logger.info("Timing BERT-base")
        import torch
        from transformers import BertConfig, BertModel

        from ..runtime.pytorch.encoder import choose_device

        device = choose_device(self.options["device"])
        config = BertConfig()
        model = torch.nn.Sequential(BertModel(config)).eval().to(device)
        tokens = torch.randint(config.vocab_size, (1, BERT_TOKENS), device=device)
        times: list[float] = []
        for _ in range(BERT_PASSES):
            with torch.inference_mode(), _timed(times):
                model(tokens).pooler_output.cpu()  # the copy waits for a GPU to finish
        gpu = f", {torch.cuda.get_device_name()}" if device.type == "cuda" else ""
        return round(median(times), 1), f"{_processor()}, {CORES} cores{gpu}"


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


def _spread(times: list[float]) -> Spread | None:
    if not times:
        return None
    p50, p99 = np.percentile(times, [50, 99]).tolist()
    return {"median": round(p50, 2), "p99": round(p99, 2), "p99_over_median": round(p99 / p50, 2)}


@contextmanager
def _timed(times: list[float]) -> Iterator[None]:
    """Appends the milliseconds that the block took."""
    started = perf_counter()
    yield
    times.append(1000 * (perf_counter() - started))
