"""The reader of rarm/reader.py, on ONNX Runtime."""

from collections.abc import Sequence
from functools import cached_property, partial
from threading import Lock

import numpy as np
from onnxruntime import InferenceSession

from rarm.model.features.excerpts import MARKS, Tokens

from ..interface import Floats, ReaderOutput
from ..weights_file import READER_MARKS, SHIPPED, WeightsFile, shapes_in, unusable
from .bert import bert
from .encoder import OnnxEncoder
from .graphs import Graph, LoadedGraph
from .sessions import Workers, session

LAYERS = "reader.transformer."


class OnnxReader:
    def __init__(self, file: WeightsFile, encoder: OnnxEncoder) -> None:
        _check_shapes(file, encoder)
        self._file = file
        self._encoder = encoder
        self._workers = Workers()
        self._building = Lock()

    def read(self, excerpts: Sequence[Tokens]) -> list[ReaderOutput]:
        with self._building:
            layers, head = self._graphs
        return self._workers.map(partial(self._read, layers, head), excerpts)

    def _read(self, layers: InferenceSession, head: LoadedGraph, excerpt: Tokens) -> ReaderOutput:
        marks = self._own("marks.weight")[excerpt.marks].sum(1)
        embedded = self._encoder.embed_tokens(excerpt.ids[None]) + marks
        [[states]] = layers.run(None, {"x": embedded})
        means = np.concatenate([states[: excerpt.query_length].mean(0), states.mean(0)])
        outputs = head({"means": means[None]})
        return ReaderOutput(**{name: value.item() for name, value in outputs.items()})

    def _own(self, name: str) -> Floats:
        return self._file.array(f"reader.{name}")

    @cached_property
    def _graphs(self) -> tuple[InferenceSession, LoadedGraph]:
        """They are built when they are first needed. Without a bot, they never are."""

        def tensor(name: str) -> Floats:
            borrowed = name.startswith("embeddings")
            return self._encoder.tensor(name) if borrowed else self._own(f"transformer.{name}")

        layers = session(bert(self._encoder.config, tensor))
        for name in [name for name in self._file.arrays if name.startswith(LAYERS)]:
            del self._file.arrays[name]  # the graph has its own copy
        return layers, LoadedGraph(Graph.reader_head, self._file)


def _check_shapes(file: WeightsFile, encoder: OnnxEncoder) -> None:
    """A reader has its encoder's layers, and a head like the shipped one's."""
    layers = {LAYERS + n.removeprefix("bert."): x for n, x in shapes_in(encoder.path).items()}
    wanted = {name: x for name, x in layers.items() if name.startswith(f"{LAYERS}encoder.")}
    for name, shape in shapes_in(SHIPPED).items():
        if name.startswith("reader.") and not name.startswith(LAYERS):
            wanted[name] = shape
    wanted[READER_MARKS] = MARKS, encoder.config["hidden_size"]
    for name, shape in wanted.items():
        if name not in file.arrays or file.arrays[name].shape != shape:
            raise unusable(file.path, f"{name} is missing or misshapen")
