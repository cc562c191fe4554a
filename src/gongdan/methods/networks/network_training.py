"""Training a network on the shared loop, and tracing it into one that serves without torch."""

import io
import warnings
from collections.abc import Callable, Sequence

import numpy as np
import torch

from gongdan.encoder import loop
from gongdan.encoder.gate import quality
from gongdan.encoder.runtime import Row, ServedNetwork, stacked
from gongdan.errors import SetupError
from gongdan.learning.held_out import HeldOut, Split
from gongdan.methods.networks.architectures.frames import Network

_ROWS_CHECKED = 8


def fit_network(
    build: Callable[[], Network],
    rows: Sequence[Row],
    targets: np.ndarray,
    split: Split,
    plan: loop.TrainingPlan,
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


def tensors(rows: Sequence[Row], device: torch.device | str) -> tuple[torch.Tensor, ...]:
    """The rows' padded inputs and lengths, on a device."""
    return tuple(torch.from_numpy(array).to(device) for array in stacked(rows))


def trace(network: Network, samples: Sequence[Row]) -> ServedNetwork:
    """Traced on the longest sample, and checked on them all."""
    network, graph = network.cpu().eval(), io.BytesIO()
    with torch.no_grad(), warnings.catch_warnings():
        # They are about batch sizes fixed by tracing, and a served call always has one row.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network,
            tensors([max(samples, key=lambda row: len(row[0]))], "cpu"),
            graph,  # type: ignore[arg-type]
            input_names=["inputs", "lengths"],
            dynamic_axes={"inputs": {1: "tokens"}},
            opset_version=17,
            dynamo=False,  # the newer exporter fixes a recurrent layer's length
        )
        expected = network(*tensors(samples, "cpu"))[0].numpy()
    served = ServedNetwork(graph.getvalue())
    if not np.allclose(served.scores(samples), expected, rtol=0.01, atol=0.01):
        raise SetupError("methods.export_disagrees")
    return served
