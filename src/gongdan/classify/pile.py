"""Guessing the categories of a pile of tickets, from the categories' names and a few labels.

Kernel ridge regression learns from the names and labels. Its kernel adds shared wording to
closeness in the pile's own main directions, and to that of an encoder's vectors where there is
one. The guesses are then refined by the class centres of the surest of them.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gongdan.classify.fast.ngrams import features_of
from gongdan.kernels.hash_table import number_keys
from gongdan.learning.calibration import label_trust

Encode = Callable[[Sequence[str]], np.ndarray]

MOST_LABELS = 3000  # the regression's time is cubic in them
_MOST_ROWS, _MOST_CELLS = 20_000, 1 << 24
_DIRECTIONS, _DIRECTIONS_WEIGHT = 100, 0.5
# The ridge penalties. A name is surely of its class, and a label may be a slip.
_NAME_DOUBT, _LABEL_DOUBT = 0.2, 2.5
_FEWEST_TO_DOUBT = 20
_ROUNDS, _SUREST_SHARE = 2, 0.5


class Guesses(NamedTuple):
    """Class scores for every row; and for the labelled rows, left out in turn, with their trust."""

    scores: np.ndarray
    left_out: np.ndarray
    trust: np.ndarray


def room_for_rows(classes: int) -> int:
    """How many unlabelled rows are worth learning from, within bounded memory."""
    return min(_MOST_ROWS, _MOST_CELLS // classes)


def margins(scores: np.ndarray) -> np.ndarray:
    """By how much each row's best class leads."""
    second, first = np.partition(scores, -2, axis=1)[:, -2:].T
    return first - second


def surest_of_each_class(scores: np.ndarray, share: float) -> np.ndarray:
    """The rows that lead by most among those guessed to be of one class."""
    guessed = scores.argmax(axis=1)
    order = np.lexsort((-margins(scores), guessed))
    rank = np.arange(len(order)) - np.searchsorted(guessed[order], guessed[order])
    return order[rank < share * np.bincount(guessed)[guessed[order]]]


