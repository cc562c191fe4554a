"""An encoder's arrays as an ONNX graph of fused operators, in float or in 8 bits.

The graph is written directly rather than traced. That takes a second, needs no torch, leaves no
mask or shape arithmetic to run, and allows a quantisation that looks at one token at a time.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from gongdan.encoder import layouts
from gongdan.encoder.runtime import EVERY_TOKEN
from gongdan.encoder.tokens import Tokens

Pooling = Literal["mean", "first", "none"]

_FUSED = "com.microsoft"
# Weights take 7 bits: at 8, x86 processors without VNNI overflow, and would answer differently.
_WEIGHT_LEVELS = 63
ACTIVATIONS = {
    "relu": ("Relu", ""),
    **dict.fromkeys(("gelu", "gelu_python"), ("Gelu", _FUSED)),
    **dict.fromkeys(("gelu_new", "gelu_fast", "gelu_pytorch_tanh"), ("FastGelu", _FUSED)),
}


@dataclass(frozen=True)
class EncoderArrays:
    """All that an encoder computes with, whether read from a folder or just trained."""

    architecture: layouts.Architecture
    weights: Mapping[str, np.ndarray]
    tags: np.ndarray  # a vector for each tag of a token
    tokens: Tokens
    pooling: Pooling
    head: tuple[np.ndarray, np.ndarray] | None = None  # an output layer's weights and bias


def encoder_graph(encoder: EncoderArrays, peaks: Sequence[np.ndarray] | None) -> bytes:
    """The graph to serve: in 8 bits when given the `peaks` that `measuring_graph` found."""
    graph = _Graph(encoder, peaks)
    return graph.serialised([_output(graph, encoder)])


def measuring_graph(encoder: EncoderArrays) -> bytes:
    """The float graph, with further outputs: each normalisation's largest size by channel."""
    graph = _Graph(encoder, None)
    outputs = [_output(graph, encoder)]
    for states in graph.normalisations:
        peak = graph.node("ReduceMax", graph.node("Abs", states), axes=[0, 1], keepdims=0)
        outputs.append((peak, [f"{peak}_channels"]))
    return graph.serialised(outputs)


def _output(graph: "_Graph", encoder: EncoderArrays) -> tuple[str, list[str | int]]:
    states, width = _embeddings(graph, encoder), encoder.architecture.width
    for number in range(encoder.architecture.depth):
        states = _layer(graph, encoder, number, states)
    if encoder.pooling == "none":
        output = graph.node("Reshape", states, graph.constant(np.array([-1, width])))
        return output, [EVERY_TOKEN, width]
    if encoder.pooling == "first":
        output = graph.node("Gather", states, graph.constant(np.int64(0)), axis=1)
    else:
        # Unlike ReduceMean, this sums in the same order whatever the batch's size.
        by_channel = graph.node("Transpose", states, perm=[0, 2, 1])
        output = graph.node("Flatten", graph.node("GlobalAveragePool", by_channel))
    if encoder.head:
        # A product and a sum: a float matrix product rounds differently with the batch's size.
        weights, bias = encoder.head
        rows = graph.node("Unsqueeze", output, graph.constant(np.array([1])))
        terms = graph.node("Mul", rows, graph.constant(weights))
        sums = graph.node("ReduceSum", terms, graph.constant(np.array([2])), keepdims=0)
        output, width = graph.node("Add", sums, graph.constant(bias)), len(bias)
    return output, ["texts", width]


def _embeddings(graph: "_Graph", encoder: EncoderArrays) -> str:
    weights, architecture = encoder.weights, encoder.architecture
    positions = weights[layouts.POSITIONS][architecture.first_position :][: encoder.tokens.longest]
    for name in (layouts.TOKEN_TYPES, layouts.TASK_TYPES):
        if name in architecture.shapes:
            positions = positions + weights[name][0]
    length = graph.node("Shape", "ids", start=1)
    placed = graph.node("Slice", graph.constant(positions), graph.constant(np.array([0])), length)
    tagged = graph.node("Gather", graph.constant(encoder.tags), "tags")
    words = graph.lookup(weights[layouts.WORDS])
    summed = graph.node("Add", graph.node("Add", words, tagged), placed)
    states = graph.normalised(summed, layouts.EMBEDDING_NORM)
    widening = architecture.layout.widening
    return graph.linear(states, widening) if f"{widening}.weight" in weights else states


def _layer(graph: "_Graph", encoder: EncoderArrays, number: int, states: str) -> str:
    layout = encoder.architecture.layout
    at = f"{layout.layer.format(number)}."
    projections = [at + name for name in layout.attention]
    attended = graph.node(
        "MultiHeadAttention",
        *graph.products(states, *projections),
        graph.constant(np.concatenate([encoder.weights[f"{name}.bias"] for name in projections])),
        domain=_FUSED,
        num_heads=encoder.architecture.heads,
    )
    states = graph.residual(attended, at + layout.attention_out, states, at + layout.attention_norm)
    operator, domain = ACTIVATIONS[encoder.architecture.activation]
    expanded = graph.node(operator, graph.linear(states, at + layout.expansion), domain=domain)
    graph.activations.add(expanded)
    return graph.residual(expanded, at + layout.contraction, states, at + layout.output_norm)


