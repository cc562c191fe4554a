"""Tuning a sentence encoder on labelled pairs."""

import numpy as np
import torch
from torch import nn

from gongdan.encoder import loop
from gongdan.encoder.pretrained import Encoder
from gongdan.learning.training_options import Options
from gongdan.match.pairs import Pairs

_INVERSE_TEMPERATURE = 20.0
_EPOCHS = 3.0
_MOST_PAIRS_READ = 40_000


def tune_on_pairs(encoder: Encoder, pairs: Pairs, options: Options) -> None:
    """A text should pick its partner out of the batch, and same pairs should outrank others."""
    pieces, starts = encoder.tokens.windows(pairs.firsts + pairs.seconds)
    firsts, seconds = np.split(starts[:-1], 2)
    same = torch.from_numpy(pairs.same == 1).to(loop.device())
    meanings = torch.from_numpy(pairs.meanings()).to(loop.device())

    def loss(rows: loop.Rows) -> torch.Tensor:
        batch = [pieces[at] for at in (*firsts[rows], *seconds[rows])]
        vectors = torch.empty(len(batch), encoder.width, device=loop.device())
        # Two passes of similar lengths waste less on padding than one.
        for half in np.array_split(np.argsort([len(piece.ids) for piece in batch]), 2):
            vectors[half] = nn.functional.normalize(encoder([batch[at] for at in half]))
        with torch.autocast(loop.device().type, enabled=False):
            scores = _INVERSE_TEMPERATURE * vectors @ vectors.T
        own = torch.arange(len(batch), device=scores.device)
        partner, meaning = own.roll(len(rows)), meanings[:, rows].flatten()
        rivals = (meaning[:, None] != meaning) | (own == partner[:, None])
        picking = nn.functional.cross_entropy(
            scores.masked_fill(~rivals, -1e4), partner, reduction="none"
        )
        alike, paired = same[rows], scores[own, partner][: len(rows)]
        gaps = (paired[~alike] - paired[alike][:, None]).flatten()
        ordering = torch.cat([gaps, gaps.new_zeros(1)]).logsumexp(0)
        return (picking * alike.repeat(2)).sum() / (2 * alike.sum()).clamp(min=1) + 0.2 * ordering

    lengths = [
        len(pieces[a].ids) + len(pieces[b].ids) for a, b in zip(firsts, seconds, strict=True)
    ]
    epochs = min(_EPOCHS, _MOST_PAIRS_READ / len(lengths))
    rate = 2e-4 * 384 / encoder.width
    loop.train(
        encoder, loss, lengths, loop.TrainingPlan(epochs, rate, 64, options.seed, options.deadline)
    )
