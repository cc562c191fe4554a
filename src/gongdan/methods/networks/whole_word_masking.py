"""Adapting an encoder to a desk's own texts by whole-word masking."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer

from gongdan.encoder import loop
from gongdan.encoder.checkpoint import Checkpoint
from gongdan.encoder.pretrained import plain_weights, torch_model
from gongdan.encoder.tokens import Tokens
from gongdan.errors import SetupError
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
    checkpoint: Checkpoint, texts: Sequence[str], epochs: float, seed: int, deadline: float
) -> Checkpoint:
    """The encoder, trained further to guess the hidden words of `texts`."""
    tokens, vocabulary = checkpoint.tokens, Tokenizer.from_str(checkpoint.tokens.description)
    mask = vocabulary.token_to_id("[MASK]") or vocabulary.token_to_id("<mask>")
    if mask is None:
        raise SetupError("methods.no_mask_token")
    worded = list(filter(None, (_words(text, tokens) for text in texts)))
    depth = checkpoint.architecture.depth
    model = torch_model(checkpoint, transformers.MODEL_FOR_MASKED_LM_MAPPING, depth)
    rng = np.random.default_rng(seed)

    def loss(rows: loop.Rows) -> torch.Tensor:
        masked = [mask_words(worded[r], mask, vocabulary.get_vocab_size(), rng) for r in rows]
        ids = _padded([tokens.piece(ids).ids for ids, _ in masked])
        labels = _padded([[IGNORED, *labels, IGNORED] for _, labels in masked])
        return model(ids.clamp(min=0), attention_mask=ids != IGNORED, labels=labels).loss

    lengths = [sum(map(len, words)) for words in worded]
    rate = _LEARNING_RATE * 768 / model.config.hidden_size
    loop.train(
        model, loss, lengths, loop.TrainingPlan(epochs, rate, 32, seed, deadline, head_speed=1)
    )
    return replace(checkpoint, weights=plain_weights(model.base_model))


def _words(text: str, tokens: Tokens) -> list[list[int]]:
    words = list(filter(None, tokens.plain([word for word, _ in tagged(tidy(text))])))
    return words[: np.searchsorted(np.cumsum([*map(len, words)]), tokens.longest - 2, "right")]


def _padded(rows: list[list[int]]) -> torch.Tensor:
    longest = max(map(len, rows))
    return torch.tensor(
        [row + [IGNORED] * (longest - len(row)) for row in rows], device=loop.device()
    )
