"""The served second stage of a cascade."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.encoder.gate import Gate
from gongdan.encoder.runtime import ServedEncoder
from gongdan.encoder.tokens import Piece


@dataclass(frozen=True)
class Stage:
    """A tuned encoder, and the gate that decides which rows reach it."""

    encoder: ServedEncoder
    gate: Gate

    def refine(
        self, linear: np.ndarray, inputs: Callable[[list[int]], tuple[list[Piece], np.ndarray]]
    ) -> np.ndarray:
        """`inputs` gives the pieces of some rows, and where each row's pieces start."""
        unsure = self.gate.unsure(linear)
        pieces, starts = inputs(unsure.tolist())
        return self.gate.blend(linear, unsure, best_of_windows(self.encoder.run(pieces), starts))

    def save(self, bundle: Bundle) -> None:
        """Add the encoder and its gate to a model's files."""
        self.encoder.save(bundle, "encoder")
        gate = asdict(self.gate)
        bundle.put_json("gate", {"sharpness": gate.pop("inverse_temperature"), **gate})

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        """The one that `save` stored."""
        gate = bundle.json("gate")
        return cls(ServedEncoder.load(bundle, "encoder"), Gate(gate.pop("sharpness"), **gate))


def best_of_windows(scores: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each class takes its highest window, so one sentence can decide a long text."""
    return np.maximum.reduceat(scores, starts[:-1]) if len(scores) else scores
