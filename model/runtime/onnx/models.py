"""W2W and RARM on ONNX Runtime. export.py says what each graph takes and gives."""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rarm.model.features.lines import REACH
from rarm.model.features.slots import Arrays, blanks

from ..interface import Floats, Output
from ..weights_file import WeightsFile
from .graphs import CHANNELS, STRIDE, Graph, Loaded, state_shapes
from .sessions import THREADS, Workers

BELIEFS, FOR_RARM, MEMORY = slice(2), slice(2, 5), slice(5, 17)
SETTLED, OWN = slice(17, 20), slice(20, 31)  # a stride gives these too, for hindsight
SHORTLIST, STATE, TEXTS = slice(5), slice(5, 6), slice(6, 7)  # within OWN
VETOED_AT_ONCE = 64

Channel = tuple[Arrays, Arrays | None]  # its new lines, and its memory


class OnnxModels:
    channels = THREADS * CHANNELS

    def __init__(self, file: WeightsFile) -> None:
        self._graph = cache(partial(Loaded, file=file))  # each is loaded when first needed
        self._workers, self._states = Workers(), state_shapes()

    def live(self, channels: Sequence[Channel]) -> list[tuple[Output, Arrays]]:
        """Whole strides go channel by channel, and the remaining lines across channels."""
        runs = [_Run(lines, memory or self._blank_memory(lines)) for lines, memory in channels]
        if long := [run for run in runs if run.left >= STRIDE]:
            self._workers.map(partial(self._take_strides, self._graph(Graph.stride)), long)
        while waiting := [run for run in runs if run.left]:
            groups = [waiting[n : n + CHANNELS] for n in range(0, len(waiting), CHANNELS)]
            self._workers.map(self._take_steps, groups)
        return [(self._output(run, run.joined(BELIEFS), slice(None)), run.memory) for run in runs]

    def hindsight(self, windows: Sequence[tuple[Arrays, slice]]) -> Iterable[Output]:
        stride, ahead, reread = map(self._graph, (Graph.stride, Graph.ahead, Graph.reread))
        return self._workers.start(partial(self._review, stride, ahead, reread), windows)

    def _take_strides(self, graph: Loaded, run: "_Run") -> None:
        while run.left >= STRIDE:
            run.add(graph(*run.next(STRIDE), *run.memory))

    def _take_steps(self, runs: Sequence["_Run"]) -> None:
        if len(runs) < CHANNELS // 2:
            for run in runs:
                run.add(self._graph(Graph.step)(*run.next(1), *run.memory))
            return
        inputs = [(*run.next(1), *run.memory) for run in runs]
        filled = inputs + inputs[:1] * (CHANNELS - len(runs))
        results = self._graph(Graph.channels)(*map(np.concatenate, zip(*filled, strict=True)))
        for row, run in enumerate(runs):  # copied, so that a quiet channel holds on to no others
            run.add([result[row : row + 1].copy() for result in results])

    def _review(
        self, stride: Loaded, ahead: Loaded, reread: Loaded, window: tuple[Arrays, slice]
    ) -> Output:
        """Forwards through the strides, then backwards, and then those that are wanted."""
        lines, wanted = window
        count = lines[0].shape[1]
        first, last, _ = wanted.indices(count)
        missing = -count % STRIDE
        lines = _joined([blanks(lines, missing), lines])
        first, last, count = first + missing, last + missing, count + missing
        self._take_strides(stride, run := _Run(lines, self._blank_memory(lines)))
        own = dict(zip(range(0, count, STRIDE), run.take(OWN), strict=True))

        margin = blanks(lines, REACH)
        [texts] = _joined([results[TEXTS] for results in own.values()])
        context = (
            *_joined([margin, lines, margin]),
            *(_padded(x, REACH) for x in (*_joined(run.take(SETTLED)), texts)),
        )
        users, futures = np.zeros_like(run.memory[-1]), {}
        for start in reversed(range(max(0, first - REACH) // STRIDE * STRIDE, count, STRIDE)):
            around = _rows(context, start, STRIDE + 2 * REACH)
            *futures[start], users = ahead(*around, users, *own[start])

        informed = np.concatenate([future[2] for future in reversed(futures.values())], 1)
        informed, beliefs = _padded(informed, REACH + min(futures)), []
        for start in (starts := range(first // STRIDE * STRIDE, last, STRIDE)):
            earlier = informed[:, start : start + REACH + STRIDE]
            state, shortlist = own[start][STATE], own[start][SHORTLIST]
            beliefs.append(reread(*state, *shortlist, *futures[start][:2], earlier))
        return self._output(
            run, _rows(_joined(beliefs), first - starts[0], last - first), slice(first, last)
        )

    def _output(self, run: "_Run", beliefs: Arrays, rows: slice) -> Output:
        return Output(beliefs[0][0], beliefs[1][0], partial(self._veto, run, rows.start or 0))

    def _veto(self, run: "_Run", first: int, rows: list[int]) -> Floats:
        vectors = np.concatenate([run.earlier_vectors, run.lines[0][0]])
        context, cues, valid = (x[0] for x in run.joined(FOR_RARM))
        odds = []
        for start in range(0, len(rows), VETOED_AT_ONCE):
            some = np.add(rows[start : start + VETOED_AT_ONCE], first)
            # A row of context counts from the start of its own pass, and the first is the line.
            seen = context[some] - context[some, :1] + (some + REACH)[:, None]
            odds += self._graph(Graph.veto)(vectors[seen], cues[some], valid[some])
        return np.concatenate(odds)

    def _blank_memory(self, lines: Arrays) -> Arrays:
        return *blanks(lines, REACH), *(np.zeros(shape, np.float32) for shape in self._states)


class _Run:
    """One channel's way through its new lines."""

    def __init__(self, lines: Arrays, memory: Arrays) -> None:
        self.lines, self.memory, self.earlier_vectors = lines, memory, memory[0][0]
        self.left: int = lines[0].shape[1]
        self._results: list[list[Any]] = []

    def next(self, count: int) -> Arrays:
        return _rows(self.lines, self.lines[0].shape[1] - self.left, count)

    def add(self, results: list[Any]) -> None:
        self.memory, self.left = tuple(results[MEMORY]), self.left - results[0].shape[1]
        results[MEMORY] = [None] * len(self.memory)
        self._results.append(results)

    def take(self, part: slice) -> list[list[Any]]:
        """From each pass. The run lives on for the veto, and does not keep them."""
        taken = [results[part] for results in self._results]
        for results in self._results:
            results[part] = [None] * len(results[part])
        return taken

    def joined(self, part: slice) -> Arrays:
        return _joined([results[part] for results in self._results])


def _joined(parts: Sequence[Sequence[NDArray[Any]]]) -> Arrays:
    if len(parts) == 1:
        return tuple(parts[0])
    return tuple(np.concatenate(field, 1) for field in zip(*parts, strict=True))


def _rows(arrays: Iterable[NDArray[Any]], start: int, count: int) -> Arrays:
    return tuple(array[:, start : start + count] for array in arrays)


def _padded(array: Floats, rows: int) -> Floats:
    return np.pad(array, [(0, 0), (rows, rows), (0, 0)])
