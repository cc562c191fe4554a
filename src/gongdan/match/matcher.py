"""`Matcher`: learns from labelled pairs which questions are the same."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, cast

import numpy as np

from gongdan.bundle import Bundle
from gongdan.errors import InputError, StorageError
from gongdan.files import PathLike
from gongdan.learning.calibration import sigmoid
from gongdan.learning.estimator import Estimator
from gongdan.learning.held_out import FEWEST_TO_VALIDATE
from gongdan.learning.method_settings import FOR_MATCHERS
from gongdan.learning.metrics import merit, score_labels
from gongdan.learning.registry import matcher_class
from gongdan.learning.training_options import Options, Reuse
from gongdan.match.decision import mere_details, within_rules
from gongdan.match.differences import NEGATION, QUANTITY, WordDifference
from gongdan.match.pairs import PairMethod, Pairs, as_answers, as_sides, labelled_pairs
from gongdan.report.attention import Attention
from gongdan.report.evaluation import Evaluation
from gongdan.text.folding import bare_forms
from gongdan.text.identity import pair_fingerprints
from gongdan.text.inputs import as_rows
from gongdan.text.questions import Question, usual_forms

KIND = "matcher"
ANSWERS = ("different", "same")
_SAVED = ("slope", "intercept", "threshold", "columns")


class Matcher(Estimator):
    """Says whether two texts ask the same question. `X` is a list of (text1, text2).

    Args:
        method: `fast`, `accurate`, or one of the published methods.
        encoder: A BERT-family encoder's folder or hub name, for the methods that use one.
        time_budget: The most seconds that training may take.
        settings: A published method's own, such as `{"epochs": 3}`.
        seed: The same seed repeats the result.

    Example::

        matcher = Matcher().fit([("怎么交电费", "电费如何缴纳"), ...], [1, ...])
        matcher.predict([("电机能启动", "电机不能启动")])
    """

    method_: PairMethod
    slope_: float
    intercept_: float
    threshold_: float
    columns_: list[str]
    trained_on_: np.ndarray  # `pair_fingerprints` of the pairs
    harmless_: frozenset[str]
    details_: list[str]  # see `mere_details`
    summary_: dict[str, Any]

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
        """Learn from labelled pairs. A loaded matcher trains with the options it was saved with.

        Args:
            X: Pairs of texts.
            y: 1/0, true/false or 是/否. Predictions are spelled as these were.
        """
        answers = as_answers(labels := as_rows(y))
        self.fit_pairs(labelled_pairs(*as_sides(X), answers, self.seed))
        spelled = [labels[int(np.argmax(answers == answer))] for answer in (0, 1)]
        self.summary_["labels"] = np.array(spelled).tolist()
        return self

    def fit_pairs(self, pairs: Pairs, reuse: Reuse | None = None) -> Self:
        """`fit`, on pairs that are already checked and split."""
        from sklearn.linear_model import LogisticRegression

        options = Options(self.seed, self.encoder, self.time_budget, self.settings or {}, reuse)
        method, options = matcher_class(self.method), options.for_method(self.method, FOR_MATCHERS)
        method.check(options)
        self.method_, held = method.fit(pairs, options)
        seen = pairs if held.trained_on is None else pairs.subset(held.trained_on)
        self.trained_on_ = pair_fingerprints(seen.firsts, seen.seconds)
        self.harmless_, self.columns_ = _harmless_words(seen), getattr(self, "columns_", [])
        self.details_ = mere_details(seen.firsts, seen.seconds, seen.same.tolist())
        self.slope_, self.intercept_, self.threshold_ = 3.0, 0.0, 0.5
        self.summary_ = {
            "pairs": len(pairs.same),
            "validation_pairs": len(held.rows),
            "chosen": {**options.settings, **held.chosen},
            "accuracy": None,
            "macro_f1": None,
        }
        checked = pairs.subset(held.rows)
        if len(held.rows) < FEWEST_TO_VALIDATE or checked.same.min() == checked.same.max():
            return self
        line = LogisticRegression(C=10).fit(np.diff(held.scores), checked.same)
        self.slope_, self.intercept_ = max(float(line.coef_[0, 0]), 0.0), float(line.intercept_[0])
        sides = checked.firsts, checked.seconds
        self.threshold_ = _best_threshold(self._calibrated(held.scores, *sides), checked.same)
        said = (self._calibrated(held.scores, *sides) >= self.threshold_).astype(int)
        scores = score_labels(checked.same.tolist(), said.tolist())
        self.summary_ |= {"accuracy": scores.accuracy, "macro_f1": scores.macro_f1}
        return self

    @property
    def classes_(self) -> np.ndarray:
        """Different, then same."""
        return np.array(self.summary_.get("labels", [0, 1]))

    @property
    def chosen_(self) -> dict[str, Any]:
        """The settings that training chose."""
        return self.summary_["chosen"]

    def probabilities(self, firsts: Sequence[str], seconds: Sequence[str]) -> np.ndarray:
        """The probability that each pair is the same question."""
        self._check_fitted()
        return self._calibrated(self.method_.scores(firsts, seconds), firsts, seconds)

    def predict_proba(self, X: Iterable[Any]) -> np.ndarray:
        """A row for each pair of `X`: the probabilities of different and same."""
        same = self.probabilities(*as_sides(X))
        return np.column_stack([1 - same, same])

    def predict(self, X: Iterable[Any]) -> np.ndarray:
        """Each pair's label, by `threshold_`."""
        same = self.predict_proba(X)[:, 1] >= self.threshold_
        return self.classes_[same.astype(int)]

    def evaluate(self, X: Iterable[Any], y: Iterable[Any]) -> Evaluation:
        """Figures and mistakes on the labelled pairs `X` and `y`, ready for a report."""
        (firsts, seconds), answers = as_sides(X), as_answers(y)
        rows = np.flatnonzero(answers >= 0)
        if len(answers) != len(firsts) or not len(rows):
            raise InputError("match.nothing_to_score")
        firsts, seconds = [firsts[row] for row in rows], [seconds[row] for row in rows]
        probabilities = self.probabilities(firsts, seconds)
        same, names = probabilities >= self.threshold_, np.array(ANSWERS)
        return Evaluation(
            [f"{first} ⇄ {second}" for first, second in zip(firsts, seconds, strict=True)],
            names[answers[rows]].tolist(),
            names[same.astype(int)].tolist(),
            np.where(same, probabilities, 1 - probabilities),
        )

    def score(self, X: Iterable[Any], y: Iterable[Any], sample_weight: Any = None) -> float:
        """The accuracy on the labelled pairs `X` and `y`."""
        return float(np.average(self.evaluate(X, y).right, weights=sample_weight))

    def attention(self, text1: str, text2: str) -> Attention:
        """Where each layer of `dense-bigru` looks. The shorter text comes first."""
        self._check_fitted()
        if not self.chosen_.get("attention"):
            raise InputError("match.no_attention")
        if not all(bare_forms([text1, text2])):
            raise InputError("match.two_texts")
        chance = float(self.probabilities([text1], [text2])[0])
        maps = cast(Any, self.method_).attention(text1, text2)
        return Attention(maps[0], maps[1], maps[2], chance, chance >= self.threshold_)

    def save(self, folder: PathLike) -> None:
        """Write the matcher, with its training options, to a new folder or an earlier matcher's."""
        self.put(Bundle(KIND)).save(folder)

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        """The matcher that `save` wrote to `folder`."""
        return cls.take(Bundle.load(folder, KIND))

    @staticmethod
    def saved_options(folder: Path) -> tuple[dict[str, Any], list[str]]:
        """The arguments and columns of the matcher in a folder; none if there is no whole one."""
        try:
            state = Bundle.load(folder, KIND).json(KIND)
        except StorageError:
            return {}, []
        settings = state["settings"]
        return state.get("options", {}) | {"method": settings["method"]}, settings["columns"]

    def put(self, bundle: Bundle) -> Bundle:
        """Add the matcher's files to a bundle, which may be a case base's."""
        self._check_fitted()
        settings = {name: getattr(self, f"{name}_") for name in _SAVED} | {"method": self.method}
        state = {"settings": settings, "summary": self.summary_, "harmless": sorted(self.harmless_)}
        bundle.put_json(KIND, state | {"options": self._options(), "details": self.details_})
        bundle.put_arrays("trained-on", fingerprints=self.trained_on_)
        self.method_.save(bundle)
        return bundle

    @classmethod
    def take(cls, bundle: Bundle) -> Self:
        """The matcher that `put` stored."""
        state = bundle.json(KIND)
        loaded = cls(state["settings"]["method"], **state.get("options", {}))
        vars(loaded).update({f"{name}_": state["settings"][name] for name in _SAVED})
        loaded.method_ = matcher_class(loaded.method).load(bundle)
        loaded.trained_on_ = bundle.arrays("trained-on")["fingerprints"]
        loaded.harmless_, loaded.summary_ = frozenset(state["harmless"]), state["summary"]
        # Earlier formats let both kinds pass, and keep their answers.
        loaded.details_ = state.get("details", [NEGATION, QUANTITY])
        return loaded

    def _options(self) -> dict[str, Any]:
        settings = self.settings and json.loads(json.dumps(dict(self.settings), default=str))
        kept = {"encoder": lasting_name(self.encoder), "settings": settings}
        return kept | {"time_budget": self.time_budget, "seed": int(self.seed)}

    def _calibrated(
        self, scores: np.ndarray, firsts: Sequence[str], seconds: Sequence[str]
    ) -> np.ndarray:
        margins = (scores[:, 1] - scores[:, 0]).astype(np.float64)
        probabilities = sigmoid(self.slope_ * margins + self.intercept_)
        ceiling = 0.9 * self.threshold_
        probabilities = within_rules(
            probabilities, firsts, seconds, ceiling, self.harmless_, self.details_
        )
        worded = [
            bool(a and b) for a, b in zip(bare_forms(firsts), bare_forms(seconds), strict=True)
        ]
        return probabilities * np.array(worded, bool)


