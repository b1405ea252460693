"""W2W and RARM on ONNX Runtime. export.py says what each graph takes and gives."""

from collections.abc import Iterable, Sequence
from functools import cache, partial

import numpy as np

from rarm.model.features.lines import REACH
from rarm.model.features.slots import Arrays, blanks

from ..interface import Floats, Output
from ..weights_file import WeightsFile
from .graphs import CHANNELS, STRIDE, Graph, LoadedGraph, Values, input_shapes
from .sessions import THREADS, Workers

BELIEFS = "beliefs.addressees", "beliefs.parents"
CONTEXT = "context.rows", "context.cues", "context.valid"
# What the look ahead needs of the lines around a stride, and the strides' outputs that give it.
AROUND = {
    "around.beliefs.addressees": "settled.addressees",
    "around.beliefs.parents": "settled.parents",
    "around.shares": "shares",
    "around.lines": "pending.lines",
}
VETOED_AT_ONCE = 64


class OnnxModels:
    channels = THREADS * CHANNELS

    def __init__(self, file: WeightsFile) -> None:
        self._graph = cache(partial(LoadedGraph, file=file))  # each is loaded when first needed
        self._workers = Workers()
        shapes = input_shapes(Graph.step)
        self._window = [name for name in shapes if name.startswith("window.")]
        self._memory = {name: shapes[name] for name in shapes if name.startswith("memory.")}

    def live(self, channels: Sequence[tuple[Arrays, Values | None]]) -> list[tuple[Output, Values]]:
        """Whole strides go channel by channel, and the remaining lines across channels."""
        runs = [self._start(lines, memory) for lines, memory in channels]
        if long := [run for run in runs if run.left >= STRIDE]:
            self._graph(Graph.stride)  # before the threads start, so that it is loaded only once
            self._workers.map(self._take_strides, long)
        while waiting := [run for run in runs if run.left]:
            groups = [waiting[n : n + CHANNELS] for n in range(0, len(waiting), CHANNELS)]
            self._workers.map(self._take_steps, groups)
        return [(self._output(run, _joined(run.results, BELIEFS)), run.memory) for run in runs]

    def hindsight(self, windows: Sequence[tuple[Arrays, slice]]) -> Iterable[Output]:
        for graph in Graph.stride, Graph.ahead, Graph.reread:
            self._graph(graph)  # before the threads start, so that each is loaded only once
        return self._workers.start(self._review, windows)

    def _start(self, lines: Arrays, memory: Values | None = None) -> "_Run":
        if memory is None:
            memory = {name: np.zeros(shape, np.float32) for name, shape in self._memory.items()}
            memory |= self._named(blanks(lines, REACH), "memory.")
        return _Run(self._named(lines), memory)

    def _named(self, lines: Arrays, prefix: str = "") -> Values:
        return {prefix + name: array for name, array in zip(self._window, lines, strict=True)}

    def _take_strides(self, run: "_Run") -> None:
        while run.left >= STRIDE:
            run.add(self._graph(Graph.stride)(run.inputs(STRIDE)))

    def _take_steps(self, runs: Sequence["_Run"]) -> None:
        if len(runs) < CHANNELS // 2:
            for run in runs:
                run.add(self._graph(Graph.step)(run.inputs(1)))
            return
        inputs = [run.inputs(1) for run in runs]
        inputs += inputs[:1] * (CHANNELS - len(runs))
        results = self._graph(Graph.channels)(_joined(inputs, inputs[0], axis=0))
        for row, run in enumerate(runs):  # copied, so that a quiet channel holds on to no others
            run.add({name: array[row : row + 1].copy() for name, array in results.items()})

    def _review(self, window: tuple[Arrays, slice]) -> Output:
        """Goes forwards through the strides, then backwards, and then rereads the wanted rows."""
        lines, wanted = window
        missing = -lines[0].shape[1] % STRIDE
        first, last, _ = wanted.indices(lines[0].shape[1])
        first += missing
        last += missing
        lines = _then(blanks(lines, missing), lines)
        run = self._start(lines)
        self._take_strides(run)
        future = self._look_ahead(lines, run, first)
        reread = self._graph(Graph.reread)
        beliefs = []
        for start in range(first - first % STRIDE, last, STRIDE):
            own = run.results[start // STRIDE]
            earlier = future[:, start : start + REACH + STRIDE]
            beliefs.append(reread(own | {"state": own["pending.state"], "future.lines": earlier}))
        judged = _rows(_joined(beliefs, BELIEFS), first % STRIDE, last - first)
        return self._output(run, judged, first)

    def _look_ahead(self, lines: Arrays, run: "_Run", first: int) -> Floats:
        """Adds the future context to each stride's results, as far back as row `first` sees.

        Returns the lines of that context, padded so that row 0 of the window is at REACH.
        """
        margin = blanks(lines, REACH)
        around = self._named(_then(margin, lines, margin), "around.")
        whole = _joined(run.results, AROUND.values())
        around |= {name: _padded(whole[source], REACH) for name, source in AROUND.items()}
        users = np.zeros_like(run.memory["memory.users"])
        skipped = max(0, (first - REACH) // STRIDE)
        for number in reversed(range(skipped, len(run.results))):
            own = run.results[number]
            near = _rows(around, number * STRIDE, STRIDE + 2 * REACH)
            own |= self._graph(Graph.ahead)(own | near | {"around.users": users})
            users = own["users"]
        future = np.concatenate([own["future.lines"] for own in run.results[skipped:]], 1)
        return _padded(future, REACH + skipped * STRIDE)

    def _output(self, run: "_Run", beliefs: Values, first: int = 0) -> Output:
        """The veto keeps only what it needs of the run."""
        veto = partial(self._veto, run.vectors, _joined(run.results, CONTEXT), first)
        return Output(beliefs["beliefs.addressees"][0], beliefs["beliefs.parents"][0], veto)

    def _veto(self, parts: list[Floats], context: Values, first: int, rows: list[int]) -> Floats:
        vectors = np.concatenate(parts)
        odds = []
        for start in range(0, len(rows), VETOED_AT_ONCE):
            some = np.add(rows[start : start + VETOED_AT_ONCE], first)
            # A row of context counts from the start of its own pass, and the first is the line.
            seen = context["context.rows"][0, some]
            queries = {
                "queries.vectors": vectors[seen - seen[:, :1] + (some + REACH)[:, None]],
                "queries.cues": context["context.cues"][0, some],
                "queries.valid": context["context.valid"][0, some],
            }
            odds.append(self._graph(Graph.veto)(queries)["log_odds"])
        return np.concatenate(odds)


class _Run:
    """One channel's way through its new lines."""

    def __init__(self, window: Values, memory: Values) -> None:
        self.window = window
        self.memory = memory
        self.vectors = [memory["memory.window.vectors"][0], window["window.vectors"][0]]
        self.left = self._length = len(self.vectors[-1])
        self.results: list[Values] = []  # of each pass

    def inputs(self, count: int) -> Values:
        return _rows(self.window, self._length - self.left, count) | self.memory

    def add(self, results: Values) -> None:
        self.memory = {name: results.pop(f"next.{name}") for name in self.memory}
        self.left -= results["beliefs.parents"].shape[1]
        self.results.append(results)


def _joined(parts: Sequence[Values], names: Iterable[str], axis: int = 1) -> Values:
    if len(parts) == 1:
        return {name: parts[0][name] for name in names}
    return {name: np.concatenate([part[name] for part in parts], axis) for name in names}


def _then(*windows: Arrays) -> Arrays:
    return tuple(np.concatenate(field, 1) for field in zip(*windows, strict=True))


def _rows(values: Values, start: int, count: int) -> Values:
    return {name: array[:, start : start + count] for name, array in values.items()}


def _padded(array: Floats, rows: int) -> Floats:
    return np.pad(array, [(0, 0), (rows, rows), (0, 0)])