class _Graph:
    """Nodes and constants as they are added. Values and layers both go by name."""

    def __init__(self, encoder: EncoderArrays, peaks: Sequence[np.ndarray] | None) -> None:
        self._weights, self._epsilon = encoder.weights, encoder.architecture.epsilon
        self._peaks = peaks
        self._evening: dict[str, np.ndarray] = {}
        self.activations: set[str] = set()
        self.normalisations: list[str] = []
        # Filled in place, as the helpers that assemble a model copy every weight twice.
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["texts", "tokens"])
            for name in ("ids", "tags")
        ]
        empty = helper.make_graph([], "encoder", inputs, [])
        self._model = helper.make_model(empty, opset_imports=versions, ir_version=8)

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"n{len(self._model.graph.node)}"
        self._model.graph.node.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, value: Any) -> str:
        name = f"c{len(self._model.graph.initializer)}"
        self._model.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def lookup(self, table: np.ndarray) -> str:
        if self._peaks is None:
            return self.node("Gather", self.constant(table), "ids")
        levels, scales = _in_levels(table, 127)
        rows = self.node("Gather", self.constant(levels), "ids")
        row_scales = self.node("Gather", self.constant(scales), "ids")
        return self.node("Mul", self.node("Cast", rows, to=TensorProto.FLOAT), row_scales)

    def products(self, states: str, *layers: str) -> list[str]:
        """`states` times each layer's weights, without the bias."""
        matrices = [self._weights[f"{layer}.weight"] for layer in layers]
        if self._peaks is None:
            return [self.node("MatMul", states, self.constant(matrix.T)) for matrix in matrices]
        if (evening := self._evening.get(states)) is not None:
            states = self.node("Mul", states, self.constant(1 / evening))
            matrices = [matrix * evening for matrix in matrices]
        if states in self.activations:
            # These go no lower than -0.17, so nearly all the levels can be positive.
            zero_level, least_peak, sizes = 16, 2.6, states
        else:
            zero_level, least_peak, sizes = 128, 1e-12, self.node("Abs", states)
        peak = self.node("ReduceMax", sizes, axes=[-1])
        peak = self.node("Max", peak, self.constant(np.float32(least_peak)))
        step = self.constant(np.float32(1 / (255 - zero_level)))
        zero = self.constant(np.uint8(zero_level))
        within_one = self.node("Mul", states, self.node("Reciprocal", peak))
        tokens, products = self.node("QuantizeLinear", within_one, step, zero), []
        for matrix in matrices:
            levels, scales = _in_levels(matrix, _WEIGHT_LEVELS)
            weights = (self.constant(levels.T), step, self.constant(scales[:, 0]), zero)
            product = self.node("MatMulIntegerToFloat", tokens, *weights, domain=_FUSED)
            products.append(self.node("Mul", product, peak))
        return products

    def linear(self, states: str, layer: str) -> str:
        bias = self.constant(self._weights[f"{layer}.bias"])
        return self.node("Add", *self.products(states, layer), bias)

    def normalised(self, states: str, norm: str) -> str:
        scale, shift = (self.constant(self._weights[f"{norm}.{n}"]) for n in ("weight", "bias"))
        output = self.node("LayerNormalization", states, scale, shift, epsilon=self._epsilon)
        # A few channels run far larger than the rest and would take all of a token's levels.
        # Half of that imbalance moves into the weights, as in SmoothQuant.
        if self._peaks is not None:
            self._evening[output] = np.sqrt(self._peaks[len(self.normalisations)].clip(min=1e-3))
        self.normalisations.append(output)
        return output

    def residual(self, states: str, layer: str, skipped: str, norm: str) -> str:
        return self.normalised(self.node("Add", self.linear(states, layer), skipped), norm)

    def serialised(self, outputs: Sequence[tuple[str, Sequence[str | int]]]) -> bytes:
        self._model.graph.output.extend(
            helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in outputs
        )
        return self._model.SerializeToString()


def _in_levels(weights: np.ndarray, levels: int) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers and a scale for each row."""
    peaks = np.maximum(weights.max(axis=1), -weights.min(axis=1))[:, None]
    scales, whole = peaks.clip(min=1e-12) / np.float32(levels), np.empty(weights.shape, np.int8)
    for start in range(0, len(weights), 4096):  # a multilingual vocabulary is 400 MB in float
        rows = slice(start, start + 4096)
        whole[rows] = np.rint(weights[rows] / scales[rows])
    return whole, scales
