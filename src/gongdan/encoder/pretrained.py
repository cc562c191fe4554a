"""A pretrained BERT-family encoder, cut to a depth, with its pooling and an optional head."""

import json
from collections.abc import Sequence
from pathlib import Path

import torch
import transformers
from safetensors import SafetensorError
from torch import nn

from gongdan.encoder.layouts import LAYOUTS
from gongdan.encoder.tokens import SECOND_TEXT, TAGS, Piece, Tokens
from gongdan.errors import SetupError
from gongdan.text.folding import fold_table

_LONGEST = 256


class Encoder(nn.Module):
    def __init__(self, folder: Path, depth: int | None = None, plain: bool = False) -> None:
        """`plain` tunes by the textbook, with dropout and the word embeddings."""
        super().__init__()
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            config = transformers.AutoConfig.from_pretrained(folder)
            if config.model_type not in LAYOUTS:
                raise ValueError(f"it is a {config.model_type}, not one of {', '.join(LAYOUTS)}")
            self.full_depth: int = config.num_hidden_layers
            self.depth = config.num_hidden_layers = min(depth or self.full_depth, self.full_depth)
            # On a CPU, the fused attention is several times slower to train through.
            self.body = transformers.AutoModel.from_pretrained(
                folder, config=config, dtype=torch.float32, attn_implementation="eager"
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder).backend_tokenizer
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise SetupError(f"Cannot load {folder} as a BERT-family encoder: {error}") from error
        self.layout = LAYOUTS[config.model_type]
        usable = config.max_position_embeddings - self.layout.first_position
        self.tokens = Tokens(tokenizer.to_str(), min(_LONGEST, usable), fold_table())
        # Cutting layers leaves the first token with nothing learned to say.
        self.first_token_pooling = self.depth == self.full_depth and _pools_first_token(folder)
        self.head: nn.Module = nn.Identity()
        self.pooled = True  # else one output a token
        self.width: int = config.hidden_size

        words = self.body.get_input_embeddings().requires_grad_(plain)
        self.tags = nn.Parameter(torch.zeros(TAGS, words.embedding_dim))
        types = getattr(self.body.embeddings, "token_type_embeddings", None)
        if types is not None and types.num_embeddings > 1:
            self.tags.data[SECOND_TEXT::2] = types.weight.data[1] - types.weight.data[0]
        for module in self.body.modules():
            if isinstance(module, nn.Dropout) and not plain:
                module.p = 0.0  # drawing the masks is slow on a CPU, and these runs are short

    def forward(self, pieces: Sequence[Piece]) -> torch.Tensor:
        states, mask = self.states(pieces)
        last = states[self.depth]
        return self.head(self.pool(last, mask) if self.pooled else last[mask]).float()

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
        if self.first_token_pooling:
            return states[:, 0]
        return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def _pools_first_token(folder: Path) -> bool:
    """What a sentence-transformers folder declares; other encoders take the mean."""
    declared = folder / "1_Pooling" / "config.json"
    pooling = json.loads(declared.read_bytes()) if declared.is_file() else {}
    return bool(pooling.get("pooling_mode_cls_token")) or pooling.get("pooling_mode") == "cls"