def as_matcher(matcher: Matcher | PathLike | None) -> Matcher | None:
    """A fitted matcher, from itself or from its folder."""
    if isinstance(matcher, str | os.PathLike):
        return Matcher.load(matcher)
    if matcher is not None and not (isinstance(matcher, Matcher) and hasattr(matcher, "summary_")):
        raise InputError("match.not_a_matcher")
    return matcher


def lasting_name(encoder: str | Path | None) -> str | None:
    """A hub name as it is, and a folder so that it is found from any other."""
    return str(Path(encoder).resolve() if Path(encoder).exists() else encoder) if encoder else None


def _best_threshold(probabilities: np.ndarray, same: np.ndarray) -> float:
    """Between even odds, which suit accuracy, and the share of same pairs, which suits recall."""
    candidates = np.linspace(0.5, same.mean(), 9)
    return float(max(candidates, key=lambda t: merit(same, (probabilities >= t).astype(int))))


def _harmless_words(pairs: Pairs) -> frozenset[str]:
    """Words that were swapped for others in several pairs, which were mostly still the same."""
    swapped, in_same = Counter[str](), Counter[str]()
    sides = (map(Question, usual_forms(texts)) for texts in (pairs.firsts, pairs.seconds))
    for first, second, same in zip(*sides, pairs.same.tolist(), strict=True):
        differing = WordDifference.of(first, second)
        words = {word for word in (*differing.ours, *differing.theirs) if not word.isascii()}
        swapped.update(words)
        in_same.update(words if same else ())
    usual = pairs.same.mean()
    return frozenset(
        w for w, count in in_same.items() if count >= 2 and count >= 0.6 * usual * swapped[w]
    )
