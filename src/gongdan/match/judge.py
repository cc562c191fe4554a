"""A trained matcher."""

import os
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self, cast

import numpy as np

from gongdan.bundle import Bundle
from gongdan.errors import InputError
from gongdan.files import PathLike
from gongdan.methods.calibration import sigmoid
from gongdan.methods.names import matcher_class
from gongdan.methods.pairs.features import overlap
from gongdan.methods.protocols import PairMethod
from gongdan.report.attention import Attention
from gongdan.report.evaluation import Evaluation
from gongdan.text.folding import essences, tidy_all
from gongdan.text.questions import THINGS, Question, difference, otherwise_equal, usual_forms

KIND = "matcher"
ANSWERS = ("different", "same")
_NEARLY_EQUAL = 0.5  # pairs less alike than this are left to the model


@dataclass(frozen=True)
class Settings:
    method: str
    slope: float
    intercept: float
    threshold: float
    columns: list[str]


@dataclass
class Judge:
    model: PairMethod
    settings: Settings
    trained_on: np.ndarray  # `fingerprints` of the pairs
    harmless: frozenset[str]
    summary: dict[str, Any]

    @property
    def chosen(self) -> dict[str, Any]:
        return self.summary["chosen"]

    def chances(self, firsts: Sequence[str], seconds: Sequence[str]) -> np.ndarray:
        """The probability that each pair is the same question."""
        scores = self.model.scores(firsts, seconds)
        return self.calibrated(scores, firsts, seconds)

    def calibrated(
        self, scores: np.ndarray, firsts: Sequence[str], seconds: Sequence[str]
    ) -> np.ndarray:
        margins = (scores[:, 1] - scores[:, 0]).astype(np.float64)
        chances = sigmoid(self.settings.slope * margins + self.settings.intercept)
        # Labelled pairs hold too few that differ in just one thing for a model to learn them.
        alike = overlap(firsts, seconds)
        for row in np.flatnonzero(alike >= _NEARLY_EQUAL).tolist():
            first, second = map(Question, usual_forms([firsts[row], seconds[row]]))
            if otherwise_equal(first, second) and difference(first, second, self.harmless, THINGS):
                chances[row] = min(chances[row], 0.9 * self.settings.threshold)
            elif first.bare and first.bare == second.bare:
                chances[row] = 1
        worded = [bool(a and b) for a, b in zip(essences(firsts), essences(seconds), strict=True)]
        return chances * np.array(worded, bool)

    def evaluate(self, firsts: list[str], seconds: list[str], answers: np.ndarray) -> Evaluation:
        rows = np.flatnonzero(answers >= 0)
        if len(answers) != len(firsts) or not len(rows):
            raise InputError("Give a label for each pair; there is nothing to score against.")
        firsts, seconds = [firsts[row] for row in rows], [seconds[row] for row in rows]
        chances = self.chances(firsts, seconds)
        same, names = chances >= self.settings.threshold, np.array(ANSWERS)
        return Evaluation(
            [f"{first} ⇄ {second}" for first, second in zip(firsts, seconds, strict=True)],
            names[answers[rows]].tolist(),
            names[same.astype(int)].tolist(),
            np.where(same, chances, 1 - chances),
        )

    def attention(self, first: str, second: str) -> Attention:
        if not self.chosen.get("attention"):
            raise InputError(
                "Only a matcher trained with --method dense-bigru, with its attention on, has "
                "attention maps."
            )
        if not all(essences([first, second])):
            raise InputError("Give two texts that each have words.")
        chance = float(self.chances([first], [second])[0])
        maps = cast(Any, self.model).attention(first, second)
        return Attention(maps[0], maps[1], maps[2], chance, chance >= self.settings.threshold)

    def put(self, bundle: Bundle) -> Bundle:
        bundle.put_json(
            KIND,
            {
                "settings": asdict(self.settings),
                "summary": self.summary,
                "harmless": sorted(self.harmless),
            },
        )
        bundle.put_arrays("trained-on", fingerprints=self.trained_on)
        self.model.save(bundle)
        return bundle

    def save(self, folder: PathLike) -> None:
        self.put(Bundle(KIND)).save(folder)

    @classmethod
    def take(cls, bundle: Bundle) -> Self:
        state = bundle.json(KIND)
        settings, trained_on = Settings(**state["settings"]), bundle.arrays("trained-on")
        model = matcher_class(settings.method).load(bundle)
        return cls(
            model,
            settings,
            trained_on["fingerprints"],
            frozenset(state["harmless"]),
            state["summary"],
        )

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        return cls.take(Bundle.load(folder, KIND))


def as_judge(matcher: Any) -> Judge | None:
    """From a fitted Matcher or a model folder."""
    if isinstance(matcher, str | os.PathLike):
        return Judge.load(matcher)
    if matcher is not None and not hasattr(matcher, "judge_"):
        raise InputError("The matcher must be a fitted Matcher or the path of a saved one.")
    return None if matcher is None else matcher.judge_


def fingerprints(firsts: Sequence[str], seconds: Sequence[str]) -> np.ndarray:
    joined = (
        "\n".join(sorted(pair)) for pair in zip(tidy_all(firsts), tidy_all(seconds), strict=True)
    )
    return np.array([zlib.crc32(text.encode("utf-8", "replace")) for text in joined], np.uint32)
