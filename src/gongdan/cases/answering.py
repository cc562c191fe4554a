"""What a fit on labelled pairs adds to `ask`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from gongdan.bundle import Bundle
from gongdan.learning.calibration import sigmoid
from gongdan.match.answer_threshold import Calibration, OperatingPoint
from gongdan.match.decision import REWORDING_SCORE, Comparison
from gongdan.match.features import overlap
from gongdan.match.matcher import KIND, Matcher
from gongdan.text.questions import Question, usual_forms

CANDIDATES = 5
RERANKED = 10
DEFAULT_PRECISION = 0.95
MATCHER_THRESHOLD = 0.98  # for a matcher that no held-out pairs have checked

# The values of `Reply.reason`, beside "differs in …".
GREETING, NOTHING_CLOSE = "no question", "nothing close enough"
CONFLICT, NO_STORED_ANSWER = "conflicting answers", "no stored answer"


@dataclass(frozen=True)
class Answerer:
    """Scores a question against stored ones with a matcher, and holds the precision asked for."""

    matcher: Matcher | None = None
    precision: float = DEFAULT_PRECISION
    calibration: Calibration | None = None
    rerank_weight: float = 0.0
    # With no calibration: one threshold, on the matcher or on a format 1 or 2 blend of `evidence`.
    threshold: float = REWORDING_SCORE
    blend: list[float] | None = None

    def threshold_for(self, precision: float) -> float:
        """The score from which a pair is answered."""
        return self.calibration.threshold(precision) if self.calibration else self.threshold

    def compare(self, firsts: Sequence[str], seconds: Sequence[str]) -> list[Comparison]:
        """What the rules say of pairs of usual forms."""
        question = {form: Question(form) for form in {*firsts, *seconds}}
        idle = self.matcher.harmless_ if self.matcher else ()
        return [
            Comparison.of(question[a], question[b], idle)
            for a, b in zip(firsts, seconds, strict=True)
        ]

    def evidence(
        self, firsts: Sequence[str], seconds: Sequence[str], found: np.ndarray
    ) -> tuple[np.ndarray, list[Comparison]]:
        """A row a pair, and what the rules say. `found` are the retriever's scores."""
        assert self.matcher
        forms = usual_forms(firsts), usual_forms(seconds)
        comparisons = self.compare(*forms)
        probabilities = np.clip(self.matcher.probabilities(firsts, seconds), 1e-5, 1 - 1e-5)
        words = [
            (w.swapped, w.negated, np.log1p(len(w.ours) + len(w.theirs)), w.redirected, not w.kind)
            for _, w in comparisons
        ]
        columns = [np.log(probabilities / (1 - probabilities)), overlap(*forms), found]
        return np.column_stack([*columns, np.array(words, float).reshape(-1, 5)]), comparisons

    def scores(
        self, firsts: Sequence[str], seconds: Sequence[str], found: np.ndarray
    ) -> np.ndarray:
        """Each pair's score, which is 0 where it is ruled out."""
        evidence, comparisons = self.evidence(firsts, seconds, found)
        allowed = np.array([not comparison.forbidden for comparison in comparisons], bool)
        if self.calibration:
            return self.calibration.scores(evidence) * allowed
        # These thresholds were measured with every swap of words ruled out, so that rule stays.
        allowed &= evidence[:, 3] == 0
        margins = evidence[:, :3] @ self.blend[:3] + self.blend[3] if self.blend else evidence[:, 0]
        return sigmoid(margins) * allowed

    def save(self, bundle: Bundle) -> None:
        """Add the answerer and its matcher to the bundle."""
        names = ("precision", "rerank_weight", "threshold", "blend")
        state = {name: getattr(self, name) for name in names}
        bundle.put_json(
            "answerer", state | {"calibration": self.calibration and asdict(self.calibration)}
        )
        if self.matcher:
            self.matcher.put(bundle)

    @classmethod
    def load(cls, bundle: Bundle) -> Self:
        """The answerer that `save` stored, in any format."""
        matcher = Matcher.take(bundle) if f"{KIND}.json" in bundle.files else None
        state = bundle.json("answerer")
        if stored := state.get("calibration"):
            points = [OperatingPoint(*point) for point in stored["points"]]
            state["calibration"] = Calibration(stored["weights"], points)
        return cls(matcher, **state)
