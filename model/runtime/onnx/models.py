"""W2W and RARM on ONNX Runtime. The graphs come from export.py, and take any weights that fit."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import InferenceSession

from rarm.model.features.lines import REACH
from rarm.model.features.seating import Arrays, blanks

from ..interface import AFTER, BEFORE, BLOCK, Opinion
from ..weights_file import WeightsFile
from .sessions import Workers, session

STRIDE = 32
# Each graph has a fixed shape: one line, a stride of lines, or a block in hindsight.
STEP, STRIDES, HINDSIGHT = (
    Path(__file__).with_name(f"{n}.onnx") for n in ("step", "stride", "hindsight")
)
WEIGHT = "weight:"  # the start of the name of an input that is a weight


def fits(file: WeightsFile) -> bool:
    shapes = {WEIGHT + name: array.shape for name, array in file.arrays.items()}
    return all(
        shapes.get(wanted.name)
        == tuple(size.dim_value for size in wanted.type.tensor_type.shape.dim)
        for wanted in onnx.load(STEP).graph.input
        if wanted.name.startswith(WEIGHT)
    )


class OnnxModels:
    def __init__(self, file: WeightsFile) -> None:
        self._weights = file.arrays
        self._step = self._session(STEP)
        self._inputs = [wanted.name for wanted in self._step.get_inputs()]
        self._workers = Workers()

    def live(
        self, channels: Sequence[tuple[Arrays, Arrays | None]]
    ) -> list[tuple[Opinion, Arrays]]:
        return self._workers.map(lambda channel: self._follow(*channel), channels)

    def hindsight(self, windows: Sequence[Arrays]) -> list[Opinion]:
        review = partial(self._review, self._hindsight)
        # Each running block holds 100 MB. A bot's job has two, and is in no hurry.
        return (
            self._workers.map(review, windows) if len(windows) > 2 else list(map(review, windows))
        )

    def _review(self, graph: InferenceSession, window: Arrays) -> Opinion:
        missing = BEFORE + BLOCK + AFTER - window[0].shape[1]
        padded = (np.concatenate(x, 1) for x in zip(blanks(window, missing), window, strict=True))
        results = graph.run(None, dict(zip(self._inputs, padded, strict=False)))
        return Opinion(*(result[0, missing:] for result in results))

    def _follow(self, lines: Arrays, memory: Arrays | None) -> tuple[Opinion, Arrays]:
        """A graph takes lines and the memory, and gives an opinion and the next memory."""
        memory, opinions = memory or self._blank_memory(lines), []
        row, count = 0, lines[0].shape[1]
        while row < count:
            graph, end = (
                (self._stride, row + STRIDE) if count - row >= STRIDE else (self._step, row + 1)
            )
            inputs = *(array[:, row:end] for array in lines), *memory
            results = graph.run(None, dict(zip(self._inputs, inputs, strict=True)))
            opinions.append([result[0] for result in results[:3]])
            memory, row = tuple(results[3:]), end
        return Opinion(*map(np.concatenate, zip(*opinions, strict=True))), memory

    def _blank_memory(self, lines: Arrays) -> Arrays:
        states = self._step.get_inputs()[2 * len(lines) :]
        return *blanks(lines, REACH), *(np.zeros(state.shape, np.float32) for state in states)

    @cached_property
    def _stride(self) -> InferenceSession:
        return self._session(STRIDES)

    @cached_property
    def _hindsight(self) -> InferenceSession:
        return self._session(HINDSIGHT)

    def _session(self, path: Path) -> InferenceSession:
        """With the weights as constants, which ONNX Runtime can fold and pack."""
        model = onnx.load(path)
        for wanted in [x for x in model.graph.input if x.name.startswith(WEIGHT)]:
            array = self._weights[wanted.name.removeprefix(WEIGHT)]
            model.graph.initializer.append(onnx.numpy_helper.from_array(array, wanted.name))
            model.graph.input.remove(wanted)
        return session(model, keep_buffers=path != HINDSIGHT)  # its buffers take 200 MB
