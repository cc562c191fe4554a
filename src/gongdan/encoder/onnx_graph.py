"""An encoder as an ONNX graph of fused operators, in float or in 8 bits.

The graph is written directly rather than traced. That takes a second, leaves no mask or shape
arithmetic to run, and allows a quantisation that looks at one token at a time.
"""

from typing import Any

import numpy as np
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import nn

from gongdan.encoder.pretrained import Encoder
from gongdan.encoder.runtime import EVERY_TOKEN

Peaks = dict[nn.Module, torch.Tensor]

_FUSED = "com.microsoft"
# Weights take 7 bits: at 8, x86 processors without VNNI overflow, and would answer differently.
_WEIGHT_LEVELS = 63
_ACTIVATIONS = {"relu": ("Relu", ""), "gelu": ("Gelu", _FUSED), "gelu_new": ("FastGelu", _FUSED)}


def encoder_graph(encoder: Encoder, peaks: Peaks | None) -> bytes:
    """In 8 bits when given `peaks`: each normalisation's largest outputs on sample texts."""
    graph, body, layout = _Graph(peaks), encoder.body, encoder.layout
    states = _embeddings(graph, encoder)
    activation = getattr(body.config, "hidden_act", None) or body.config.activation
    operator, domain = _ACTIVATIONS.get(activation, _ACTIVATIONS["gelu"])
    for number in range(encoder.depth):
        part = body.get_submodule(layout.layer.format(number)).get_submodule
        projections = [part(name) for name in layout.attention]
        attended = graph.node(
            "MultiHeadAttention",
            *graph.products(states, *projections),
            graph.constant(torch.cat([projection.bias for projection in projections])),
            domain=_FUSED,
            num_heads=body.config.num_attention_heads,
        )
        states = graph.residual(
            attended, part(layout.attention_out), states, part(layout.attention_norm)
        )
        expanded = graph.node(operator, graph.linear(states, part(layout.expansion)), domain=domain)
        graph.activations.add(expanded)
        states = graph.residual(
            expanded, part(layout.contraction), states, part(layout.output_norm)
        )

    if not encoder.pooled:
        output = graph.node("Reshape", states, graph.constant(np.array([-1, encoder.width])))
        return graph.serialised(output, [EVERY_TOKEN, encoder.width])
    if encoder.first_token_pooling:
        output = graph.node("Gather", states, graph.constant(np.int64(0)), axis=1)
    else:
        # Unlike ReduceMean, this sums in the same order whatever the batch's size.
        by_channel = graph.node("Transpose", states, perm=[0, 2, 1])
        output = graph.node("Flatten", graph.node("GlobalAveragePool", by_channel))
    width = encoder.width
    if isinstance(encoder.head, nn.Linear):
        # A product and a sum: a float matrix product rounds differently with the batch's size.
        rows = graph.node("Unsqueeze", output, graph.constant(np.array([1])))
        terms = graph.node("Mul", rows, graph.constant(encoder.head.weight))
        sums = graph.node("ReduceSum", terms, graph.constant(np.array([2])), keepdims=0)
        output, width = (
            graph.node("Add", sums, graph.constant(encoder.head.bias)),
            len(encoder.head.bias),
        )
    return graph.serialised(output, ["texts", width])


def _embeddings(graph: "_Graph", encoder: Encoder) -> str:
    parts, first = encoder.body.embeddings, encoder.layout.first_position
    positions = parts.position_embeddings.weight[first : first + encoder.tokens.longest]
    for name in ("token_type_embeddings", "task_type_embeddings"):
        if hasattr(parts, name):
            positions = positions + getattr(parts, name).weight[0]
    length = graph.node("Shape", "ids", start=1)
    placed = graph.node("Slice", graph.constant(positions), graph.constant(np.array([0])), length)
    tagged = graph.node("Gather", graph.constant(encoder.tags), "tags")
    summed = graph.node(
        "Add", graph.node("Add", graph.lookup(parts.word_embeddings), tagged), placed
    )
    states = graph.normalised(summed, parts.LayerNorm)
    widening = dict(encoder.body.named_modules()).get(encoder.layout.widening)
    return graph.linear(states, widening) if widening else states


class _Graph:
    def __init__(self, peaks: Peaks | None) -> None:
        self._quantised, self._peaks = peaks is not None, peaks or {}
        self._evening: dict[str, torch.Tensor] = {}
        self.activations: set[str] = set()
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, value: Any) -> str:
        array = value.detach().cpu().numpy() if isinstance(value, torch.Tensor) else value
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(array), name))
        return name

    def lookup(self, table: nn.Embedding) -> str:
        if not self._quantised:
            return self.node("Gather", self.constant(table.weight), "ids")
        levels, scales = _in_levels(table.weight, 127)
        rows = self.node("Gather", self.constant(levels), "ids")
        row_scales = self.node("Gather", self.constant(scales), "ids")
        return self.node("Mul", self.node("Cast", rows, to=TensorProto.FLOAT), row_scales)

    def products(self, states: str, *layers: Any) -> list[str]:
        """`states` times each layer's weights, without the bias."""
        if not self._quantised:
            return [self.node("MatMul", states, self.constant(layer.weight.T)) for layer in layers]
        evening = self._evening.get(states, torch.ones(()))
        if evening.ndim:
            states = self.node("Mul", states, self.constant(1 / evening))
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
        for layer in layers:
            levels, scales = _in_levels(layer.weight * evening, _WEIGHT_LEVELS)
            weights = (self.constant(levels.T), step, self.constant(scales[:, 0]), zero)
            product = self.node("MatMulIntegerToFloat", tokens, *weights, domain=_FUSED)
            products.append(self.node("Mul", product, peak))
        return products

    def linear(self, states: str, layer: Any) -> str:
        return self.node("Add", *self.products(states, layer), self.constant(layer.bias))

    def normalised(self, states: str, norm: Any) -> str:
        scale, shift = self.constant(norm.weight), self.constant(norm.bias)
        output = self.node("LayerNormalization", states, scale, shift, epsilon=norm.eps)
        # A few channels run far larger than the rest and would take all of a token's levels.
        # Half of that imbalance moves into the weights, as in SmoothQuant.
        if norm in self._peaks:
            self._evening[output] = self._peaks[norm].clamp(min=1e-3).sqrt()
        return output

    def residual(self, states: str, layer: Any, skipped: str, norm: Any) -> str:
        return self.normalised(self.node("Add", self.linear(states, layer), skipped), norm)

    def serialised(self, output: str, shape: list[str | int]) -> bytes:
        describe = helper.make_tensor_value_info
        inputs = [
            describe(name, TensorProto.INT64, ["texts", "tokens"]) for name in ("ids", "tags")
        ]
        outputs = [describe(output, TensorProto.FLOAT, shape)]
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()


def _in_levels(weights: torch.Tensor, levels: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Whole numbers and a scale for each row."""
    scales = weights.detach().abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / levels
    return (weights.detach() / scales).round_().to(torch.int8), scales
