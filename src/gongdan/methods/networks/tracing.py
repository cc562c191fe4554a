"""Turning a trained network into one that serves without torch."""

import io
import warnings
from collections.abc import Sequence

import numpy as np
import torch

from gongdan.encoder.runtime import Row, ServedNetwork, stacked
from gongdan.errors import SetupError
from gongdan.methods.networks.architectures.frames import Network


def tensors(rows: Sequence[Row], device: torch.device | str) -> tuple[torch.Tensor, ...]:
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
        raise SetupError(
            "The exported network does not agree with the trained one. Train with another seed, "
            "or another version of torch."
        )
    return served
