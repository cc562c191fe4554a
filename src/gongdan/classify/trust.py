"""The precision promise: from held-out answers to the rules for routing a ticket unseen."""

from dataclasses import dataclass

import numpy as np

from gongdan.learning.calibration import Ceiling, fit_inverse_temperature, most_likely
from gongdan.learning.metrics import precision_curve, wilson_bounds, wilson_interval

FEWEST_TO_MEASURE = 30
UNCALIBRATED_INVERSE_TEMPERATURE = 3.0
# Besides reaching the precision on the held-out rows, a threshold must be this sure, in standard
# deviations, to make at most this many times the mistakes allowed: 7 in 100 where 5 are asked.
_SURE, _WORST_CASE = 1.96, 1.4
# The share of routable tickets given up so that unfamiliar texts are caught.
_LEAST_FAMILIAR_SHARE = 0.02
_LEAST_FAMILIARITY, _MOST_FAMILIARITY = 0.15, 0.6
_FAMILIARITY_OF_SET_WORDINGS = 0.7


@dataclass(frozen=True)
class Answers:
    """A model's scores for rows that it did not train on. A row may stand for several."""

    rows: np.ndarray
    scores: np.ndarray
    targets: np.ndarray  # -1 for a row that was drawn to be checked, and then was not
    familiarity: np.ndarray

    def with_unchecked(self, scores: np.ndarray, familiarity: np.ndarray) -> "Answers":
        """With rows that count as mistakes, so that passing over the hard ones does not pay."""
        rows = self.rows.max(initial=0) + 1 + np.arange(len(scores))
        more = rows, scores, np.full(len(scores), -1), familiarity
        return Answers(*map(np.concatenate, zip(vars(self).values(), more, strict=True)))


@dataclass(frozen=True)
class Trust:
    """When to route, and what the held-out rows say will come of it."""

    inverse_temperature: float = UNCALIBRATED_INVERSE_TEMPERATURE
    stray_share: float = 0.0
    threshold: float | None = None
    least_familiarity: float = _LEAST_FAMILIARITY
    routed_share: float = 0.0
    routed_precision: float | None = None
    precision_range: list[float] | None = None


def measure_trust(answers: Answers, precision: float, set_wordings: bool = False) -> Trust:
    """The lowest threshold that keeps the promise, if there is one.

    A history of `set_wordings` proves nothing about other wordings, so tickets must be closer.
    """
    checked, familiarity = answers.targets >= 0, answers.familiarity
    if len(np.unique(answers.rows[checked])) < FEWEST_TO_MEASURE:
        return Trust()
    scores, targets = answers.scores[checked], answers.targets[checked]
    ceiling = Ceiling.of(scores, targets)
    inverse_temperature = fit_inverse_temperature(scores, targets, ceiling.agreement)
    numbers, confidence = most_likely(answers.scores, inverse_temperature)
    right, nothing = numbers == answers.targets, Trust(inverse_temperature, 1 - ceiling.agreement)
    copies = np.bincount(answers.rows)[answers.rows]
    threshold = _threshold(confidence, right, copies, ceiling, precision)
    if threshold is None:
        return nothing
    # However accurate the rest, an answer that is probably wrong is not routed.
    threshold = max(threshold, min(0.5, precision))
    sure = confidence >= threshold
    if not (sure & (familiarity >= _LEAST_FAMILIARITY)).any():
        return nothing
    most = _FAMILIARITY_OF_SET_WORDINGS if set_wordings else _MOST_FAMILIARITY
    least = np.clip(np.quantile(familiarity[sure], _LEAST_FAMILIAR_SHARE), _LEAST_FAMILIARITY, most)
    routed = sure & (familiarity >= least)
    reached = min(float(right[routed].mean()) / ceiling.agreement, 1.0)
    trials = routed.sum() ** 2 / copies[routed].sum() * ceiling.agreement
    low, high = wilson_interval(reached * trials, trials)
    return Trust(
        inverse_temperature,
        1 - ceiling.agreement,
        threshold,
        float(least),
        float(routed.mean()),
        reached,
        [max(low - ceiling.error, 0), min(high + ceiling.error, 1)],
    )


def keeps_promise(reached: np.ndarray, trials: np.ndarray, precision: float) -> np.ndarray:
    """Whether each share of right answers, among so many trials, supports the precision."""
    # The recipe and the threshold were chosen on these same rows, which hides a mistake or two.
    hidden = np.minimum((1 - reached) / 2, 2 / trials)
    worst = wilson_bounds(reached - hidden, trials, _SURE)[0]
    return (reached * trials / (trials + 1) >= precision) & (
        1 - worst <= _WORST_CASE * (1 - precision)
    )


def rows_needed(confidence: np.ndarray, right: np.ndarray, precision: float) -> int:
    """About how many more checked rows like these would support a threshold; 0 if these do."""
    have = len(right)
    if have >= FEWEST_TO_MEASURE:
        _, kept, reached = precision_curve(confidence, right)
        for more in (0, 10, 25, 50, 75, 100, 150, 200, 300, 500):
            # A handful of right answers at the top is no guide to what more rows will show.
            if (keeps_promise(reached, kept * (1 + more / have), precision) & (kept >= 15)).any():
                return more
    # At best, the surest third of the rows will all be right.
    trials = np.unique(np.geomspace(1, 1e6, 2000).astype(int))
    fewest = trials[keeps_promise(np.ones(len(trials)), trials, precision)].min(initial=10**6)
    return max(3 * int(fewest) - have, 50)


def _threshold(
    confidence: np.ndarray,
    right: np.ndarray,
    copies: np.ndarray,
    ceiling: Ceiling,
    precision: float,
) -> float | None:
    thresholds, kept, agreed = precision_curve(confidence, right)
    # Copies of a row are no new evidence: this is Kish's effective sample size.
    trials = kept / precision_curve(confidence, copies)[2] * ceiling.agreement
    enough = keeps_promise(agreed / ceiling.agreement, trials, precision)
    enough &= kept <= ceiling.reach * len(right)
    return float(thresholds[enough][-1]) if enough.any() else None
