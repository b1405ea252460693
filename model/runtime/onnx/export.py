"""Exports the live models' graphs, without their weights. `make graphs` runs it."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass, CommonSubexpressionEliminationPass
from onnxscript.optimizer import optimize
from torch import Tensor, nn
from torch._higher_order_ops.scan import scan

from rarm.model.features.lines import REACH, Line, describe
from rarm.model.features.seating import Seating
from rarm.model.features.window import Window
from rarm.model.rarm.live import LiveRarm, RarmConfig
from rarm.model.w2w.live import LiveW2W, Memory, W2WConfig

from ..interface import AFTER, BEFORE, BLOCK
from ..pytorch.models import Tensors, opinion
from .models import HINDSIGHT, STEP, STRIDE, STRIDES, WEIGHT

FIELDS = len(Window._fields)


class Both(nn.Module):
    """With a memory after the window, it judges live. Without one, in hindsight."""

    def __init__(self) -> None:
        super().__init__()
        self.w2w, self.rarm = LiveW2W(W2WConfig()), LiveRarm(RarmConfig())

    def forward(self, *tensors: Tensor) -> Tensors:
        window = Window(*tensors[:FIELDS])
        if len(tensors) == FIELDS:
            return opinion(self.w2w(window, hindsight=True), self.rarm)
        judged = self.w2w(window, Memory.of(tensors[FIELDS:]))
        return *opinion(judged, self.rarm), *judged.memory.tensors()


def export_graphs() -> None:
    both = Both().eval().requires_grad_(False)
    memory = both.w2w.blank_memory(_window(REACH)).tensors()
    _export(both, (*_window(1), *memory), STEP)
    both.w2w.forward_scan.iterate = both.w2w.backward_scan.iterate = _as_one_node
    _export(both, (*_window(STRIDE), *memory), STRIDES)
    _export(both, tuple(_window(BEFORE + BLOCK + AFTER)), HINDSIGHT)


def _window(count: int) -> Window:
    vectors = np.zeros((count, W2WConfig.encoder_width))
    seated = Seating().seat([Line("", 0, {}, *describe(""))] * count, vectors)
    return Window(*map(torch.tensor, seated.arrays))


def _as_one_node(
    step: Callable[[Tensor, Sequence[Tensor]], tuple[Tensor, Tensor]],
    users: Tensor,
    turns: Sequence[Tensor],
) -> tuple[Tensor, Tensor]:
    """The scan as ONNX's Scan, where unrolling it would take tens of thousands of nodes."""
    users, states = scan(step, users, [turn.transpose(0, 1) for turn in turns])
    return users, states.transpose(0, 1)


def _export(both: Both, example: Tensors, path: Path) -> None:
    names = [f"input_{number}" for number in range(len(example))]
    program = torch.onnx.export(both, example, input_names=names, optimize=False, verbose=False)
    assert program is not None
    model, weights = program.model, both.state_dict()
    for name in [name for name in model.graph.initializers if name in weights]:
        value = model.graph.initializers.pop(name)
        value.name, value.const_value = WEIGHT + name, None
        model.graph.inputs.append(value)
    optimize(model, output_size_limit=1024)  # ONNX Runtime folds the large constants as it loads
    CommonSubexpressionEliminationPass()(model)
    ClearMetadataAndDocStringPass()(model)  # it holds the paths of the source
    program.save(path)


if __name__ == "__main__":
    export_graphs()
