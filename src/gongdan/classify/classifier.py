"""`Classifier`: learns a desk's categories, and decides which tickets can be routed unseen."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.classify.corrections import Earlier
from gongdan.classify.decisions import Decisions, find_alerts
from gongdan.classify.evaluation import evaluate
from gongdan.classify.examples import ClassifierMethod
from gongdan.classify.fast.linear_model import LinearModel
from gongdan.classify.labels import Categories
from gongdan.classify.training import RoutingRules, Summary, train
from gongdan.files import PathLike
from gongdan.learning.calibration import most_likely, softmax
from gongdan.learning.estimator import Estimator
from gongdan.learning.options import Options, Reuse
from gongdan.learning.registry import classifier_class
from gongdan.report.evaluation import Evaluation
from gongdan.text.inputs import as_texts

KIND = "classifier"


class Classifier(Estimator):
    """Assigns categories to tickets and says which are sure enough to route unseen.

    `precision` is the share of unreviewed tickets that should be right. A text that holds a word
    of `always_review` is never routed. `encoder` and `time_budget` (seconds) are for the methods
    that tune an encoder, and `settings` for the papers' methods, such as {"epochs": 2}.
    """

    categories_: Categories
    linear_: LinearModel  # also where another method decides: it gives phrases and familiarity
    method_: ClassifierMethod | None
    rules_: RoutingRules
    summary_: Summary
    trained_on_: np.ndarray | None  # fingerprints of the texts; format 1 has none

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

    def fit(
        self,
        X: Iterable[Any],
        y: Iterable[Any],
        dates: Iterable[Any] | None = None,
        *,
        against: Earlier | None = None,
        reuse: Reuse | None = None,
    ) -> Self:
        """A label may be a tuple of levels. With `dates`, the latest rows validate."""
        options = Options(self.seed, self.encoder, self.time_budget, self.settings or {}, reuse)
        (
            self.categories_,
            self.linear_,
            self.method_,
            self.rules_,
            self.summary_,
            self.trained_on_,
        ) = train(X, y, dates, self.method, self.precision, self.always_review, options, against)
        return self

    @property
    def classes_(self) -> np.ndarray:
        return self.categories_.values

    @property
    def chosen_(self) -> dict[str, Any]:
        """The settings that training chose."""
        return self.summary_.chosen

    def predict(self, X: Iterable[Any]) -> np.ndarray:
        scores, _ = self._scores(as_texts(X))
        return self.classes_[scores.argmax(axis=1)]

    def predict_proba(self, X: Iterable[Any]) -> np.ndarray:
        return softmax(self._scores(as_texts(X))[0], self.rules_.inverse_temperature)

    def classify(self, texts: Iterable[Any]) -> Decisions:
        """Each text's category with its confidence, whether it needs review, and why."""
        scores, familiarity = self._scores(listed := as_texts(texts))
        rules = self.rules_
        numbers, confidence = most_likely(scores, rules.inverse_temperature)
        empty = np.isnan(familiarity)
        confidence[empty] = 0
        off_topic = ~(familiarity >= rules.least_familiarity)
        threshold = np.inf if rules.threshold is None else rules.threshold
        needs_review = off_topic | (confidence < threshold)
        if alerts := find_alerts(listed, rules.always_review):
            needs_review[list(alerts)] = True
        columns = listed, numbers, confidence, needs_review, empty, off_topic
        return Decisions(*columns, alerts, self.categories_, self.linear_)

    def evaluate(self, X: Iterable[Any], y: Iterable[Any]) -> Evaluation:
        self._check_fitted()
        return evaluate(self, as_texts(X), y)

    def score(self, X: Iterable[Any], y: Iterable[Any], sample_weight: Any = None) -> float:
        """Accuracy; with levels, the whole path must be right."""
        return float(np.average(self.evaluate(X, y).right, weights=sample_weight))

    def save(self, folder: PathLike) -> None:
        self._check_fitted()
        bundle, rules = Bundle(KIND), asdict(self.rules_)
        rules["sharpness"] = rules.pop("inverse_temperature")
        state = {
            "settings": {"method": self.method, "precision": self.precision, **rules},
            "summary": asdict(self.summary_),
            "classes": self.categories_.paths,
            "refined": bool(self.method_),
        }
        bundle.put_json(KIND, state)
        self.linear_.save(bundle)
        if self.trained_on_ is not None:
            bundle.put_arrays("trained-on", fingerprints=self.trained_on_)
        if self.method_:
            self.method_.save(bundle)
        bundle.save(folder)

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        bundle = Bundle.load(folder, KIND)
        state = bundle.json(KIND)
        saved = state["settings"]
        method, precision = saved.pop("method"), saved.pop("precision")
        loaded = cls(method, precision=precision, always_review=saved["always_review"])
        loaded.rules_ = RoutingRules(inverse_temperature=saved.pop("sharpness"), **saved)
        loaded.categories_ = Categories([tuple(path) for path in state["classes"]])
        loaded.linear_, loaded.summary_ = LinearModel.load(bundle), Summary(**state["summary"])
        loaded.method_ = classifier_class(method).load(bundle) if state["refined"] else None
        remembers = "trained-on.safetensors" in bundle.files
        loaded.trained_on_ = bundle.arrays("trained-on")["fingerprints"] if remembers else None
        return loaded

    def _scores(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Class scores, and how familiar each text is (NaN for a text with no words)."""
        self._check_fitted()
        scores, familiarity = self.linear_.scores(texts)
        return self.method_.scores(texts) if self.method_ else scores, familiarity
