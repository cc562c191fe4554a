"""Training a network on the shared loop, and exporting it."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from gongdan.encoder import loop
from gongdan.encoder.gate import quality
from gongdan.encoder.runtime import Row, ServedNetwork
from gongdan.learning.held_out import HeldOut, Split
from gongdan.methods.networks.architectures.frames import Network
from gongdan.methods.networks.tracing import tensors, trace

_ROWS_CHECKED = 8


def fit_network(
    build: Callable[[], Network],
    rows: Sequence[Row],
    targets: np.ndarray,
    split: Split,
    plan: loop.Plan,
) -> tuple[ServedNetwork, HeldOut]:
    """The network at its best epoch, and its served scores for the held-out rows."""
    train, held = ([rows[row] for row in side] for side in split)
    answers = torch.from_numpy(targets[split.train]).to(loop.device())

    def loss(batch: loop.Rows) -> torch.Tensor:
        inputs, lengths = tensors([train[row] for row in batch], loop.device())
        return network.loss(inputs, lengths, answers[batch])

    def held_scores(batch: loop.Rows) -> torch.Tensor:
        return network(*tensors([held[row] for row in batch], loop.device()))[0]

    def validate() -> float:
        return quality(loop.infer(network, held_scores, _lengths(held)), targets[split.test], 1)

    with loop.seeded(plan.seed):
        network = build()
        epochs = loop.train(network, loss, _lengths(train), plan, validate)
    served = trace(network, held[:_ROWS_CHECKED])
    return served, HeldOut(
        split.test, served.scores(held), {"epochs": round(epochs, 2)}, split.train
    )


def _lengths(rows: Sequence[Row]) -> list[int]:
    return [max(map(len, row)) for row in rows]
