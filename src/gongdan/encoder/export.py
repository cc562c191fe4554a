"""Turning an encoder's arrays into the smallest served encoder that still agrees with them."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from gongdan import parallel
from gongdan.encoder.layouts import WORDS
from gongdan.encoder.onnx_graph import EncoderArrays, encoder_graph, measuring_graph
from gongdan.encoder.runtime import ServedEncoder, open_session
from gongdan.encoder.tokens import Piece
from gongdan.errors import SetupError
from gongdan.messages import Message

log = logging.getLogger(__name__)

_TOKENS_CHECKED = 2000
_QUANTISED_TOLERANCE = 0.2
_FLOAT_TOLERANCE = 0.01


def export(
    encoder: EncoderArrays,
    samples: Sequence[Piece],
    reference: Callable[[Sequence[Piece]], np.ndarray] | None = None,
) -> tuple[ServedEncoder, str]:
    """The served encoder and its number format: "int8" if that agrees on `samples`, else "float".

    It must agree with the outputs of `reference`, by default those of the float graph.
    """
    count = int(np.searchsorted(np.cumsum([len(piece.ids) for piece in samples]), _TOKENS_CHECKED))
    checked = sorted(samples[: max(8, count)], key=lambda piece: len(piece.ids))
    expected, peaks = _measured(encoder, checked)
    if reference:
        expected = reference(checked)
    # Measured against how much the outputs differ between texts, which is what they are for.
    spread = max(float(np.linalg.norm(expected - expected.mean(axis=0))), 1e-3)
    for kind, tolerance in (("int8", _QUANTISED_TOLERANCE), ("float", _FLOAT_TOLERANCE)):
        served = ServedEncoder(
            encoder_graph(encoder, peaks if kind == "int8" else None), encoder.tokens
        )
        error = float(np.linalg.norm(served.run(checked) - expected)) / spread
        if error <= tolerance:
            return served, kind
        log.info(Message("encoder.format_passed_over", kind=kind, error=error))
    raise SetupError("encoder.cannot_export")


def _measured(
    encoder: EncoderArrays, pieces: Sequence[Piece]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The float outputs, and each normalisation's peaks."""
    # The word table can be most of a model, and these pieces need few of its rows.
    used = np.unique(np.concatenate([piece.ids for piece in pieces]))
    small = replace(encoder, weights={**encoder.weights, WORDS: encoder.weights[WORDS][used]})
    session = open_session(measuring_graph(small))

    def run(piece: Piece) -> list[np.ndarray]:
        ids, tags = np.array([np.searchsorted(used, piece.ids), piece.tags], np.int64)[:, None]
        return session.run(None, {"ids": ids, "tags": tags})

    outputs, *peaks = zip(*parallel.each(run, pieces), strict=True)
    return np.concatenate(outputs), [np.max(found, axis=0) for found in peaks]
