"""Where each BERT-family architecture keeps the same parts."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Layout:
    """Module paths; those from `attention` on are inside a layer."""

    first_position: int = 0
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


_BERT = Layout()
_ROBERTA = replace(_BERT, first_position=2)
LAYOUTS = {
    "bert": _BERT,
    "electra": _BERT,
    "ernie": _BERT,
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
    "distilbert": Layout(
        layer="transformer.layer.{}",
        attention=("attention.q_lin", "attention.k_lin", "attention.v_lin"),
        attention_out="attention.out_lin",
        attention_norm="sa_layer_norm",
        expansion="ffn.lin1",
        contraction="ffn.lin2",
        output_norm="output_layer_norm",
    ),
    "albert": Layout(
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
