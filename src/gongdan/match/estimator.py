"""`Matcher`, the scikit-learn face of pair matching."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from gongdan.files import PathLike
from gongdan.match.judge import Judge
from gongdan.match.pairs import as_answers, as_sides, labelled_pairs
from gongdan.match.training import train
from gongdan.methods.protocols import Options
from gongdan.report.attention import Attention
from gongdan.report.evaluation import Evaluation
from gongdan.text.inputs import as_rows


class Matcher(ClassifierMixin, BaseEstimator):
    """Says whether two texts ask the same question. `X` is a list of (text1, text2)."""

    def __init__(
        self,
        method: str = "fast",
        *,
        encoder: str | Path | None = None,
        time_budget: float | None = None,
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> None:
        self.method = method
        self.encoder = encoder
        self.time_budget = time_budget
        self.settings = settings
        self.seed = seed

    def fit(self, X: Iterable[Any], y: Iterable[Any]) -> Self:
        """Labels may be 1/0, true/false or 是/否; predictions are spelled as they were."""
        options, labels = (
            Options(self.seed, self.encoder, self.time_budget, self.settings or {}),
            as_rows(y),
        )
        answers = as_answers(labels)
        self.judge_ = train(labelled_pairs(*as_sides(X), answers, self.seed), self.method, options)
        spelled = [labels[int(np.argmax(answers == answer))] for answer in (0, 1)]
        self.judge_.summary["labels"] = np.array(spelled).tolist()
        return self

    @property
    def classes_(self) -> np.ndarray:
        """Different, then same."""
        return np.array(self.judge_.summary.get("labels", [0, 1]))

    @property
    def threshold_(self) -> float:
        return self.judge_.settings.threshold

    @property
    def summary_(self) -> dict[str, Any]:
        return self.judge_.summary

    def predict_proba(self, X: Iterable[Any]) -> np.ndarray:
        check_is_fitted(self)
        chances = self.judge_.chances(*as_sides(X))
        return np.column_stack([1 - chances, chances])

    def predict(self, X: Iterable[Any]) -> np.ndarray:
        same = self.predict_proba(X)[:, 1] >= self.threshold_
        return self.classes_[same.astype(int)]

    def evaluate(self, X: Iterable[Any], y: Iterable[Any]) -> Evaluation:
        check_is_fitted(self)
        return self.judge_.evaluate(*as_sides(X), as_answers(y))

    def score(self, X: Iterable[Any], y: Iterable[Any], sample_weight: Any = None) -> float:
        return float(np.average(self.evaluate(X, y).right, weights=sample_weight))

    def attention(self, text1: str, text2: str) -> Attention:
        """Where each layer of `dense-bigru` looks. The shorter text comes first."""
        check_is_fitted(self)
        return self.judge_.attention(text1, text2)

    def save(self, folder: PathLike) -> None:
        check_is_fitted(self)
        self.judge_.save(folder)

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        judge = Judge.load(folder)
        loaded = cls(judge.settings.method)
        loaded.judge_ = judge
        return loaded
