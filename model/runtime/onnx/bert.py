"""A BERT encoder's layers as an ONNX graph, with int8 weights.

Activations are scaled token by token. ONNX Runtime's own quantiser scales a whole batch, so a
verdict would depend on the messages that happened to be encoded with it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from ..interface import Floats
from ..weights_file import to_int8
from .sessions import session

MICROSOFT = "com.microsoft"
# An activation between -1 and 1 is stored as a uint8 with this step and this zero point.
STEP = np.float32(1 / 127)
ZERO = np.uint8(128)


class GraphBuilder:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Inputs are the names of earlier results, or constants."""
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def split(self, x: str, parts: int) -> list[str]:
        names = [f"{x}.{part}" for part in range(parts)]
        self.nodes.append(helper.make_node("Split", [x], names, axis=-1, num_outputs=parts))
        return names

    def model(self, output: str) -> ModelProto:
        """The model that computes `output` from the input named "x"."""
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, None)
        y = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self.nodes, "encoder", [x], [y], self.constants)
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid(MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name


def bert(config: dict[str, Any], tensor: Callable[[str], Floats]) -> ModelProto:
    """From embedded tokens [B, L, width], with no padding, to their last states."""
    graph = GraphBuilder()
    signed = _signed_weights_are_exact()

    def linear(x: str, *names: str) -> str:
        weight = np.concatenate([tensor(f"{name}.weight") for name in names])
        bias = np.concatenate([tensor(f"{name}.bias") for name in names])
        return graph.add("Add", _product(graph, x, weight, signed), bias)

    def norm(x: str, name: str) -> str:
        parameters = tensor(f"{name}.LayerNorm.weight"), tensor(f"{name}.LayerNorm.bias")
        return graph.add("LayerNormalization", x, *parameters, epsilon=config["layer_norm_eps"])

    def residual(x: str, update: str, name: str) -> str:
        return norm(graph.add("Add", linear(update, f"{name}.dense"), x), name)

    heads = config["num_attention_heads"]
    x = norm("x", "embeddings")
    for layer in (f"encoder.layer.{n}" for n in range(config["num_hidden_layers"])):
        projections = (f"{layer}.attention.self.{part}" for part in ("query", "key", "value"))
        qkv = graph.split(linear(x, *projections), 3)
        attended = graph.add("MultiHeadAttention", *qkv, num_heads=heads, domain=MICROSOFT)
        x = residual(x, attended, f"{layer}.attention.output")
        hidden = graph.add("Gelu", linear(x, f"{layer}.intermediate.dense"), domain=MICROSOFT)
        x = residual(x, hidden, f"{layer}.output")
    return graph.model(x)


def _product(graph: GraphBuilder, x: str, weight: Floats, signed: bool) -> str:
    steps, scales = to_int8(weight)
    matrix = steps.T if signed else steps.T.view(np.uint8) ^ ZERO
    zero = "" if signed else ZERO  # an empty name leaves that input out
    peaks = graph.add("ReduceMax", graph.add("Abs", x), [-1])
    tokens = graph.add("QuantizeLinear", graph.add("Div", x, peaks), STEP, ZERO)
    product = graph.add(
        "MatMulIntegerToFloat", tokens, matrix, STEP, scales[:, 0], ZERO, zero, domain=MICROSOFT
    )
    return graph.add("Mul", product, peaks)


def _signed_weights_are_exact() -> bool:
    """They are the faster kind, but their sums overflow on x86 CPUs that lack VNNI."""
    graph = GraphBuilder()
    ones = np.ones((16, 64), np.float32)
    model = graph.model(_product(graph, "x", ones, signed=True))
    return bool(np.allclose(session(model).run(None, {"x": ones})[0], 64))
