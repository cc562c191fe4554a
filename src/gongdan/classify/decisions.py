"""A classifier's answers: each ticket's category, whether it needs review, and why."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gongdan.classify.fast.linear_model import LinearModel
from gongdan.classify.labels import Categories
from gongdan.messages import Message


@dataclass(frozen=True)
class Decision:
    """The answer for one text. `second` is another category that it raises, or None."""

    label: Any
    confidence: float
    needs_review: bool
    reason: str
    phrases: list[str]
    second: Any = None
    second_phrases: list[str] = field(default_factory=list)


class SecondProblem(NamedTuple):
    """Another category in a text: its number, the class learned for it, and where it stands."""

    number: int
    output: int
    side: slice


@dataclass(frozen=True)
class Decisions:
    """The answers for many texts, as columns. Index or iterate for one `Decision` a text."""

    texts: list[str]
    numbers: np.ndarray
    confidence: np.ndarray
    needs_review: np.ndarray
    empty: np.ndarray
    off_topic: np.ndarray
    outputs: np.ndarray = field(repr=False)  # the classes as learned, before any edit
    alerts: dict[int, str]  # the danger word of each row that has one
    second_problems: dict[int, SecondProblem]
    categories: Categories = field(repr=False)
    linear: LinearModel = field(repr=False)

    @property
    def labels(self) -> np.ndarray:
        """Each text's category, as training was given it."""
        return self.categories.values[self.numbers]

    @property
    def predicted(self) -> list[str]:
        """Each category's name, with levels joined; empty for an empty text."""
        names = np.array([*self.categories.names, ""], object)
        return names[np.where(self.empty, -1, self.numbers)].tolist()

    @cached_property
    def phrases(self) -> list[list[str]]:
        """The parts of each text that count most for its category, strongest first."""
        phrases = self.linear.phrases(self.texts, self.outputs % self.linear.classes)
        for row in (self.outputs >= self.linear.classes).nonzero()[0].tolist():
            phrases[row] = []
        return phrases

    @cached_property
    def seconds(self) -> list[str]:
        """The name of another category that each text raises; empty if there is none."""
        names = [""] * len(self)
        for row, second in self.second_problems.items():
            names[row] = self.categories.names[second.number]
        return names

    @cached_property
    def second_phrases(self) -> dict[int, list[str]]:
        """For each row with a second category, the words behind it."""
        found = self.second_problems
        sides = [self.texts[row][second.side] for row, second in found.items()]
        outputs = np.array([second.output for second in found.values()], np.int64)
        phrases = zip(found, sides, self.linear.phrases(sides, outputs), strict=True)
        return {row: own or [side[:20]] for row, side, own in phrases}

    @property
    def dangerous(self) -> np.ndarray:
        """Whether each text holds a danger word."""
        return np.isin(np.arange(len(self)), list(self.alerts))

    @cached_property
    def reasons(self) -> list[str]:
        """Each text's phrases, after any rule that forced a review. The same in every language."""
        reasons = self.linear.reasons(self.texts, self.outputs % self.linear.classes)
        for row in (self.outputs >= self.linear.classes).nonzero()[0].tolist():
            reasons[row] = "[new category]"
        for row in self.off_topic.nonzero()[0].tolist():
            reasons[row] = "[empty text]" if self.empty[row] else "[unlike the training texts]"
        for row, phrases in self.second_phrases.items():
            reasons[row] = f"[second problem: {'; '.join(phrases)}] {reasons[row]}".strip()
        for row, word in self.alerts.items():
            reasons[row] = f"[always review: {word}] {reasons[row]}".strip()
        return reasons

    @cached_property
    def review_causes(self) -> list[Message | None]:
        """The gravest cause for each text's review, in any language; None if it needs none."""
        causes: list[Message | None] = [None] * len(self)
        for row in self.needs_review.nonzero()[0].tolist():
            causes[row] = self._cause(row)
        return causes

    def as_dicts(self) -> list[dict[str, Any]]:
        """One dictionary a text, as the service returns it."""
        columns = self.predicted, self.confidence.tolist(), self.needs_review.tolist()
        rows = zip(*columns, self.reasons, self.phrases, self.seconds, strict=True)
        return [
            {
                "predicted": name or None,
                "confidence": confidence,
                "needs_review": needs_review,
                "reason": reason,
                "phrases": phrases,
                "second": second or None,
                "second_phrases": self.second_phrases.get(row, []),
            }
            for row, (name, confidence, needs_review, reason, phrases, second) in enumerate(rows)
        ]

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, row: int) -> Decision:
        row = range(len(self))[row]
        second = self.second_problems.get(row)
        return Decision(
            None if self.empty[row] else self.categories.label(self.numbers[row]),
            float(self.confidence[row]),
            bool(self.needs_review[row]),
            self.reasons[row],
            self.phrases[row],
            self.categories.label(second.number) if second else None,
            self.second_phrases.get(row, []),
        )

    def __iter__(self) -> Iterator[Decision]:
        return map(self.__getitem__, range(len(self)))

    def _cause(self, row: int) -> Message:
        if row in self.alerts:
            return Message("review.danger_word", word=self.alerts[row])
        if self.empty[row]:
            return Message("review.empty")
        if row in self.second_problems:
            words = self.second_phrases[row]
            return Message("review.second_problem", category=self.seconds[row], words=words)
        if self.outputs[row] >= self.linear.classes:
            return Message("review.new_category")
        return Message("review.unfamiliar" if self.off_topic[row] else "review.unsure")
