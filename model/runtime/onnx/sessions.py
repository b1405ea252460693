"""ONNX Runtime sessions, and the threads that run them."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import onnxruntime
from onnx import ModelProto
from onnxruntime import (
    InferenceSession,
    OrtAllocatorType,
    OrtArenaCfg,
    OrtMemoryInfo,
    OrtMemType,
    SessionOptions,
)

T = TypeVar("T")
R = TypeVar("R")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(CORES, 8)


def session(model: ModelProto) -> InferenceSession:
    _prepare()
    options = SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    options.add_session_config_entry("session.use_env_allocators", "1")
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


@cache
def _prepare() -> None:
    """The sessions share one arena, which grows by no more than is asked of it."""
    onnxruntime.disable_telemetry_events()
    memory = OrtMemoryInfo("Cpu", OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, OrtMemType.DEFAULT)
    onnxruntime.create_and_register_allocator(memory, OrtArenaCfg({"arena_extend_strategy": 1}))


class Workers:
    """Runs whole graphs side by side, as their operations are too small to split."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(THREADS, "graphs")

    def map(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return list(map(work, items) if len(items) < 2 else self._pool.map(work, items))

    def start(self, work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """The work goes on while the caller does something else."""
        return self._pool.map(work, items) if len(items) > 1 else map(work, items)
