"""The reader of rarm/reader.py: its Transformer on ONNX Runtime, and its small head in NumPy."""

from collections.abc import Sequence
from functools import cached_property
from threading import Lock

import numpy as np
from onnxruntime import InferenceSession

from rarm.model.features.excerpts import Tokens

from ..interface import Floats, ReaderOutput
from ..weights_file import SHIPPED, WeightsFile, shapes_in, unusable
from .bert import bert
from .encoder import OnnxEncoder
from .sessions import Workers, session

LAYERS = "reader.transformer."


class OnnxReader:
    def __init__(self, file: WeightsFile, encoder: OnnxEncoder) -> None:
        _check_shapes(file, encoder)
        self._file, self._encoder = file, encoder
        self._workers, self._building = Workers(), Lock()

    def read(self, excerpts: Sequence[Tokens]) -> list[ReaderOutput]:
        with self._building:
            graph = self._graph
        return self._workers.map(lambda excerpt: self._read(graph, excerpt), excerpts)

    def _read(self, graph: InferenceSession, excerpt: Tokens) -> ReaderOutput:
        marks = self._own("marks.weight")[excerpt.marks].sum(1)
        [[states]] = graph.run(None, {"x": self._encoder.embed_tokens(excerpt.ids[None]) + marks})
        means = np.concatenate([states[: excerpt.query_length].mean(0), states.mean(0)])
        rest, codebook = self._linear("h", means), self._own("recogniser.codebook.e")
        z = np.empty((self._own("trust.weight").size // len(rest), len(rest)), np.float32)
        for code in z:
            code[:] = codebook[np.square(codebook - rest).sum(1).argmin()]
            rest -= code
        outputs = (self._linear(name, z.ravel()) for name in ("recogniser.classifier", "trust"))
        return ReaderOutput(*np.concatenate(list(outputs)).tolist())

    def _linear(self, name: str, x: Floats) -> Floats:
        return self._own(f"{name}.weight") @ x + self._own(f"{name}.bias")

    def _own(self, name: str) -> Floats:
        return self._file.array(f"reader.{name}")

    @cached_property
    def _graph(self) -> InferenceSession:
        """Built when it is first needed, which without a bot is never."""

        def tensor(name: str) -> Floats:
            borrowed = name.startswith("embeddings")
            return self._encoder.tensor(name) if borrowed else self._own(f"transformer.{name}")

        graph = session(bert(self._encoder.config, tensor))
        for name in [name for name in self._file.arrays if name.startswith(LAYERS)]:
            del self._file.arrays[name]  # the graph has its own copy
        return graph


def _check_shapes(file: WeightsFile, encoder: OnnxEncoder) -> None:
    """A reader has its encoder's layers, and a head like the shipped one's."""
    layers = {LAYERS + n.removeprefix("bert."): x for n, x in shapes_in(encoder.path).items()}
    wanted = {name: x for name, x in layers.items() if name.startswith(f"{LAYERS}encoder.")}
    for name, shape in shapes_in(SHIPPED).items():
        if name.startswith("reader.") and not name.startswith(LAYERS):
            wanted[name] = shape
    for name, shape in wanted.items():
        if name not in file.arrays or file.arrays[name].shape != shape:
            raise unusable(file.path, f"{name} is missing or misshapen")
