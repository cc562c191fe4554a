"""What a classifier's training measured, as figures and as messages for a person."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gongdan.classify.labels import some
from gongdan.classify.trust import FEWEST_TO_MEASURE, Trust
from gongdan.messages import Message

THIN_CLASS_ROWS = 5


@dataclass(frozen=True)
class Summary:
    """What training measured on rows that it held out; None where it could not."""

    rows: int
    classes: int
    unlabelled_rows: int
    empty_rows: int
    validation: str
    validation_rows: int
    accuracy: float | None
    macro_f1: float | None
    routed_share: float
    routed_precision: float | None
    stray_label_share: float
    level_accuracy: list[float]
    chosen: dict[str, Any]
    notes: list[str]  # in English, for programs
    against_earlier: dict[str, Any] | None = None
    routed_precision_range: list[float] | None = None
    repeated_rows: int = 0  # trained on, but left out of validation
    corrections: int = 0
    stored_notes: list[dict[str, Any]] = field(default_factory=list)

    @property
    def messages(self) -> list[Message]:
        """The notes, to word in any language. Formats 1 and 2 have them in English only."""
        stored = [*map(Message.from_dict, self.stored_notes)]
        return stored or [Message("training.as_saved", text=note) for note in self.notes]


def trust_notes(trust: Trust, rows: int, precision: float) -> Iterator[Message]:
    """Why nothing will be routed, or what the figures from so many held-out rows assume."""
    if rows < FEWEST_TO_MEASURE:
        yield Message("training.not_measured", fewest=FEWEST_TO_MEASURE, rows=rows)
    elif trust.threshold is None:
        yield Message("training.no_threshold", precision=precision)
    if trust.stray_share >= 0.005:
        yield Message("training.stray_labels", share=trust.stray_share)


def class_notes(names: list[str], trained: np.ndarray, tested: np.ndarray) -> Iterator[Message]:
    """The classes with too few rows, from the class numbers of the rows trained and tested on."""
    listed, sizes = np.array(names), np.bincount(trained, minlength=len(names))
    if thin := listed[sizes < THIN_CLASS_ROWS].tolist():
        yield Message("training.thin", count=len(thin), fewest=THIN_CLASS_ROWS, names=some(thin))
    if untested := listed[np.bincount(tested, minlength=len(names)) == 0].tolist():
        yield Message("training.untested", count=len(untested), names=some(untested))
