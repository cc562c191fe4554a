"""Deciding whether a stored question is the one that was asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.learning.calibration import sigmoid
from gongdan.match.features import overlap
from gongdan.match.matcher import KIND, Matcher
from gongdan.text.questions import Question, difference, usual_forms

CANDIDATES = 5
RERANKED = 10
# Measured on public training pairs; see docs/benchmarks.md.
WORDING_THRESHOLD = 0.9
MATCHER_THRESHOLD = 0.98

GREETING, NOTHING_CLOSE = "no question", "nothing close enough"


class Verdict(NamedTuple):
    """The best candidate that nothing rules out, or why the closest was ruled out."""

    place: int | None
    score: float
    obstacle: str


@dataclass(frozen=True)
class Answerer:
    """Scores by shared wording, or by a matcher and the search's own score once fitted."""

    matcher: Matcher | None = None
    threshold: float = WORDING_THRESHOLD
    blend: list[float] | None = None  # a weight for each column of `evidence`
    rerank_weight: float = 0.0

    def verdicts(
        self, queries: Sequence[str], candidates: Sequence[Sequence[tuple[str, float]]]
    ) -> list[Verdict]:
        """`candidates` are each query's stored texts with their search scores."""
        askers = [row for row, own in enumerate(candidates) for _ in own]
        stored = [text for own in candidates for text, _ in own]
        wordings, forms = usual_forms(queries), usual_forms(stored)
        if not self.matcher:
            scores = overlap([wordings[row] for row in askers], forms)
        elif self.blend:
            found = np.array([score for own in candidates for _, score in own])
            evidence = self.evidence([queries[row] for row in askers], stored, found)
            scores = sigmoid(evidence @ self.blend)
        else:
            scores = self.matcher.probabilities([queries[row] for row in askers], stored)
        bounds = pairwise(accumulate(map(len, candidates), initial=0))
        return [
            self._verdict(Question(wording), forms[start:end], scores[start:end])
            for wording, (start, end) in zip(wordings, bounds, strict=True)
        ]

    def evidence(
        self, firsts: Sequence[str], seconds: Sequence[str], found: np.ndarray
    ) -> np.ndarray:
        wording = overlap(usual_forms(firsts), usual_forms(seconds))
        probabilities = np.clip(
            self.matcher.probabilities(firsts, seconds) if self.matcher else wording, 1e-5, 1 - 1e-5
        )
        return np.column_stack(
            [np.log(probabilities / (1 - probabilities)), wording, found, np.ones(len(found))]
        )

    def _verdict(self, question: Question, forms: list[str], scores: np.ndarray) -> Verdict:
        if not question.form:
            return Verdict(None, 0.0, GREETING)
        stored, harmless = [*map(Question, forms)], self.matcher.harmless_ if self.matcher else ()
        scores = np.where([other.bare == question.bare for other in stored], 1.0, scores)
        obstacle = ""
        for place in np.argsort(-scores, kind="stable").tolist():
            kind = difference(question, stored[place], harmless)
            if not kind and forms[place]:
                return Verdict(place, float(scores[place]), obstacle or NOTHING_CLOSE)
            if kind and not obstacle and scores[place] >= self.threshold / 2:
                obstacle = f"differs in {kind}"
        return Verdict(None, 0.0, obstacle or NOTHING_CLOSE)

    def save(self, bundle: Bundle) -> None:
        names = ("threshold", "blend", "rerank_weight")
        bundle.put_json("answerer", {name: getattr(self, name) for name in names})
        if self.matcher:
            self.matcher.put(bundle)

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        matcher = Matcher.take(bundle) if f"{KIND}.json" in bundle.files else None
        return cls(matcher, **bundle.json("answerer"))
