"""`Classifier`: learns a desk's categories, and decides which tickets can be routed unseen."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.classify.category_edits import CategoryEdits
from gongdan.classify.category_lists import Category, CategoryList, as_categories
from gongdan.classify.corrections import Earlier
from gongdan.classify.danger import HARMLESS, DangerWords, as_words, shipped_emergency_words
from gongdan.classify.decisions import Decisions
from gongdan.classify.examples import ClassifierMethod
from gongdan.classify.fast.linear_model import LinearModel
from gongdan.classify.labels import Categories, name_of
from gongdan.classify.preparing import prepare
from gongdan.classify.routing import RoutingRules, category_scores, decide
from gongdan.classify.saved_options import options_to_save, saved_options
from gongdan.classify.summary import Summary
from gongdan.errors import InputError
from gongdan.files import PathLike
from gongdan.learning.calibration import softmax
from gongdan.learning.estimator import Estimator
from gongdan.learning.metrics import check_precision
from gongdan.learning.registry import classifier_class
from gongdan.learning.training_options import Options, Progress, Reuse
from gongdan.text.inputs import as_texts

# Training and reports are imported when they are used: they would delay every small job.
if TYPE_CHECKING:
    from gongdan.report.evaluation import Evaluation

KIND = "classifier"


class Classifier(Estimator):
    """Assigns categories to tickets and says which are sure enough to route unseen.

    Parameters
    ----------
    method : "fast", "accurate", or a method from the papers.
    precision : The share of the tickets routed unseen that should be right.
    always_review : The desk's own danger words. A text that holds one is never routed.
    emergency_words : None for the shipped words for fire, shock, gas, collapse and injury; a list
        in their place; or () for none.
    categories : Names, or a mapping from names to descriptions. The model then learns from them
        too, and from the rows whose label is None.
    encoder : A hub name or a folder, for the methods that use an encoder.
    time_budget : The seconds that tuning an encoder may take.
    settings : For the papers' methods, such as {"epochs": 2}.
    seed : The same seed gives the same model.

    Examples
    --------
    >>> model = Classifier().fit(["家里停电了", "电费太高"], ["停电", "电费"])
    >>> decision = model.classify(["又停电了"])[0]
    >>> decision.label, decision.needs_review  # two rows support no promise
    ('停电', True)
    """

    categories_: Categories
    linear_: LinearModel  # also where another method decides: it gives phrases and familiarity
    method_: ClassifierMethod | None
    rules_: RoutingRules
    summary_: Summary
    trained_on_: np.ndarray | None  # fingerprints of the texts; format 1 has none
    held_out_: "Evaluation | None" = None  # the answers that `fit` measured on; not saved
    edits_: CategoryEdits | None = None
    _danger: DangerWords | None = None

    def __init__(
        self,
        method: str = "fast",
        *,
        precision: float = 0.95,
        always_review: Sequence[str] = (),
        emergency_words: Sequence[str] | None = None,
        categories: CategoryList | None = None,
        encoder: str | Path | None = None,
        time_budget: float | None = None,
        settings: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> None:
        self.method = method
        self.precision = precision
        self.always_review = always_review
        self.emergency_words = emergency_words
        self.categories = categories
        self.encoder = encoder
        self.time_budget = time_budget
        self.settings = settings
        self.seed = seed

    def fit(
        self,
        X: Iterable[Any],
        y: Iterable[Any] | None = None,
        dates: Iterable[Any] | None = None,
        *,
        drawn: Iterable[str | None] | None = None,
        against: Earlier | None = None,
        reuse: Reuse | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Learn from texts `X` and their labels `y`. A label may be a tuple of levels.

        With `dates`, the latest rows validate. The model is scored beside `against`. `progress` is
        called with the share done and the stage. A loaded model keeps its parameters and columns.

        `drawn` says how each row came to be labelled. A "random" row validates, and one with any
        other word does not. Rows with none validate where they are the whole history.
        """
        from gongdan.classify.training import train

        check_precision(self.precision)
        listed = None if self.categories is None else as_categories(self.categories)
        options = Options(self.seed, self.encoder, self.time_budget, self.settings or {}, reuse)
        options, before = replace(options, progress=progress), getattr(self, "rules_", None)
        data = prepare(X, y, dates, self.seed, listed, drawn)
        trained = train(data, self.method, self.precision, options, against)
        for name, part in trained._asdict().items():
            setattr(self, f"{name}_", part)
        self.edits_ = self._danger = None
        for entry in data.rowless:
            added = self.with_category(entry.name, entry.description)
            self.categories_, self.edits_ = added.categories_, added.edits_
        if before:
            self.rules_.text_columns = before.text_columns
            self.rules_.date_column = before.date_column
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
        return self._edited(*self.categories_.renamed(changes))

    def without_categories(self, names: Sequence[str]) -> Self:
        """A copy without these categories. Their tickets get the next best, and need review."""
        self._check_fitted()
        return self._edited(*self.categories_.without(as_words(names)))

    def with_category(self, name: Any, description: str = "") -> Self:
        """A copy with one more category, suggested where a text has its name or description.

        Such a ticket needs review, until the model is trained with rows of the category.
        """
        self._check_fitted()
        known = self.categories_
        if (path := known.respelled([known.path_named(name)])[0]) in known.paths:
            raise InputError("classify.category_exists", name=name_of(path))
        categories = Categories.of([*known.paths, path])
        edited = self._edited(categories, categories.numbers(known.paths))
        wording = f"{[level for level in path if level != ''][-1]} {description}"
        edited.edits_ = edited._edits().with_output(categories.paths.index(path), wording)
        if self.categories is not None:
            edited.categories = [*(edited.categories or ()), Category(name_of(path), description)]
        return edited

    @property
    def classes_(self) -> np.ndarray:
        """The labels, in the order of `predict_proba`'s columns."""
        return self.categories_.values

    @property
    def chosen_(self) -> dict[str, Any]:
        """The settings that training chose."""
        return self.summary_.chosen

    def predict(self, X: Iterable[Any]) -> np.ndarray:
        """The most likely label of each text."""
        return self.classify(X).labels

    def predict_proba(self, X: Iterable[Any]) -> np.ndarray:
        """For each text, the calibrated probability of each of `classes_`."""
        self._check_fitted()
        return softmax(category_scores(self, as_texts(X)), self.rules_.inverse_temperature)

    def classify(self, texts: Iterable[Any]) -> Decisions:
        """Each text's category with its confidence, whether it needs review, and why."""
        self._check_fitted()
        lists, danger = (tuple(as_words(self.always_review)), self._emergency()), self._danger
        if not danger or danger.lists != lists:
            danger = self._danger = DangerWords(*lists, self.linear_.folding)
        return decide(self, as_texts(texts), danger)

    def evaluate(self, X: Iterable[Any], y: Iterable[Any]) -> "Evaluation":
        """The answers for labelled texts, which give `figures()` and `write_report(path)`."""
        from gongdan.classify.evaluating import evaluate

        self._check_fitted()
        return evaluate(self, as_texts(X), y)

    def score(self, X: Iterable[Any], y: Iterable[Any], sample_weight: Any = None) -> float:
        """Accuracy; with levels, the whole path must be right."""
        return float(np.average(self.evaluate(X, y).right, weights=sample_weight))

    def save(self, folder: PathLike) -> None:
        """Write the model and its parameters to a folder, in the place of any classifier there."""
        self._check_fitted()
        bundle, rules = Bundle(KIND), asdict(self.rules_)
        rules["sharpness"] = rules.pop("inverse_temperature")
        state = {
            "settings": rules,
            "options": options_to_save(self.get_params()),
            "summary": asdict(self.summary_),
            "classes": self.categories_.paths,
            "edits": self.edits_ and self.edits_.as_dict(),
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
        """The classifier that `save`, or `gongdan train`, wrote to a folder."""
        bundle = Bundle.load(folder, KIND)
        state = bundle.json(KIND)
        loaded, rules = cls(**saved_options(state)), state["settings"]
        loaded.rules_ = RoutingRules(inverse_temperature=rules.pop("sharpness"), **rules)
        loaded.categories_ = Categories([tuple(path) for path in state["classes"]])
        loaded.linear_, loaded.summary_ = LinearModel.load(bundle), Summary(**state["summary"])
        loaded.method_ = classifier_class(loaded.method).load(bundle) if state["refined"] else None
        remembers = "trained-on.safetensors" in bundle.files
        loaded.trained_on_ = bundle.arrays("trained-on")["fingerprints"] if remembers else None
        if edits := state.get("edits"):
            loaded.edits_ = CategoryEdits(np.array(edits["groups"]), tuple(edits["added"]))
        return loaded

    def _edits(self) -> CategoryEdits:
        return self.edits_ or CategoryEdits(np.arange(self.linear_.classes))

    def _edited(self, categories: Categories, numbers: np.ndarray) -> Self:
        edited = copy(self)
        edited.categories_, edited.rules_ = categories, replace(self.rules_)
        edited.edits_ = self._edits().regrouped(numbers)
        if self.categories is not None:
            # So that the next training has the categories as they are now.
            listed = {str(entry.name): entry for entry in as_categories(self.categories)}
            kept = {
                n: listed.get(old) for n, old in zip(numbers, self.categories_.names, strict=True)
            }
            edited.categories = [
                (kept[n] or Category(name))._replace(name=name)
                for n, name in enumerate(categories.names)
                if n in kept
            ]
        return edited

    def _emergency(self) -> tuple[str, ...]:
        words = self.emergency_words
        return shipped_emergency_words() if words is None else tuple(as_words(words))
