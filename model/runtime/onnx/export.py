"""Exports the live models' graphs, without their weights. `make graphs` runs it.

A graph's inputs are named after a method's arguments, and its outputs after the keys that the
method returns. A named tuple gives one for each field, such as `window.vectors`.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass, CommonSubexpressionEliminationPass
from onnxscript.optimizer import optimize
from torch import Tensor, nn
from torch._higher_order_ops.scan import scan
from torch.nn.functional import pad
from torch.utils._pytree import tree_map
from transformers import BertConfig, BertModel

from rarm.model.features.cues import word_shares
from rarm.model.features.lines import REACH, Line, describe
from rarm.model.features.shortlist import Shortlist
from rarm.model.features.slots import SpeakerSlots
from rarm.model.features.window import Window
from rarm.model.rarm.live import TOKENS, LiveRarm, Queries, RarmConfig
from rarm.model.rarm.reader import Reader
from rarm.model.w2w.live import FutureContext, Judged, LiveW2W, Memory, Pending, W2WConfig, settled

from .graphs import CHANNELS, STRIDE, WEIGHT, Graph

Values = dict[str, Any]  # tensors, and named tuples of them


class Graphs(nn.Module):
    """The models, with one of the methods below as their forward pass."""

    def __init__(self) -> None:
        super().__init__()
        self.w2w = LiveW2W(W2WConfig())
        self.rarm = LiveRarm(RarmConfig())
        encoder = BertConfig(hidden_size=W2WConfig.encoder_width, num_hidden_layers=0)
        self.reader = Reader(BertModel(encoder))
        self.method: Callable[..., Values] = self.step

    def forward(self, inputs: Values) -> Values:
        return self.method(**inputs)

    def step(self, window: Window, memory: Memory) -> Values:
        return _live(self.w2w(window, memory))

    def stride(self, window: Window, memory: Memory) -> Values:
        """The same as a step, and what hindsight needs."""
        judged = self.w2w(window, memory)
        return _live(judged) | {
            "settled": settled(judged.stages[-1], judged.cues),
            "shares": word_shares(window.words, self.w2w.rarity),
            "shortlist": judged.cues.shortlist,
            "pending": judged.pending,
        }

    def ahead(self, around: Memory, shortlist: Shortlist, pending: Pending) -> Values:
        """`around` is a stride with REACH lines on either side, and the backward scan's state."""
        context = around.window, around.beliefs, around.shares, around.lines
        now = slice(REACH, REACH + STRIDE)
        future, users = self.w2w.look_ahead(*context, now, shortlist, pending, around.users)
        return {"future": future, "users": users}

    def reread(self, state: Tensor, shortlist: Shortlist, future: FutureContext) -> Values:
        return {"beliefs": self.w2w.third_stage(state, shortlist, future)}

    def veto(self, queries: Queries) -> Values:
        return {"log_odds": self.rarm.noise_log_odds(queries)}

    def reader_head(self, means: Tensor) -> Values:
        """Its outputs are the fields of a ReaderOutput."""
        read = self.reader.recognise(self.reader.h(means))
        noise, for_bot, for_others = read.found.logits.unbind(1)
        return {"noise": noise, "for_bot": for_bot, "for_others": for_others, "trust": read.trust}


def _live(judged: Judged) -> Values:
    """The beliefs, what RARM needs for its veto, and the next memory."""
    context = judged.cues.shortlist.first(TOKENS)
    return {
        "beliefs": judged.stages[-1],
        "context.rows": context.rows,
        "context.cues": judged.cues.candidate[:, :, :TOKENS],
        "context.valid": context.valid,
        "next.memory": judged.memory,
    }


def export_graphs() -> None:
    torch.backends.mha.set_fastpath_enabled(False)  # ONNX has no such kernel
    graphs = Graphs().eval().requires_grad_(False)
    memory = graphs.w2w.blank_memory(_window(REACH))
    step = {"window": _window(1), "memory": memory}
    stride = {"window": _window(STRIDE), "memory": memory}
    judged = graphs.w2w(**stride)
    shortlist = judged.cues.shortlist
    around = graphs.w2w.blank_memory(_window(STRIDE + 2 * REACH))
    ahead = {"around": around, "shortlist": shortlist, "pending": judged.pending}
    future = graphs.ahead(**ahead)["future"]
    future = future._replace(lines=pad(future.lines, (0, 0, REACH, 0)))
    reread = {"state": judged.pending.state, "shortlist": shortlist, "future": future}
    means = torch.zeros(1, graphs.reader.h.in_features)

    _export(Graph.step, graphs, graphs.step, step)
    _export(
        Graph.channels, graphs, graphs.step, tree_map(lambda x: torch.cat([x] * CHANNELS), step)
    )
    _export(Graph.veto, graphs, graphs.veto, {"queries": Queries.of(judged.cues)})
    _export(Graph.reader_head, graphs, graphs.reader_head, {"means": means})
    graphs.w2w.forward_scan.iterate = _as_one_node
    graphs.w2w.backward_scan.iterate = _as_one_node
    _export(Graph.stride, graphs, graphs.stride, stride)
    _export(Graph.ahead, graphs, graphs.ahead, ahead)
    _export(Graph.reread, graphs, graphs.reread, reread)


def _window(count: int) -> Window:
    vectors = np.zeros((count, W2WConfig.encoder_width))
    slotted = SpeakerSlots().assign([Line("", 0, {}, *describe(""))] * count, vectors)
    return Window(*map(torch.tensor, slotted.arrays))


def _as_one_node(
    step: Callable[[Tensor, Sequence[Tensor]], tuple[Tensor, Tensor]],
    users: Tensor,
    turns: Sequence[Tensor],
) -> tuple[Tensor, Tensor]:
    """The scan as ONNX's Scan, where unrolling it would take tens of thousands of nodes."""
    users, states = scan(step, users, [turn.transpose(0, 1) for turn in turns])
    return users, states.transpose(0, 1)


def _names(values: Values, prefix: str = "") -> list[str]:
    names = []
    for name, value in values.items():
        if isinstance(value, Tensor):
            names.append(prefix + name)
        else:
            names += _names(value._asdict(), f"{prefix}{name}.")
    return names


def _export(graph: Graph, graphs: Graphs, method: Callable[..., Values], inputs: Values) -> None:
    graphs.method = method
    example = {"inputs": tree_map(lambda x: x.clone(memory_format=torch.contiguous_format), inputs)}
    any_batch = tree_map(lambda _: {0: torch.export.Dim.DYNAMIC}, example)
    program = torch.onnx.export(
        graphs,
        kwargs=example,
        input_names=_names(inputs),
        output_names=_names(method(**inputs)),
        dynamic_shapes=any_batch if graph is Graph.veto else None,
        optimize=False,
        verbose=False,
    )
    assert program is not None
    model = program.model
    weights = graphs.state_dict()
    for name in [name for name in model.graph.initializers if name in weights]:
        value = model.graph.initializers.pop(name)
        value.name = WEIGHT + name
        value.const_value = None
        model.graph.inputs.append(value)
    optimize(model, output_size_limit=1024)  # ONNX Runtime folds the large constants as it loads
    CommonSubexpressionEliminationPass()(model)
    for value in list(model.graph.inputs):
        if str(value.name).startswith(WEIGHT) and not value.uses():
            model.graph.inputs.remove(value)
    ClearMetadataAndDocStringPass()(model)  # it holds the paths of the source
    program.save(graph.path)


if __name__ == "__main__":
    export_graphs()
