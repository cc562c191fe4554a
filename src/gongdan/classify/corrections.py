"""Folding a desk's corrections into the next training, and judging the result fairly."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gongdan.classify.labels import name_of
from gongdan.errors import InputError
from gongdan.learning.metrics import score_labels
from gongdan.tables.cells import as_time, plain
from gongdan.text.folding import bare_forms
from gongdan.text.identity import fingerprints

if TYPE_CHECKING:
    from gongdan.classify.classifier import Classifier


Correction = tuple[str, Mapping[str, Any]]  # its time, and its "text" and "label" (the levels)


@dataclass(frozen=True)
class History:
    """A desk's past tickets, and the columns that they were read from. A label is its levels."""

    texts: list[str]
    labels: list[tuple[str, ...]]
    dates: list[datetime.datetime] | None = None
    text_columns: list[str] = field(default_factory=list)
    label_columns: list[str] = field(default_factory=list)
    date_column: str | None = None
    drawn: Sequence[str | None] | None = None  # how each row came to be labelled, as in `fit`

    def __add__(self, other: "History") -> "History":
        dates = self.dates and other.dates and self.dates + other.dates
        drawn = [how for part in (self, other) for how in part.drawn or [""] * len(part.texts)]
        rows = self.texts + other.texts, self.labels + other.labels, dates
        columns = self.label_columns or other.label_columns, self.date_column
        return History(*rows, self.text_columns, *columns, drawn)

    def corrected(self, corrections: Sequence[Correction]) -> "History":
        """From (time, correction). One relabels every repeat of its text, or else adds a row."""
        texts, labels, dates = list(self.texts), list(self.labels), self.dates and list(self.dates)
        drawn = list(self.drawn or [""] * len(texts))
        depth = next((len(label) for label in labels if any(label)), None)
        spelling = {plain(name_of(label)): label for label in set(labels)}
        rows: dict[str, list[int]] = {}
        for row, bare in enumerate(bare_forms(texts)):
            rows.setdefault(bare, []).append(row)
        given = [value["text"] for _, value in corrections]
        for bare, (time, value) in zip(bare_forms(given), corrections, strict=True):
            label = tuple(map(str, value["label"]))
            label = spelling.get(plain(name_of(label)), label)
            if depth and len(label) != depth:
                depths = {"given": len(label), "known": depth}
                raise InputError("classify.correction_depth", name=name_of(label), **depths)
            for row in rows.get(bare, []):
                labels[row], drawn[row] = label, value.get("drawn", drawn[row])
            if bare not in rows:
                texts.append(value["text"])
                labels.append(label)
                drawn.append(value.get("drawn", ""))
                if dates:
                    dates.append(as_time(time) or max(dates))
        return replace(self, texts=texts, labels=labels, dates=dates, drawn=drawn)


@dataclass(frozen=True)
class Earlier:
    """The model that a new one replaces, and the `fingerprints` of what it may have learned."""

    classifier: "Classifier"
    seen: np.ndarray

    @classmethod
    def of(cls, classifier: "Classifier", table: Sequence[str]) -> "Earlier":
        """A model in format 1 does not list its texts, and may have seen any of the table's."""
        return cls(
            classifier,
            fingerprints(table) if classifier.trained_on_ is None else classifier.trained_on_,
        )

    def beside(self, texts: list[str], truth: list[str], new: list[str]) -> dict[str, Any]:
        """Both models' scores on those of the new one's held-out rows that neither trained on."""
        rows = np.flatnonzero(~np.isin(fingerprints(texts), self.seen)).tolist()
        if not rows:
            return {"rows": 0}
        numbers = self.classifier.classify([texts[row] for row in rows]).numbers
        old = [self.classifier.categories_.names[number] for number in numbers]
        result: dict[str, Any] = {"rows": len(rows)}
        for name, said in (("old", old), ("new", [new[row] for row in rows])):
            scores = score_labels([plain(truth[row]) for row in rows], [*map(plain, said)])
            result[name] = {"accuracy": scores.accuracy, "macro_f1": scores.macro_f1}
        return result


def corrections_beside(model: Path) -> Path:
    """Where a classifier that is served without a base keeps its corrections."""
    return model.resolve().with_name(f"{model.resolve().name}-corrections.db")
