"""GloVe (Pennington, Socher and Manning, 2014), trained on the shared loop."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.sparse import coo_array
from torch import nn

from gongdan.encoder import loop
from gongdan.methods.word_vectors import DIMENSIONS, WordVectors, by_frequency

_WINDOW, _FULL_WEIGHT_AT, _WEIGHT_POWER = 10, 10, 0.75
_MOST_WORDS = 50_000
_CELLS_TO_READ = 6_000_000


def co_occurrences(sentences: Sequence[Sequence[str]], words: Sequence[str]) -> coo_array:
    """Two words d places apart in a sentence count 1 / d, in both directions."""
    number = {word: place for place, word in enumerate(words)}
    gap = [-1] * _WINDOW
    stream = np.array([n for s in sentences for n in (*(number.get(w, -1) for w in s), *gap)])
    counts = coo_array((len(words), len(words)))
    for distance in range(1, _WINDOW + 1):
        sides = np.stack([stream[:-distance], stream[distance:]])
        sides = sides[:, (sides >= 0).all(axis=0)]
        counts += coo_array((np.full(sides.shape[1], 1 / distance), tuple(sides)), counts.shape)
    return (counts + counts.T).tocoo()


def train_glove(sentences: Sequence[Sequence[str]], seed: int) -> WordVectors:
    """Centred GloVe vectors for the commonest words of the sentences."""
    words = by_frequency(sentences)[:_MOST_WORDS]
    counts = co_occurrences(sentences, words)
    cells = torch.tensor(np.stack([counts.row, counts.col + len(words)]), device=loop.device())
    seen = torch.tensor(counts.data, dtype=torch.float32, device=loop.device())
    weights, logs = (seen / _FULL_WEIGHT_AT).clamp(max=1) ** _WEIGHT_POWER, seen.log()

    def loss(rows: loop.Rows) -> torch.Tensor:
        chosen = torch.tensor(rows, device=cells.device)
        word, context = table(cells[:, chosen])
        guess = (word[:, 1:] * context[:, 1:]).sum(1) + word[:, 0] + context[:, 0]
        return (weights[chosen] * (guess - logs[chosen]).square()).mean()

    with loop.seeded(seed):
        table = nn.Embedding(2 * len(words), 1 + DIMENSIONS)  # words, then contexts; bias first
        nn.init.normal_(table.weight, std=0.02)
        if counts.nnz:
            epochs = float(np.clip(_CELLS_TO_READ / counts.nnz, 3, 30))
            plan = loop.TrainingPlan(epochs, 0.01, 4096, seed, head_speed=1)
            loop.train(table, loss, [1] * counts.nnz, plan)
    vectors = np.add(*np.split(table.weight.detach().cpu().numpy()[:, 1:], 2))
    return WordVectors(words, vectors - vectors.mean(axis=0))
