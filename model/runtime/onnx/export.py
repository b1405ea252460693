"""Exports the live models' graphs, without their weights. `make graphs` runs it."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass, CommonSubexpressionEliminationPass
from onnxscript.optimizer import optimize
from torch import Tensor, nn
from torch._higher_order_ops.scan import scan
from torch.nn.functional import pad

from rarm.model.features.cues import Beliefs, word_shares
from rarm.model.features.lines import REACH, Line, describe
from rarm.model.features.shortlist import Shortlist
from rarm.model.features.slots import SpeakerSlots
from rarm.model.features.window import Window
from rarm.model.rarm.live import TOKENS, LiveRarm, Queries, RarmConfig
from rarm.model.w2w.live import FutureContext, Judged, LiveW2W, Memory, Pending, W2WConfig, settled

from .graphs import CHANNELS, STRIDE, WEIGHT, Graph

Tensors = tuple[Tensor, ...]
FIELDS = len(Window._fields)


class Both(nn.Module):
    """The models, with one of the stages below as their forward pass."""

    def __init__(self) -> None:
        super().__init__()
        self.w2w, self.rarm = LiveW2W(W2WConfig()), LiveRarm(RarmConfig())
        self.stage: Callable[..., Tensors] = self.follow

    def forward(self, *tensors: Tensor) -> Tensors:
        return self.stage(*tensors)

    def follow(self, *tensors: Tensor) -> Tensors:
        """New lines and the memory give beliefs, what RARM needs, and the next memory."""
        return self._live(self._judge(tensors))

    def stride(self, *tensors: Tensor) -> Tensors:
        """The same, and then what hindsight needs."""
        judged = self._judge(tensors)
        beliefs = settled(judged.stages[-1], judged.cues)
        shares = word_shares(Window(*tensors[:FIELDS]).words, self.w2w.rarity)
        return *self._live(judged), *beliefs, shares, *judged.cues.shortlist, *judged.pending

    def ahead(self, *tensors: Tensor) -> Tensors:
        """For a stride with REACH lines on either side."""
        window, beliefs = Window(*tensors[:FIELDS]), Beliefs(*tensors[FIELDS : FIELDS + 2])
        shares, lines, users, *own = tensors[FIELDS + 2 :]
        now, shortlist, pending = (
            slice(REACH, REACH + STRIDE),
            Shortlist(*own[:5]),
            Pending(*own[5:]),
        )
        context = window, beliefs, shares, lines
        future, users = self.w2w.look_ahead(*context, now, shortlist, pending, users)
        return *future, users

    def reread(self, state: Tensor, *tensors: Tensor) -> Tensors:
        return tuple(self.w2w.reread(state, Shortlist(*tensors[:5]), FutureContext(*tensors[5:])))

    def veto(self, *queries: Tensor) -> Tensors:
        return (self.rarm.noise_log_odds(Queries(*queries)),)

    def _judge(self, tensors: Tensors) -> Judged:
        judged: Judged = self.w2w(Window(*tensors[:FIELDS]), Memory.of(tensors[FIELDS:]))
        return judged

    def _live(self, judged: Judged) -> Tensors:
        context = judged.cues.shortlist.first(TOKENS)
        for_rarm = context.rows, judged.cues.opening[:, :, :TOKENS], context.valid
        return *judged.stages[-1], *for_rarm, *judged.memory.tensors()


def export_graphs() -> None:
    torch.backends.mha.set_fastpath_enabled(False)  # ONNX has no such kernel
    both = Both().eval().requires_grad_(False)
    memory = both.w2w.blank_memory(_window(REACH))
    step, stride = ((*_window(lines), *memory.tensors()) for lines in (1, STRIDE))
    judged = both._judge(stride)
    wide, own = both.w2w.blank_memory(_window(STRIDE + 2 * REACH)), judged.cues.shortlist
    ahead = *wide.tensors(), *own, *judged.pending
    known, match, lines, _ = both.ahead(*ahead)
    reread = judged.pending.state, *own, known, match, pad(lines, (0, 0, REACH, 0))

    _export(both, both.follow, step, Graph.step)
    _export(both, both.follow, [torch.cat([x] * CHANNELS) for x in step], Graph.channels)
    _export(both, both.veto, Queries.of(judged.cues), Graph.veto, any_batch=True)
    both.w2w.forward_scan.iterate = both.w2w.backward_scan.iterate = _as_one_node
    _export(both, both.stride, stride, Graph.stride)
    _export(both, both.ahead, ahead, Graph.ahead)
    _export(both, both.reread, reread, Graph.reread)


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


def _export(
    both: Both,
    stage: Callable[..., Tensors],
    inputs: Sequence[Tensor],
    graph: Graph,
    any_batch: bool = False,
) -> None:
    both.stage, example = (
        stage,
        tuple(x.clone(memory_format=torch.contiguous_format) for x in inputs),
    )
    shapes = (tuple({0: torch.export.Dim.DYNAMIC} for _ in example),) if any_batch else None
    names = [f"input_{number}" for number in range(len(example))]
    program = torch.onnx.export(
        both, example, input_names=names, dynamic_shapes=shapes, optimize=False, verbose=False
    )
    assert program is not None
    model, weights = program.model, both.state_dict()
    for name in [name for name in model.graph.initializers if name in weights]:
        value = model.graph.initializers.pop(name)
        value.name, value.const_value = WEIGHT + name, None
        model.graph.inputs.append(value)
    optimize(model, output_size_limit=1024)  # ONNX Runtime folds the large constants as it loads
    CommonSubexpressionEliminationPass()(model)
    for unused in [
        x for x in model.graph.inputs if str(x.name).startswith(WEIGHT) and not x.uses()
    ]:
        model.graph.inputs.remove(unused)
    ClearMetadataAndDocStringPass()(model)  # it holds the paths of the source
    program.save(graph.path)


if __name__ == "__main__":
    export_graphs()
