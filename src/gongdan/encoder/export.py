"""Turning a trained encoder into one that serves without torch."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack

import numpy as np
import torch

from gongdan.encoder.onnx_graph import Peaks, encoder_graph
from gongdan.encoder.pretrained import Encoder
from gongdan.encoder.runtime import ServedEncoder
from gongdan.encoder.tokens import Piece
from gongdan.errors import SetupError

log = logging.getLogger(__name__)

_TOKENS_CHECKED = 2000
_QUANTISED_TOLERANCE = 0.2
_FLOAT_TOLERANCE = 0.01


def export(encoder: Encoder, samples: Sequence[Piece]) -> tuple[ServedEncoder, str]:
    """The 8-bit model if it agrees with the trained one on `samples`, else the float one."""
    count = int(np.searchsorted(np.cumsum([len(piece.ids) for piece in samples]), _TOKENS_CHECKED))
    checked = sorted(samples[: max(8, count)], key=lambda piece: len(piece.ids))
    expected, peaks = _observed(encoder, checked)
    # Measured against how much the outputs differ between texts, which is what they are for.
    spread = max(float(np.linalg.norm(expected - expected.mean(axis=0))), 1e-3)
    for kind, tolerance in (("int8", _QUANTISED_TOLERANCE), ("float", _FLOAT_TOLERANCE)):
        served = ServedEncoder(
            encoder_graph(encoder, peaks if kind == "int8" else None), encoder.tokens
        )
        error = np.linalg.norm(served.run(checked) - expected) / spread
        if error <= tolerance:
            return served, kind
        log.info("The %s model is %.0f%% off the trained one, so it is not used", kind, 100 * error)
    raise SetupError("This encoder's architecture cannot be exported. Use a plain BERT encoder.")


def _observed(encoder: Encoder, pieces: Sequence[Piece]) -> tuple[np.ndarray, Peaks]:
    peaks: Peaks = {}

    def record(norm: torch.nn.Module, _: object, output: torch.Tensor) -> None:
        peak = output.abs().amax(dim=(0, 1))
        peaks[norm] = torch.maximum(peaks.get(norm, peak), peak)

    with ExitStack() as hooks, torch.no_grad():
        for module in encoder.eval().modules():
            if isinstance(module, torch.nn.LayerNorm):
                hooks.enter_context(module.register_forward_hook(record))
        outputs = [encoder(pieces[start : start + 16]) for start in range(0, len(pieces), 16)]
    return torch.cat(outputs).cpu().numpy(), peaks