class Pile:
    """Texts as vectors, worked out once for any labels. `wordings` has a text for each class."""

    def __init__(
        self, texts: Sequence[str], wordings: Sequence[str], encode: Encode | None, seed: int
    ) -> None:
        self.size, self.classes = len(texts), len(wordings)
        self._words = _tf_idf(texts, wordings)
        self._dense = [(_main_directions(self._words, seed), _DIRECTIONS_WEIGHT)]
        if encode:
            # Names are worded unlike tickets, so each kind is taken about its own mean.
            kinds = [vectors - vectors.mean(axis=0) for vectors in map(encode, (texts, wordings))]
            self._dense.append((_unit(np.vstack(kinds)), 1.0))
        self.vectors = np.hstack([part * np.float32(weight**0.5) for part, weight in self._dense])

    def guess(self, rows: np.ndarray, targets: np.ndarray) -> Guesses:
        """The regression's scores, from the names and from these rows' labels."""
        from scipy.linalg import inv

        known, classes = self._with_names(rows, targets)
        words = self._words[known]
        kernel = (words @ words.T).toarray() + self._closeness(known, known)
        doubt = np.repeat([_NAME_DOUBT, _LABEL_DOUBT], [self.classes, len(rows)])
        doubt *= kernel.diagonal().mean() + 1e-6
        wanted, trust = np.eye(self.classes, dtype=np.float32)[classes], np.ones(len(rows))

        def solved() -> tuple[np.ndarray, np.ndarray]:
            weights = np.append(np.ones(self.classes), np.maximum(trust, 0.02))
            inverse = inv(kernel + np.diag((doubt / weights).astype(np.float32)))
            duals = inverse @ wanted
            return duals, (wanted - duals / inverse.diagonal()[:, None])[self.classes :]

        duals, left_out = solved()
        if len(rows) > _FEWEST_TO_DOUBT:
            # A label that all the others speak against weighs less.
            trust = label_trust(left_out / (left_out.std() + 1e-9), targets)
            duals = solved()[0]
        scores = (self._words @ (words.T @ duals))[: self.size]
        for part in np.array_split(np.arange(self.size), self.size // 4096 + 1):
            scores[part] += self._closeness(part, known) @ duals
        return Guesses(_evened(scores, scores), _evened(left_out, scores), trust)

    def refined(self, guesses: Guesses, rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Better scores for every row, from the centres of the labelled and the surest rows."""
        from scipy.sparse import csr_array

        scores, (known, classes) = guesses.scores, self._with_names(rows, targets)
        for _ in range(_ROUNDS):
            sure = np.setdiff1d(surest_of_each_class(scores, _SUREST_SHARE), rows)
            places = np.append(scores[sure].argmax(axis=1), classes), np.append(sure, known)
            members = csr_array(
                (np.ones(len(places[0]), np.float32), places), (self.classes, len(self.vectors))
            )
            sparse, dense = (members @ self._words).toarray(), members @ self.vectors
            overlap = sparse @ sparse.T + dense @ dense.T
            lengths = np.sqrt(overlap.diagonal() + 1e-9)
            overlap = overlap / lengths / lengths[:, None] + np.eye(self.classes, dtype=np.float32)
            near = (self._words @ sparse.T + self.vectors @ dense.T)[: self.size] / lengths
            near = near @ np.linalg.inv(overlap)
            scores = _evened(near, near) + guesses.scores
        return scores

    def familiarity(self, rows: np.ndarray) -> np.ndarray:
        """For every row, the most wording that it shares with a name or one of these rows."""
        known = self._words[np.append(self.size + np.arange(self.classes), rows)].T
        parts = np.array_split(np.arange(self.size), self.size // 2048 + 1)
        return np.concatenate([(self._words[part] @ known).toarray().max(axis=1) for part in parts])

    def _with_names(self, rows: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        classes = np.arange(self.classes)
        return np.append(self.size + classes, rows), np.append(classes, targets)

    def _closeness(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        total = np.zeros((len(rows), len(others)), np.float32)
        for part, weight in self._dense:
            cosines = part[rows] @ part[others].T
            # Squared, so that a faint likeness counts for little.
            total += np.float32(weight) * cosines * np.abs(cosines)
        return total


def _tf_idf(texts: Sequence[str], wordings: Sequence[str]) -> Any:
    from scipy.sparse import csr_array

    keys, starts = features_of([*texts, *wordings])
    numbers, count = number_keys(keys)[1], len(starts) - 1
    holders = np.bincount(numbers)
    values = (np.log((1 + count) / (1 + holders)) + 1)[numbers]
    # What many names have in common, such as 咨询, tells none of them apart.
    named = numbers[starts[len(texts)] :]
    values[starts[len(texts)] :] *= np.log((1 + len(wordings)) / np.bincount(named)[named]) ** 0.75
    kept = np.argsort(-holders, kind="stable")[: max(np.count_nonzero(holders > 1), 1)]
    matrix = csr_array((values.astype(np.float32), numbers, starts), (count, len(holders)))
    matrix = matrix[:, kept[: _MOST_CELLS // max(len(wordings), _DIRECTIONS)]]
    lengths = np.sqrt((matrix * matrix).sum(axis=1) + 1e-9)
    matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
    return matrix


def _main_directions(matrix: Any, seed: int) -> np.ndarray:
    """Latent semantic analysis by randomised SVD, without scikit-learn's second of importing."""
    from scipy.linalg import lu

    width = min(_DIRECTIONS + 10, *matrix.shape)
    basis = np.random.default_rng(seed).standard_normal((matrix.shape[1], width), np.float32)
    for _ in range(2):
        basis = matrix.T @ lu(matrix @ basis, permute_l=True)[0]
    basis = np.linalg.qr(matrix @ basis)[0]
    projected = matrix.T @ basis
    energies, turns = np.linalg.eigh(projected.T @ projected)
    # The first direction is what all texts have in common.
    chosen = slice(-_DIRECTIONS, -1)
    return _unit(basis @ turns[:, chosen] * np.sqrt(np.maximum(energies[chosen], 0)))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-9))


def _evened(scores: np.ndarray, pile: np.ndarray) -> np.ndarray:
    """So that a class with common words or many labels does not take the whole pile."""
    spread = np.sqrt(pile.std(axis=0) + np.float32(1e-6))
    return (scores - pile.mean(axis=0)) / (spread * np.sqrt(np.mean(spread**2)))
