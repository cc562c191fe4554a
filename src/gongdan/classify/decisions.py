"""A classifier's answers: each ticket's category, whether it needs review, and why."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from gongdan.classify.fast.linear_model import LinearModel
from gongdan.classify.labels import Categories
from gongdan.messages import Message


@dataclass(frozen=True)
class Decision:
    label: Any
    confidence: float
    needs_review: bool
    reason: str
    phrases: list[str]


@dataclass(frozen=True)
class Decisions:
    """The answers for many texts, as columns. Index or iterate for one `Decision` a text."""

    texts: list[str]
    numbers: np.ndarray
    confidence: np.ndarray
    needs_review: np.ndarray
    empty: np.ndarray
    off_topic: np.ndarray
    alerts: dict[int, str]
    categories: Categories = field(repr=False)
    linear: LinearModel = field(repr=False)
    outputs: np.ndarray = field(repr=False)  # the model's own classes, before any merging

    @property
    def labels(self) -> np.ndarray:
        return self.categories.values[self.numbers]

    @cached_property
    def phrases(self) -> list[list[str]]:
        """The parts of each text that count most for its category, strongest first."""
        return self.linear.phrases(self.texts, self.outputs)

    @cached_property
    def reasons(self) -> list[str]:
        reasons = ["; ".join(phrases) for phrases in self.phrases]
        for row in self.off_topic.nonzero()[0].tolist():
            reasons[row] = "[empty text]" if self.empty[row] else "[unlike the training texts]"
        for row, word in self.alerts.items():
            reasons[row] = f"[always review: {word}] {reasons[row]}".strip()
        return reasons

    @property
    def dangerous(self) -> np.ndarray:
        """Whether each text holds a danger word; `alerts` has the word."""
        return np.isin(np.arange(len(self)), list(self.alerts))

    @cached_property
    def review_causes(self) -> list[Message | None]:
        """Why each text needs review, the gravest cause first; None for one that does not."""
        causes: list[Message | None] = [None] * len(self)
        for row in self.needs_review.nonzero()[0].tolist():
            if row in self.alerts:
                causes[row] = Message("review.danger_word", word=self.alerts[row])
            elif self.empty[row]:
                causes[row] = Message("review.empty")
            elif self.off_topic[row]:
                causes[row] = Message("review.unfamiliar")
            else:
                causes[row] = Message("review.unsure")
        return causes

    @property
    def predicted(self) -> list[str]:
        """Each category's name, with levels joined; empty for an empty text."""
        names, chosen = self.categories.names, self.numbers.tolist()
        return ["" if e else names[n] for n, e in zip(chosen, self.empty.tolist(), strict=True)]

    def as_dicts(self) -> list[dict[str, Any]]:
        names = ("predicted", "confidence", "needs_review", "reason", "phrases")
        columns = [name or None for name in self.predicted], self.confidence.tolist()
        rows = zip(*columns, self.needs_review.tolist(), self.reasons, self.phrases, strict=True)
        return [dict(zip(names, row, strict=True)) for row in rows]

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, row: int) -> Decision:
        path = self.categories.paths[self.numbers[row]]
        return Decision(
            None if self.empty[row] else path if path[1:] else path[0],
            float(self.confidence[row]),
            bool(self.needs_review[row]),
            self.reasons[row],
            self.phrases[row],
        )

    def __iter__(self) -> Iterator[Decision]:
        return map(self.__getitem__, range(len(self)))
