"""A pretrained BERT-family encoder in torch, cut to a depth, with its pooling and a head."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import nn

from gongdan.encoder.checkpoint import Checkpoint
from gongdan.encoder.export import export
from gongdan.encoder.onnx_graph import EncoderArrays, Pooling
from gongdan.encoder.runtime import ServedEncoder
from gongdan.encoder.tokens import Piece


def torch_model(checkpoint: Checkpoint, classes: Mapping[type, Any], depth: int) -> Any:
    """A checkpoint's first layers, as the model of its kind among transformers' own `classes`."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config = transformers.CONFIG_MAPPING[checkpoint.config["model_type"]].from_dict(
        # These two can name code to fetch and run.
        {
            name: value
            for name, value in checkpoint.config.items()
            if name not in ("auto_map", "quantization_config") and not name.startswith("_")
        }
    )
    config.num_hidden_layers = depth
    return classes[type(config)].from_pretrained(
        None,
        config=config,
        state_dict={name: torch.from_numpy(array) for name, array in checkpoint.weights.items()},
        dtype=torch.float32,
        attn_implementation="eager",  # on a CPU, the fused one is several times slower to train
    )


def plain_weights(body: nn.Module) -> dict[str, np.ndarray]:
    """A torch model's weights as arrays, by name."""
    return {name: _array(weights) for name, weights in body.state_dict().items()}


class Encoder(nn.Module):
    """An encoder to tune, from a folder or a checkpoint, with at most `depth` layers.

    `plain` tunes by the textbook, with dropout and the word embeddings.
    """

    def __init__(
        self, source: Path | Checkpoint, depth: int | None = None, plain: bool = False
    ) -> None:
        super().__init__()
        checkpoint = source if isinstance(source, Checkpoint) else Checkpoint.read(source)
        self.architecture, self.tokens = checkpoint.architecture, checkpoint.tokens
        full_depth, self.width = self.architecture.depth, self.architecture.width
        self.depth = min(depth or full_depth, full_depth)
        self.body = torch_model(checkpoint, transformers.MODEL_MAPPING, self.depth)
        # Cutting layers leaves the first token with nothing learned to say.
        self.pooling: Pooling = checkpoint.pooling if self.depth == full_depth else "mean"
        self.head: nn.Module = nn.Identity()
        self.tags = nn.Parameter(torch.from_numpy(checkpoint.first_tags()))
        self.body.get_input_embeddings().requires_grad_(plain)
        for module in self.body.modules():
            if isinstance(module, nn.Dropout) and not plain:
                module.p = 0.0  # drawing the masks is slow on a CPU, and these runs are short

    def forward(self, pieces: Sequence[Piece]) -> torch.Tensor:
        """The head's output for each piece."""
        states, mask = self.states(pieces)
        return self.head(self.pool(states[self.depth], mask)).float()

    def states(self, pieces: Sequence[Piece]) -> tuple[Sequence[torch.Tensor], torch.Tensor]:
        """The token vectors before the first layer and after each, and the mask of real tokens."""
        longest = max(len(piece.ids) for piece in pieces)
        padded = [[row + [-1] * (longest - len(row)) for row in piece] for piece in pieces]
        ids, tags = torch.tensor(padded, device=self.tags.device).unbind(1)
        mask = ids >= 0
        tagged = nn.functional.embedding(tags.clamp(min=0), self.tags)
        embedded = self.body.get_input_embeddings()(ids.clamp(min=0)) + tagged
        output = self.body(inputs_embeds=embedded, attention_mask=mask, output_hidden_states=True)
        return output.hidden_states, mask

    def pool(self, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        """One vector a piece, from its tokens' vectors."""
        if self.pooling == "first":
            return states[:, 0]
        return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)

    def export(self, samples: Sequence[Piece]) -> tuple[ServedEncoder, str]:
        """The encoder that serves without torch, checked against this one, and its format."""
        head = self.head
        arrays = EncoderArrays(
            replace(self.architecture, depth=self.depth),
            plain_weights(self.body),
            _array(self.tags),
            self.tokens,
            self.pooling,
            (_array(head.weight), _array(head.bias)) if isinstance(head, nn.Linear) else None,
        )
        return export(arrays, samples, self.eval()._outputs)

    @torch.no_grad()
    def _outputs(self, pieces: Sequence[Piece]) -> np.ndarray:
        return _array(torch.cat([self(pieces[at : at + 16]) for at in range(0, len(pieces), 16)]))


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().cpu().numpy()
