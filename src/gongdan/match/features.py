"""What two texts share and where they differ. No feature depends on which text comes first."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from gongdan.index.terms import terms_of
from gongdan.kernels.compiler import kernel
from gongdan.kernels.hash_table import joined

# A feature's kind is in the low bits of its key. A SWAP is a unit that only one text has with a
# unit that only the other has; TOGETHER is any two units that both have.
KINDS = 8
SHARED, SHARED_PAIR, DIFFERENT, DIFFERENT_PAIR, SWAP, AMOUNT, TOGETHER = range(7)
_MOST_SWAPS = 200
_MOST_TOGETHER = 15
_STEPS = 12


def pair_features(
    firsts: Sequence[str], seconds: Sequence[str], table: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Every pair's feature keys end to end, and where each pair starts."""
    return _features(*terms_of(firsts, table), *terms_of(seconds, table))


def overlap(firsts: Sequence[str], seconds: Sequence[str]) -> np.ndarray:
    """The Dice coefficient of each pair's terms: 1 for equal texts, 0 for nothing in common."""
    return _overlaps(*terms_of(firsts), *terms_of(seconds))


@njit(inline="always")
def _key(kind: int, first: int, second: int) -> int:
    return (joined(joined(kind, first), second) | 1 << 62) & -KINDS | kind


@kernel
def _compare(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The terms in both, only in the first, and only in the second; each sorted and distinct."""
    first, second = np.sort(first), np.sort(second)
    found, counts = np.empty((3, len(first) + len(second)), np.int64), np.zeros(3, np.int64)
    a = b = 0
    while a < len(first) or b < len(second):
        take_first = b == len(second) or (a < len(first) and first[a] <= second[b])
        term, was_a, was_b = first[a] if take_first else second[b], a, b
        while a < len(first) and first[a] == term:
            a += 1
        while b < len(second) and second[b] == term:
            b += 1
        where = 2 if a == was_a else 1 if b == was_b else 0
        found[where, counts[where]] = term
        counts[where] += 1
    return found[0, : counts[0]], found[1, : counts[1]], found[2, : counts[2]]


@kernel
def _dice(shared: np.ndarray, left: np.ndarray, right: np.ndarray) -> float:
    """Pairs of units, whose keys are negative, count half."""
    both = len(shared) + np.count_nonzero(shared > 0)
    alone = len(left) + np.count_nonzero(left > 0) + len(right) + np.count_nonzero(right > 0)
    return float(2 * both / (2 * both + alone)) if both else 0.0


@kernel
def _overlaps(
    firsts: np.ndarray, first_starts: np.ndarray, seconds: np.ndarray, second_starts: np.ndarray
) -> np.ndarray:
    overlaps = np.empty(len(first_starts) - 1)
    for pair in range(len(overlaps)):
        first = firsts[first_starts[pair] : first_starts[pair + 1]]
        overlaps[pair] = _dice(
            *_compare(first, seconds[second_starts[pair] : second_starts[pair + 1]])
        )
    return overlaps


@kernel
def _features(
    firsts: np.ndarray, first_starts: np.ndarray, seconds: np.ndarray, second_starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    keys, starts = [0], np.zeros_like(first_starts)
    keys.pop()
    for pair in range(len(starts) - 1):
        first = firsts[first_starts[pair] : first_starts[pair + 1]]
        shared, left, right = _compare(
            first, seconds[second_starts[pair] : second_starts[pair + 1]]
        )
        alike = _dice(shared, left, right)
        for term in shared:
            keys.append(_key(SHARED if term > 0 else SHARED_PAIR, term, 0))
        for term in np.sort(np.concatenate((left, right))):
            keys.append(_key(DIFFERENT if term > 0 else DIFFERENT_PAIR, term, 0))

        both, left, right = shared[shared > 0], left[left > 0], right[right > 0]
        if len(left) * len(right) <= _MOST_SWAPS:
            swaps = [_key(SWAP, min(a, b), max(a, b)) for a in left for b in right]
            keys.extend(sorted(swaps))
        if len(both) <= _MOST_TOGETHER:
            keys.extend([_key(TOGETHER, a, b) for a in both for b in both if a < b])
        fewer, more = min(len(left), len(right)), max(len(left), len(right))
        amounts = (
            alike * _STEPS,
            _STEPS * len(both) / max(len(both) + fewer, 1),
            _STEPS * len(both) / max(len(both) + more, 1),
            2 * np.log2(1 + fewer),
            2 * np.log2(1 + more),
            2 * np.log2(1 + len(shared) - len(both)),
        )
        # A feature for each step reached, so that the model can bend along an amount.
        for which in range(len(amounts)):
            for step in range(min(int(amounts[which]), _STEPS)):
                keys.append(_key(AMOUNT, which, step))
        starts[pair + 1] = len(keys)
    return np.array(keys), starts
