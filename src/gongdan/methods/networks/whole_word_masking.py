"""Adapting an encoder to a desk's own texts by whole-word masking."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import transformers

from gongdan.encoder import loop
from gongdan.encoder.pretrained import Encoder
from gongdan.encoder.tokens import Tokens
from gongdan.text.folding import tidy
from gongdan.text.words import tagged

IGNORED = -100  # the label of a token that is not to be guessed
_MASKED_SHARE = 0.15
_LEARNING_RATE = 3e-5  # for an encoder 768 wide


def mask_words(
    words: Sequence[Sequence[int]], mask: int, vocabulary: int, rng: np.random.Generator
) -> tuple[list[int], list[int]]:
    """Tokens and labels. Of the chosen words, 80% are masked, 10% random and 10% left alone."""
    chosen = rng.permutation(len(words))[: max(1, round(_MASKED_SHARE * len(words)))]
    ids, labels = list[int](), list[int]()
    for place, word in enumerate(words):
        fate = rng.random() if place in chosen else 1
        if fate < 0.8:
            ids += [mask] * len(word)
        else:
            ids += rng.integers(vocabulary, size=len(word)).tolist() if fate < 0.9 else word
        labels += word if place in chosen else [IGNORED] * len(word)
    return ids, labels


def adapt(
    source: Path, texts: Sequence[str], target: Path, epochs: float, seed: int, deadline: float
) -> None:
    """Write the encoder in `source`, trained further on `texts`, to the folder `target`."""
    tokens, tokenizer = (
        Encoder(source, 1).tokens,
        transformers.AutoTokenizer.from_pretrained(source),
    )
    worded = list(filter(None, (_words(text, tokens) for text in texts)))
    model = transformers.AutoModelForMaskedLM.from_pretrained(
        source, dtype=torch.float32, attn_implementation="eager"
    )
    rng = np.random.default_rng(seed)

    def loss(rows: loop.Rows) -> torch.Tensor:
        masked = [mask_words(worded[r], tokenizer.mask_token_id, len(tokenizer), rng) for r in rows]
        ids = _padded([tokens.piece(ids).ids for ids, _ in masked])
        labels = _padded([[IGNORED, *labels, IGNORED] for _, labels in masked])
        return model(ids.clamp(min=0), attention_mask=ids != IGNORED, labels=labels).loss

    lengths = [sum(map(len, words)) for words in worded]
    rate = _LEARNING_RATE * 768 / model.config.hidden_size
    loop.train(model, loss, lengths, loop.Plan(epochs, rate, 32, seed, deadline, head_speed=1))
    model.save_pretrained(target)
    tokenizer.save_pretrained(target)


def _words(text: str, tokens: Tokens) -> list[list[int]]:
    words = list(filter(None, tokens.plain([word for word, _ in tagged(tidy(text))])))
    return words[: np.searchsorted(np.cumsum([*map(len, words)]), tokens.longest - 2, "right")]


def _padded(rows: list[list[int]]) -> torch.Tensor:
    longest = max(map(len, rows))
    return torch.tensor(
        [row + [IGNORED] * (longest - len(row)) for row in rows], device=loop.device()
    )
