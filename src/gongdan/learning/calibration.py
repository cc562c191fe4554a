"""From class scores to probabilities, also when many labels in the history are wrong."""

from typing import NamedTuple, Self

import numpy as np

from gongdan import parallel

_FEWEST_CLASSES_FOR_STRAYS = 6
_FEWEST_ROWS_FOR_STRAYS = 300
_FEWEST_SLIPS = 8
_MOST_ROWS_TO_FIT = 20_000
# Stray labels hide the mistakes among the surest answers, so this many are assumed, and this
# part of the sampling error on top. Set by spoiling the labels of clean training sets.
_HIDDEN_MISTAKES, _HIDDEN_BY_CHANCE = 0.02, 0.4
# By the sampling error of a ceiling, the largest share of the rows that it can vouch for.
_ERRORS, _REACHES = (0.018, 0.026, 0.045, 0.055), (0.85, 0.35, 0.31, 0.0)


def softmax(scores: np.ndarray, inverse_temperature: float) -> np.ndarray:
    """Each row's scores as probabilities."""
    powers = np.exp((scores - scores.max(axis=1, keepdims=True)) * np.float32(inverse_temperature))
    return powers / powers.sum(axis=1, keepdims=True, dtype=np.float64)


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    """Through tanh, which cannot overflow."""
    return (1 + np.tanh(log_odds / 2)) / 2


def most_likely(scores: np.ndarray, inverse_temperature: float) -> tuple[np.ndarray, np.ndarray]:
    """Each row's best class and its probability."""
    numbers, confidence = np.empty(len(scores), np.int64), np.empty(len(scores))

    def decide(rows: slice) -> None:
        numbers[rows] = best = scores[rows].argmax(axis=1)
        powers = scores[rows] - scores[rows][np.arange(len(best)), best, None]
        powers *= np.float32(inverse_temperature)
        confidence[rows] = 1 / np.exp(powers, out=powers).sum(axis=1)

    parallel.each(decide, parallel.shares(len(scores), smallest=4096))
    return numbers, confidence


def merged_scores(scores: np.ndarray, groups: np.ndarray, inverse_temperature: float) -> np.ndarray:
    """Scores of groups of classes, under which a group's probability is its members' sum."""
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    scale = np.float32(inverse_temperature)
    return np.logaddexp.reduceat(scores[:, order] * scale, starts, axis=1) / scale


class Ceiling(NamedTuple):
    """How often a right answer agrees with its label: under 1 where some labels are strays.

    A model's own mistakes are near misses. A label from the bottom half of the ranking, on a
    text that the model is sure of, was a slip; as many slips again land in the top half.
    Agreement levels off among the surest answers, and where slips explain that, it is the ceiling.
    """

    agreement: float = 1.0
    error: float = 0.0  # its sampling error, as a share of it

    @classmethod
    def of(cls, scores: np.ndarray, targets: np.ndarray) -> Self:
        """From held-out scores and their rows' labels."""
        rows, classes = scores.shape
        if classes < _FEWEST_CLASSES_FOR_STRAYS or rows < _FEWEST_ROWS_FOR_STRAYS:
            return cls()
        surest = _surest(scores)
        ranks = (scores[surest] > scores[surest, targets[surest], None]).sum(axis=1)
        agreed, slips = np.mean(ranks == 0), np.count_nonzero(ranks >= classes - classes // 2)
        # Where even the surest answers seldom agree, the model is at fault and not the labels.
        if agreed < 0.3 or slips < _FEWEST_SLIPS:
            return cls()
        explained = slips * (classes - 1) / (classes // 2) / np.count_nonzero(ranks)
        error = float(np.sqrt((1 - agreed) / agreed / len(surest)))
        strays = 1 - agreed / (1 - _HIDDEN_MISTAKES - _HIDDEN_BY_CHANCE * error)
        strays *= np.interp(explained, (0.4, 0.5), (0, 1))
        return cls(float(1 - strays), error) if strays > 0 else cls()

    @property
    def reach(self) -> float:
        """The largest share of the answers whose precision can be told through the strays."""
        return float(np.interp(self.error, _ERRORS, _REACHES, left=1))


def label_trust(scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """For each row, the chance that its label was meant, when stray labels fall on any class."""
    from scipy.optimize import minimize

    def probabilities(point: np.ndarray, rows: slice) -> tuple[np.ndarray, float]:
        given = softmax(scores[rows], np.exp(point[0]))
        meant = (1 - point[1]) * given[np.arange(len(given)), targets[rows]]
        return meant, point[1] / scores.shape[1]

    sample = slice(None, None, len(scores) // 3000 + 1)
    best = minimize(
        lambda point: -np.log(np.add(*probabilities(point, sample))).mean(),
        [-np.log(scores.std() + 1e-6), 0.2],
        method="Nelder-Mead",
        bounds=[(-5, 6), (1e-4, 0.9)],
        options={"xatol": 0.02, "fatol": 1e-3},
    )
    parts = (probabilities(best.x, rows) for rows in parallel.shares(len(scores), smallest=2048))
    return np.concatenate([meant / (meant + stray) for meant, stray in parts])


def fit_inverse_temperature(scores: np.ndarray, targets: np.ndarray, ceiling: float) -> float:
    """The inverse_temperature at which confidence best foretells being right."""
    from scipy.optimize import minimize_scalar

    sample = slice(None, None, len(scores) // _MOST_ROWS_TO_FIT + 1)
    scores, agrees = scores[sample], (scores.argmax(axis=1) == targets)[sample]
    # As in Platt's scaling, a few rows that all came out right do not justify certainty.
    outcome = agrees * (agrees.sum() + 1) / (agrees.sum() + 2)

    def surprise(log_inverse_temperature: float) -> float:
        chance = np.clip(
            ceiling * most_likely(scores, np.exp(log_inverse_temperature))[1], 1e-4, 1 - 1e-4
        )
        return -np.mean(outcome * np.log(chance) + (1 - outcome) * np.log1p(-chance))

    best = minimize_scalar(surprise, bounds=(-3, 4.5), method="bounded", options={"xatol": 0.005})
    return float(np.exp(best.x))


def _surest(scores: np.ndarray) -> np.ndarray:
    """The third of the rows whose best class leads by most."""
    second, first = np.partition(scores, -2, axis=1)[:, -2:].T
    return np.argsort(second - first, kind="stable")[: max(1, len(scores) // 3)]
