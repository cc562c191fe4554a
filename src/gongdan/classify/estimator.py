"""`Classifier`, the scikit-learn face of training and routing."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from gongdan.classify.evaluation import evaluate
from gongdan.classify.router import Decisions, Router, Summary
from gongdan.classify.training import train
from gongdan.files import PathLike
from gongdan.methods.protocols import Options
from gongdan.report.evaluation import Evaluation
from gongdan.text.inputs import as_texts


class Classifier(ClassifierMixin, BaseEstimator):
    """Assigns categories to tickets and says which are sure enough to route unseen.

    `precision` is the share of unreviewed tickets that should be right. A text that holds a word
    of `always_review` is never routed. `encoder` and `time_budget` (seconds) are for the methods
    that tune an encoder, and `settings` for the papers' methods, such as {"epochs": 2}.
    """

    def __init__(
        self,
        method: str = "fast",
        *,
        precision: float = 0.95,
        always_review: Sequence[str] = (),
        encoder: str | Path | None = None,
        time_budget: float | None = None,
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> None:
        self.method = method
        self.precision = precision
        self.always_review = always_review
        self.encoder = encoder
        self.time_budget = time_budget
        self.settings = settings
        self.seed = seed

    def fit(self, X: Iterable[Any], y: Iterable[Any], dates: Iterable[Any] | None = None) -> Self:
        """A label may be a tuple of levels. With `dates`, the latest rows validate."""
        options = Options(self.seed, self.encoder, self.time_budget, self.settings or {})
        self.router_ = train(X, y, dates, self.method, self.precision, self.always_review, options)
        return self

    @property
    def classes_(self) -> np.ndarray:
        return self.router_.categories.values

    @property
    def summary_(self) -> Summary:
        return self.router_.summary

    def predict(self, X: Iterable[Any]) -> np.ndarray:
        scores, _ = self._router().scores(as_texts(X))
        return self.classes_[scores.argmax(axis=1)]

    def predict_proba(self, X: Iterable[Any]) -> np.ndarray:
        return self._router().probabilities(as_texts(X))

    def classify(self, texts: Iterable[Any]) -> Decisions:
        """Each text's category with its confidence, whether it needs review, and why."""
        return self._router().route(as_texts(texts))

    def evaluate(self, X: Iterable[Any], y: Iterable[Any]) -> Evaluation:
        return evaluate(self._router(), as_texts(X), y)

    def score(self, X: Iterable[Any], y: Iterable[Any], sample_weight: Any = None) -> float:
        """Accuracy; with levels, the whole path must be right."""
        return float(np.average(self.evaluate(X, y).right, weights=sample_weight))

    def save(self, folder: PathLike) -> None:
        self._router().save(folder)

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        router = Router.load(folder)
        saved = router.settings
        loaded = cls(saved.method, precision=saved.precision, always_review=saved.always_review)
        loaded.router_ = router
        return loaded

    def _router(self) -> Router:
        if not hasattr(self, "router_"):
            check_is_fitted(self)
        return self.router_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        return tags
