"""`Classifier`: learns a desk's categories, and decides which tickets can be routed unseen."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.classify.corrections import Earlier
from gongdan.classify.danger import HARMLESS, as_words, find_danger, shipped_emergency_words
from gongdan.classify.decisions import Decisions
from gongdan.classify.evaluation import evaluate
from gongdan.classify.examples import ClassifierMethod
from gongdan.classify.fast.linear_model import LinearModel
from gongdan.classify.labels import Categories
from gongdan.classify.training import RoutingRules, Summary, train
from gongdan.files import PathLike
from gongdan.learning.calibration import merged_scores, most_likely, softmax
from gongdan.learning.estimator import Estimator
from gongdan.learning.method_settings import FOR_CLASSIFIERS
from gongdan.learning.options import Options, Progress, Reuse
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
    merged_: np.ndarray | None  # after `renamed`, the category of each class that was learned

    def __init__(
        self,
        method: str = "fast",
        *,
        precision: float = 0.95,
        always_review: Sequence[str] = (),
        emergency_words: Sequence[str] | None = None,
        encoder: str | Path | None = None,
        time_budget: float | None = None,
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> None:
        self.method = method
        self.precision = precision
        self.always_review = always_review
        self.emergency_words = emergency_words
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
        progress: Progress | None = None,
    ) -> Self:
        """A label may be a tuple of levels. With `dates`, the latest rows validate."""
        options = Options(self.seed, self.encoder, self.time_budget, self.settings or {}, reuse)
        options, before = replace(options, progress=progress), getattr(self, "rules_", None)
        (
            self.categories_,
            self.linear_,
            self.method_,
            self.rules_,
            self.summary_,
            self.trained_on_,
        ) = train(X, y, dates, self.method, self.precision, options, against)
        self.merged_ = None
        if before:
            self.rules_.text_columns, self.rules_.date_column = (
                before.text_columns,
                before.date_column,
            )
            if len(before.label_columns) == self.categories_.depth:
                self.rules_.label_columns = before.label_columns
        return self

    @property
    def danger_words(self) -> list[str]:
        """Every word that forces a review: `always_review`, then the emergency words.

        Assign a list to replace both. That takes effect at once, and `save` keeps it.
        """
        emergency = (word for word in self._emergency() if not word.startswith(HARMLESS))
        return list(dict.fromkeys([*as_words(self.always_review), *emergency]))

    @danger_words.setter
    def danger_words(self, words: Sequence[str]) -> None:
        wanted = dict.fromkeys(filter(None, (word.strip() for word in as_words(words))))
        shipped, own = shipped_emergency_words(), as_words(self.always_review)
        known = dict.fromkeys([*shipped, *self._emergency()])
        kept = [word for word in known if word in wanted or word.startswith(HARMLESS)]
        self.always_review = [word for word in wanted if word in own or word not in known]
        self.emergency_words = None if tuple(kept) == shipped else kept

    def renamed(self, changes: Mapping[str, Any]) -> Self:
        """A copy with categories renamed, from old name to new, without training again.

        Categories that end with one name are merged, and their probabilities add up. The summary
        still holds what training measured.
        """
        self._check_fitted()
        renamed = copy(self)
        renamed.categories_, numbers = self.categories_.renamed(changes)
        renamed.merged_ = numbers if self.merged_ is None else numbers[self.merged_]
        renamed.rules_ = replace(self.rules_)
        return renamed

    @property
    def classes_(self) -> np.ndarray:
        return self.categories_.values

    @property
    def chosen_(self) -> dict[str, Any]:
        """The settings that training chose."""
        return self.summary_.chosen

    def predict(self, X: Iterable[Any]) -> np.ndarray:
        scores = self._merged(self._scores(as_texts(X))[0])
        return self.classes_[scores.argmax(axis=1)]

    def predict_proba(self, X: Iterable[Any]) -> np.ndarray:
        return softmax(self._merged(self._scores(as_texts(X))[0]), self.rules_.inverse_temperature)

    def classify(self, texts: Iterable[Any]) -> Decisions:
        """Each text's category with its confidence, whether it needs review, and why."""
        scores, familiarity = self._scores(listed := as_texts(texts))
        rules = self.rules_
        numbers, confidence = most_likely(self._merged(scores), rules.inverse_temperature)
        outputs = numbers
        if self.merged_ is not None:
            outputs = np.where(self.merged_ == numbers[:, None], scores, -np.inf).argmax(axis=1)
        empty = np.isnan(familiarity)
        confidence[empty] = 0
        off_topic = ~(familiarity >= rules.least_familiarity)
        threshold = np.inf if rules.threshold is None else rules.threshold
        needs_review = off_topic | (confidence < threshold)
        words = as_words(self.always_review), self._emergency()
        if alerts := find_danger(listed, *words, self.linear_.folding):
            needs_review[list(alerts)] = True
        columns = listed, numbers, confidence, needs_review, empty, off_topic
        return Decisions(*columns, alerts, self.categories_, self.linear_, outputs)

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
            "settings": rules,
            "options": self._saved_options(),
            "merged": None if self.merged_ is None else self.merged_.tolist(),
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
        loaded = cls(**state.get("options") or _format_2_options(saved, state["summary"]["chosen"]))
        method, merged = loaded.method, state.get("merged")
        loaded.merged_ = None if merged is None else np.array(merged)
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

    def _merged(self, scores: np.ndarray) -> np.ndarray:
        if self.merged_ is None:
            return scores
        return merged_scores(scores, self.merged_, self.rules_.inverse_temperature)

    def _emergency(self) -> Sequence[str]:
        words = self.emergency_words
        return shipped_emergency_words() if words is None else as_words(words)

    def _saved_options(self) -> dict[str, Any]:
        encoder, emergency = self.encoder, self.emergency_words
        if encoder and Path(encoder).expanduser().is_dir():
            encoder = Path(encoder).expanduser().resolve()  # the next training may start elsewhere
        return self.get_params() | {
            "precision": float(self.precision),
            "always_review": as_words(self.always_review),
            "emergency_words": None if emergency is None else as_words(emergency),
            "encoder": str(encoder) if encoder else None,
            "time_budget": self.time_budget and float(self.time_budget),
            "settings": self.settings and {k: _plain(v) for k, v in self.settings.items()},
            "seed": int(self.seed),
        }


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _format_2_options(saved: dict[str, Any], chosen: dict[str, Any]) -> dict[str, Any]:
    """Takes the options out of `saved`. Formats 1 and 2 do not name their encoder."""
    options = {name: saved.pop(name) for name in ("method", "precision", "always_review")}
    defaults = FOR_CLASSIFIERS.get(options["method"], {})
    settings = {k: chosen[k] for k, usual in defaults.items() if chosen.get(k, usual) != usual}
    # They hold the epochs that ran, which may be none.
    if settings.get("epochs") == 0:
        del settings["epochs"]
    return options | {"settings": settings or None}
