"""Preparing a network's input vectors from the training texts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import nn

from gongdan.encoder import loop
from gongdan.encoder.checkpoint import Checkpoint
from gongdan.encoder.export import export
from gongdan.encoder.source import TO_FINE_TUNE, encoder_folder
from gongdan.learning.training_options import Options
from gongdan.methods.glove import train_glove
from gongdan.methods.networks.readers import (
    FIRST_WORD,
    LONGEST_QUESTION,
    PAUSE_MARK,
    EncoderReader,
    Reader,
    WordReader,
    spoken,
)
from gongdan.methods.word_vectors import WordVectors, read_vectors, tf_idf_vectors, train_vectors

_MOST_WORDS = 100_000


@dataclass(frozen=True)
class InputVectors:
    """How a network reads texts, and the vectors that it starts from."""

    reader: Reader
    width: int
    table: np.ndarray | None = None  # a vector for each word number

    def embedding(self, tuned: bool) -> nn.Module:
        """The layer from the reader's output to vectors; `tuned` lets it learn."""
        if self.table is None:
            return nn.Identity()
        return nn.Embedding.from_pretrained(torch.tensor(self.table), freeze=not tuned)


def word_inputs(texts: Sequence[str], kind: str, longest: int, seed: int) -> InputVectors:
    """`kind` is word2vec, glove, tf-idf or a file."""
    found = _word_vectors([[w for w in spoken(t) if w != PAUSE_MARK] for t in texts], kind, seed)
    words, vectors = found.words[:_MOST_WORDS], found.vectors[:_MOST_WORDS]
    if kind != "tf-idf":
        # A rare word's vector is short, and would be drowned by the common words around it.
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6
        vectors = vectors / lengths * vectors.shape[1] ** 0.5 / 2
    table = np.vstack([np.zeros((FIRST_WORD, vectors.shape[1])), vectors]).astype(np.float32)
    return InputVectors(WordReader(words, longest), table.shape[1], table)


def _word_vectors(sentences: list[list[str]], kind: str, seed: int) -> WordVectors:
    if kind == "word2vec":
        return train_vectors(sentences, seed, skip_gram=False)
    if kind == "glove":
        return train_glove(sentences, seed)
    return tf_idf_vectors(sentences) if kind == "tf-idf" else read_vectors(Path(kind))


def encoder_inputs(texts: Sequence[str], options: Options) -> InputVectors:
    """A frozen encoder's token vectors, after adapting it to `texts` if the settings say so."""
    checkpoint = Checkpoint.read(encoder_folder(options.encoder or TO_FINE_TUNE))
    if epochs := options.settings["adapt"]:
        from gongdan.methods.networks.whole_word_masking import adapt

        with loop.seeded(options.seed):
            checkpoint = adapt(checkpoint, texts, epochs, options.seed, options.halfway)
    samples = checkpoint.tokens.cut(texts[:500], LONGEST_QUESTION)
    served, _ = export(replace(checkpoint.arrays(), pooling="none"), samples)
    return InputVectors(EncoderReader(served), served.width)
