"""The graphs that export.py writes. They hold no weights, and take any that fit."""

from enum import Enum, auto
from pathlib import Path
from typing import Any

import onnx
from numpy.typing import NDArray

from ..weights_file import WeightsFile
from .sessions import session

STRIDE = 32
CHANNELS = 8
WEIGHT = "weight:"  # the start of the name of an input that is a weight

Values = dict[str, NDArray[Any]]  # inputs or outputs, by name


class Graph(Enum):
    """Fixed shapes let ONNX Runtime plan its memory, and small ones keep it in the cache."""

    step = auto()  # one line
    channels = auto()  # one line in each of CHANNELS channels
    stride = auto()  # STRIDE lines of one channel
    ahead = auto()  # for hindsight: what later lines say of a stride
    reread = auto()  # and its third stage
    veto = auto()  # RARM, on any number of lines
    reader_head = auto()  # from the mean states of one excerpt

    @property
    def path(self) -> Path:
        return Path(__file__).with_name(f"{self.name}.onnx")


def fits(file: WeightsFile) -> bool:
    """Whether W2W's and RARM's weights have the shapes that the graphs were exported for."""
    shapes = {WEIGHT + name: array.shape for name, array in file.arrays.items()}
    return all(
        shapes.get(name) == shape
        for graph in (Graph.stride, Graph.ahead, Graph.reread, Graph.veto)
        for name, shape in input_shapes(graph).items()
        if name.startswith(WEIGHT)
    )


def input_shapes(graph: Graph) -> dict[str, tuple[int, ...]]:
    return {
        value.name: tuple(size.dim_value for size in value.type.tensor_type.shape.dim)
        for value in onnx.load(graph.path).graph.input
    }


class LoadedGraph:
    """Holds the weights as constants, which ONNX Runtime can fold and pack."""

    def __init__(self, graph: Graph, file: WeightsFile) -> None:
        model = onnx.load(graph.path)
        for wanted in [x for x in model.graph.input if x.name.startswith(WEIGHT)]:
            model.graph.input.remove(wanted)
            array = file.array(wanted.name.removeprefix(WEIGHT))
            model.graph.initializer.append(onnx.numpy_helper.from_array(array, wanted.name))
        self._session = session(model)
        self._inputs = [value.name for value in model.graph.input]
        self._outputs = [value.name for value in model.graph.output]

    def __call__(self, values: Values) -> Values:
        """Takes the inputs that it needs, and ignores the rest."""
        results = self._session.run(self._outputs, {name: values[name] for name in self._inputs})
        return dict(zip(self._outputs, results, strict=True))
