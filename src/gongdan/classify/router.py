"""A trained classifier: scores texts, and decides which need review."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.classify.labels import Categories
from gongdan.files import PathLike
from gongdan.methods.calibration import most_likely, probabilities
from gongdan.methods.linear.model import LinearModel
from gongdan.methods.names import refiner_class
from gongdan.methods.protocols import Refiner
from gongdan.text.folding import SPACE, kinds_below

KIND = "classifier"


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
    notes: list[str]
    against_earlier: dict[str, Any] | None = None


@dataclass
class Settings:
    method: str
    precision: float
    sharpness: float
    threshold: float | None
    least_familiarity: float
    always_review: list[str]
    text_columns: list[str] = field(default_factory=list)
    label_columns: list[str] = field(default_factory=list)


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
    router: "Router" = field(repr=False)

    @property
    def labels(self) -> np.ndarray:
        return self.router.categories.values[self.numbers]

    @cached_property
    def phrases(self) -> list[list[str]]:
        """The parts of each text that count most for its category, strongest first."""
        return self.router.linear.phrases(self.texts, self.numbers)

    @cached_property
    def reasons(self) -> list[str]:
        reasons = ["; ".join(phrases) for phrases in self.phrases]
        for row in self.off_topic.nonzero()[0].tolist():
            reasons[row] = "[empty text]" if self.empty[row] else "[unlike the training texts]"
        for row, word in self.alerts.items():
            reasons[row] = f"[always review: {word}] {reasons[row]}".strip()
        return reasons

    @property
    def predicted(self) -> list[str]:
        """Each category's name, with levels joined; empty for an empty text."""
        names, chosen = self.router.categories.names, self.numbers.tolist()
        return ["" if e else names[n] for n, e in zip(chosen, self.empty.tolist(), strict=True)]

    def as_dicts(self) -> list[dict[str, Any]]:
        names = ("predicted", "confidence", "needs_review", "reason", "phrases")
        columns = [name or None for name in self.predicted], self.confidence.tolist()
        rows = zip(*columns, self.needs_review.tolist(), self.reasons, self.phrases, strict=True)
        return [dict(zip(names, row, strict=True)) for row in rows]

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, row: int) -> Decision:
        path = self.router.categories.paths[self.numbers[row]]
        return Decision(
            None if self.empty[row] else path if path[1:] else path[0],
            float(self.confidence[row]),
            bool(self.needs_review[row]),
            self.reasons[row],
            self.phrases[row],
        )

    def __iter__(self) -> Iterator[Decision]:
        return map(self.__getitem__, range(len(self)))


@dataclass
class Router:
    categories: Categories
    linear: LinearModel
    refiner: Refiner | None
    settings: Settings
    summary: Summary
    trained_on: np.ndarray | None = None  # fingerprints of the texts; format 1 has none

    @property
    def chosen(self) -> dict[str, Any]:
        return self.summary.chosen

    def scores(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Class scores, and how familiar each text is (NaN for a text with no words)."""
        scores, familiarity = self.linear.scores(texts)
        return self.refiner.refine(texts, scores) if self.refiner else scores, familiarity

    def probabilities(self, texts: list[str]) -> np.ndarray:
        return probabilities(self.scores(texts)[0], self.settings.sharpness)

    def route(self, texts: list[str]) -> Decisions:
        scores, familiarity = self.scores(texts)
        numbers, confidence = most_likely(scores, self.settings.sharpness)
        empty = np.isnan(familiarity)
        confidence[empty] = 0
        off_topic = ~(familiarity >= self.settings.least_familiarity)
        threshold = self.settings.threshold
        needs_review = off_topic | (confidence < (np.inf if threshold is None else threshold))
        if alerts := find_alerts(texts, self.settings.always_review):
            needs_review[list(alerts)] = True
        return Decisions(texts, numbers, confidence, needs_review, empty, off_topic, alerts, self)

    def save(self, folder: PathLike) -> None:
        bundle = Bundle(KIND)
        state = {"settings": asdict(self.settings), "summary": asdict(self.summary)}
        bundle.put_json(
            KIND, state | {"classes": self.categories.paths, "refined": bool(self.refiner)}
        )
        self.linear.save(bundle)
        if self.trained_on is not None:
            bundle.put_arrays("trained-on", fingerprints=self.trained_on)
        if self.refiner:
            self.refiner.save(bundle)
        bundle.save(folder)

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        bundle = Bundle.load(folder, KIND)
        state = bundle.json(KIND)
        settings = Settings(**state["settings"])
        refiner = refiner_class(settings.method) if state["refined"] else None
        remembers = "trained-on.safetensors" in bundle.files
        return cls(
            Categories([tuple(path) for path in state["classes"]]),
            LinearModel.load(bundle),
            refiner.load(bundle) if refiner else None,
            settings,
            Summary(**state["summary"]),
            bundle.arrays("trained-on")["fingerprints"] if remembers else None,
        )


@lru_cache(16)
def _spellings(words: tuple[str, ...]) -> dict[str, str]:
    folded = zip(kinds_below(words, SPACE), words, strict=True)
    return {form: word for form, word in folded if form}


def find_alerts(texts: Sequence[str], words: Sequence[str]) -> dict[int, str]:
    """The rows that hold an always-review word, in any form or spacing, with that word."""
    spelling = _spellings(tuple(words))
    if not spelling:
        return {}
    found = map(re.compile("|".join(map(re.escape, spelling))).search, kinds_below(texts, SPACE))
    return {row: spelling[match[0]] for row, match in enumerate(found) if match}
