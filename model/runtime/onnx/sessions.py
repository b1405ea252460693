"""ONNX Runtime sessions, and the threads that run them."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import onnxruntime
from onnx import ModelProto
from onnxruntime import InferenceSession, SessionOptions

T = TypeVar("T")
R = TypeVar("R")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(CORES, 8)


def session(model: ModelProto) -> InferenceSession:
    onnxruntime.disable_telemetry_events()  # Windows' tracing; model/__init__.py stops the rest
    options = SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3  # errors only
    # An arena keeps the most that it ever needed, and is no faster here.
    options.enable_cpu_mem_arena = False
    # That fusion puts two reshapes around each product, which cost more than it saves.
    made = InferenceSession(
        model.SerializeToString(),
        options,
        ["CPUExecutionProvider"],
        disabled_optimizers=["MatMulAddFusion"],
    )
    made.disable_fallback()
    made._model_bytes = None  # a copy of all the weights, which only that fallback would use
    return made


class Workers:
    """Runs whole graphs side by side, as their operations are too small to split."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(THREADS, "graphs")

    def map(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return list(self.start(work, items))

    def start(self, work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """The work goes on while the caller does something else."""
        return self._pool.map(work, items) if len(items) > 1 else map(work, items)
