"""From code points to class scores, and to the phrases behind them."""

from typing import NamedTuple

import numpy as np
from numba import njit

from gongdan.classify.fast.ngrams import distinct_keys, key_buffers, pair_key
from gongdan.kernels.compiler import inner_loop, kernel
from gongdan.kernels.hash_table import home_slot, slot_of
from gongdan.kernels.simd import LANES, add_lanes, prefetch
from gongdan.text.folding import CODE_MASK, MARK
from gongdan.text.units import END, KEY, KIND, START, split_units, unit_buffer

PHRASES = 3
_LONGEST_PHRASE = 8
_NEGATIONS = tuple(map(ord, "不没无未非别"))


class Weights(NamedTuple):
    slots: np.ndarray
    # A row a feature: its weight for each class, then its share of the text's squared length.
    rows: np.ndarray
    bias: np.ndarray
    unknown_mass: float


@inner_loop
def _sum_rows(
    slots: np.ndarray, rows: np.ndarray, keys: np.ndarray, count: int, total: np.ndarray
) -> int:
    """Returns how many of the keys are known. Separate passes let the cache misses overlap."""
    for feature in range(count):
        prefetch(slots, home_slot(keys[feature], len(slots) - 1))
    known = 0
    for feature in range(count):
        number = slots[slot_of(slots, keys[feature]), 1]
        keys[known] = number
        prefetch(rows, number)
        known += number >= 0
    total[:] = 0
    for feature in range(known):
        for start in range(0, len(total), LANES):
            add_lanes(total, start, rows, keys[feature], np.float32(1))
    return known


@kernel(error_model="numpy")
def score_texts(
    model: Weights,
    codes: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    scores: np.ndarray,
    familiarity: np.ndarray,
) -> None:
    """Unknown features count in a text's length, so a strange text gets weak scores."""
    slots, rows, bias = model.slots, model.rows, model.bias
    units, total = unit_buffer(offsets), np.empty(rows.shape[1], np.float32)
    keys, seen = key_buffers(units)
    for text in range(len(offsets) - 1):
        count = split_units(codes[offsets[text] : offsets[text + 1]], table, units)
        count = distinct_keys(units, count, keys, seen)
        known = _sum_rows(slots, rows, keys, count, total)
        mass = total[len(bias)] + (count - known) * model.unknown_mass
        familiarity[text] = total[len(bias)] / mass
        scale = np.float32(1 / np.sqrt(mass) if count else 0)
        for output in range(len(bias)):
            scores[text, output] = total[output] * scale + bias[output]


@njit(inline="always")
def _support(model: Weights, key: int, number: int) -> float:
    row = model.slots[slot_of(model.slots, key), 1]
    return model.rows[row, number] if row >= 0 else 0.0


@kernel
def phrase_spans(
    model: Weights, codes: np.ndarray, offsets: np.ndarray, table: np.ndarray, numbers: np.ndarray
) -> np.ndarray:
    """For each text, the starts and ends of the runs that weigh most for its class."""
    units, spans = unit_buffer(offsets), np.zeros((len(numbers), PHRASES, 2), np.int64)
    support, links = np.empty(units.shape[1]), np.empty(units.shape[1] + 1)
    for text in range(len(numbers)):
        own = codes[offsets[text] : offsets[text + 1]]
        count = split_units(own, table, units)
        for unit in range(count + 1):
            links[unit] = _support(model, pair_key(units, count, unit), numbers[text])
        for unit in range(count):
            alone = _support(model, units[KEY, unit], numbers[text])
            support[unit] = alone + (links[unit] + links[unit + 1]) / 2
            if units[KIND, unit] == MARK:
                support[unit] = -np.inf
        strongest = 0.0
        for phrase in range(PHRASES if count else 0):
            first = np.argmax(support[:count])
            peak, end = support[first], first + 1
            strongest = max(strongest, peak)
            if peak <= 0.3 * strongest:
                break
            # Grow over neighbours that support the class too; one character alone says little.
            while end - first < _LONGEST_PHRASE:
                left = support[first - 1] + links[first] if first else -np.inf
                right = support[end] + links[end] if end < count else -np.inf
                if max(left, right) <= (0.25 * peak if end - first > 1 else -np.inf):
                    break
                first, end = (first - 1, end) if left > right else (first, end + 1)
            # Without its negation, a phrase would say the opposite of the text.
            if first and table[own[units[START, first - 1]]] & CODE_MASK in _NEGATIONS:
                first -= 1
            spans[text, phrase, 0], spans[text, phrase, 1] = (
                units[START, first],
                units[END, end - 1],
            )
            support[first:end] = -np.inf
    return spans
