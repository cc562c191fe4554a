"""Where each BERT-family architecture keeps the same parts, and how large they are."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

WORDS = "embeddings.word_embeddings.weight"
POSITIONS = "embeddings.position_embeddings.weight"
TOKEN_TYPES = "embeddings.token_type_embeddings.weight"
TASK_TYPES = "embeddings.task_type_embeddings.weight"
EMBEDDING_NORM = "embeddings.LayerNorm"


@dataclass(frozen=True)
class ModuleLayout:
    """Module paths; those from `attention` on are inside a layer."""

    positions_follow_padding: bool = False  # RoBERTa's first position is its padding id plus one
    widening: str = "embeddings_project"  # present when embeddings are narrower than the layers
    layer: str = "encoder.layer.{}"
    attention: tuple[str, ...] = (
        "attention.self.query",
        "attention.self.key",
        "attention.self.value",
    )
    attention_out: str = "attention.output.dense"
    attention_norm: str = "attention.output.LayerNorm"
    expansion: str = "intermediate.dense"
    contraction: str = "output.dense"
    output_norm: str = "output.LayerNorm"


LAYOUTS = {
    **dict.fromkeys(("bert", "electra", "ernie"), ModuleLayout()),
    **dict.fromkeys(("roberta", "xlm-roberta"), ModuleLayout(positions_follow_padding=True)),
    "distilbert": ModuleLayout(
        layer="transformer.layer.{}",
        attention=("attention.q_lin", "attention.k_lin", "attention.v_lin"),
        attention_out="attention.out_lin",
        attention_norm="sa_layer_norm",
        expansion="ffn.lin1",
        contraction="ffn.lin2",
        output_norm="output_layer_norm",
    ),
    "albert": ModuleLayout(
        widening="encoder.embedding_hidden_mapping_in",
        layer="encoder.albert_layer_groups.0.albert_layers.0",
        attention=("attention.query", "attention.key", "attention.value"),
        attention_out="attention.dense",
        attention_norm="attention.LayerNorm",
        expansion="ffn",
        contraction="ffn_output",
        output_norm="full_layer_layer_norm",
    ),
}
_DISTILBERT_NAMES = {
    "dim": "hidden_size",
    "n_layers": "num_hidden_layers",
    "n_heads": "num_attention_heads",
    "hidden_dim": "intermediate_size",
    "activation": "hidden_act",
}


@dataclass(frozen=True)
class Architecture:
    """What an encoder's config.json says of its computation, under one set of names."""

    layout: ModuleLayout
    depth: int
    width: int
    heads: int
    activation: str
    epsilon: float
    first_position: int
    shapes: Mapping[str, tuple[int, ...]]  # of every weight that it computes with

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        """Raises KeyError, TypeError or ValueError for a config that lacks a size."""
        kind = config["model_type"]
        sizes = {_DISTILBERT_NAMES.get(name, name): value for name, value in config.items()}
        layout, padding = LAYOUTS[kind], config.get("pad_token_id")
        depth, width, heads = (
            int(sizes[name]) for name in ("num_hidden_layers", "hidden_size", "num_attention_heads")
        )
        if not 0 < depth < 1000 or heads < 1 or width % heads:
            raise ValueError("num_hidden_layers, num_attention_heads")
        return cls(
            layout,
            depth,
            width,
            heads,
            sizes.get("hidden_act", "gelu_new" if kind == "albert" else "gelu"),
            float(sizes.get("layer_norm_eps", 1e-12)),
            (2 if padding is None else padding + 1) * layout.positions_follow_padding,
            _weight_shapes(kind, sizes, depth, width),
        )


def _weight_shapes(
    kind: str, sizes: Mapping[str, Any], depth: int, width: int
) -> dict[str, tuple[int, ...]]:
    layout, inner = LAYOUTS[kind], sizes["intermediate_size"]
    narrow = sizes.get("embedding_size", 128) if kind in ("albert", "electra") else width
    tables = {WORDS: sizes["vocab_size"], POSITIONS: sizes["max_position_embeddings"]}
    if kind != "distilbert":
        tables[TOKEN_TYPES] = sizes.get("type_vocab_size", 2)
    if sizes.get("use_task_id"):
        tables[TASK_TYPES] = sizes.get("task_type_vocab_size", 3)
    modules: dict[str, tuple[int, ...]] = {EMBEDDING_NORM: (narrow,)}
    if kind == "albert" or narrow != width:
        modules[layout.widening] = (width, narrow)
    in_a_layer: dict[str, tuple[int, ...]] = {
        **dict.fromkeys((*layout.attention, layout.attention_out), (width, width)),
        **dict.fromkeys((layout.attention_norm, layout.output_norm), (width,)),
        layout.expansion: (inner, width),
        layout.contraction: (width, inner),
    }
    for number in range(depth):
        modules |= {f"{layout.layer.format(number)}.{n}": s for n, s in in_a_layer.items()}
    return {
        **{name: (rows, narrow) for name, rows in tables.items()},
        **{f"{name}.weight": shape for name, shape in modules.items()},
        **{f"{name}.bias": shape[:1] for name, shape in modules.items()},
    }
