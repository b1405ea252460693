"""The graphs that export.py writes. They hold no weights, and take any that fit."""

from enum import Enum, auto
from pathlib import Path
from typing import Any

import onnx
from numpy.typing import NDArray

from ..weights_file import WeightsFile
from .sessions import session

STRIDE, CHANNELS = 32, 8
WEIGHT = "weight:"  # the start of the name of an input that is a weight


class Graph(Enum):
    """Fixed shapes let ONNX Runtime plan its memory, and small ones keep it in the cache."""

    step = auto()  # one line
    channels = auto()  # one line in each of CHANNELS channels
    stride = auto()  # STRIDE lines of one channel
    ahead = auto()  # for hindsight: what later lines say of a stride
    reread = auto()  # and its third stage
    veto = auto()  # RARM, on any number of lines

    @property
    def path(self) -> Path:
        return Path(__file__).with_name(f"{self.name}.onnx")


def fits(file: WeightsFile) -> bool:
    shapes = {WEIGHT + name: array.shape for name, array in file.arrays.items()}
    return all(
        shapes.get(wanted.name) == _shape(wanted)
        for graph in (Graph.stride, Graph.ahead, Graph.reread, Graph.veto)
        for wanted in onnx.load(graph.path).graph.input
        if wanted.name.startswith(WEIGHT)
    )


def state_shapes() -> list[tuple[int, ...]]:
    """Of what a channel's memory holds besides its lines."""
    return list(map(_shape, onnx.load(Graph.step.path).graph.output[-5:]))


def _shape(value: onnx.ValueInfoProto) -> tuple[int, ...]:
    return tuple(size.dim_value for size in value.type.tensor_type.shape.dim)


class Loaded:
    """With the weights as constants, which ONNX Runtime can fold and pack."""

    def __init__(self, graph: Graph, file: WeightsFile) -> None:
        model = onnx.load(graph.path)
        for wanted in [x for x in model.graph.input if x.name.startswith(WEIGHT)]:
            model.graph.input.remove(wanted)
            array = file.arrays[wanted.name.removeprefix(WEIGHT)]
            model.graph.initializer.append(onnx.numpy_helper.from_array(array, wanted.name))
        self._session = session(model)
        self._names = [wanted.name for wanted in self._session.get_inputs()]

    def __call__(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        results: list[NDArray[Any]] = self._session.run(
            None, dict(zip(self._names, inputs, strict=True))
        )
        return results
