"""From code points to class scores, and to the phrases behind them."""

from typing import NamedTuple

import numpy as np
from numba import njit

from gongdan.classify.fast.ngrams import distinct_keys, key_buffers, pair_key
from gongdan.classify.fast.sides import (
    AFTER,
    BEFORE,
    MOST_BREAKS,
    POSITION,
    best_class,
    find_breaks,
    probability_of,
)
from gongdan.kernels.compiler import inner_loop, kernel
from gongdan.kernels.hash_table import home_slot, slot_of
from gongdan.kernels.simd import LANES, add_lanes, prefetch
from gongdan.text.folding import CODE_MASK, MARK
from gongdan.text.units import END, KEY, KIND, START, split_units, unit_buffer

PHRASES = 3
_LONGEST_PHRASE = 8
_NEGATIONS = tuple(map(ord, "不没无未非别"))


class Weights(NamedTuple):
    """The linear model as the kernels read it."""

    slots: np.ndarray
    # A row a feature: its weight for each class, then its share of the text's squared length.
    rows: np.ndarray
    bias: np.ndarray
    unknown_mass: float


class Reading(NamedTuple):
    """What the linear model makes of each text."""

    scores: np.ndarray
    familiarity: np.ndarray  # the share that was seen in training; NaN for a text with no words
    # Where a sentence break has another class on each side, the lower of their probabilities.
    division: np.ndarray
    sides: np.ndarray  # those two classes, and the position of the break


@inner_loop
def _look_up(slots: np.ndarray, rows: np.ndarray, keys: np.ndarray, count: int) -> None:
    """Replace the keys with their rows, or -1. Separate passes let the cache misses overlap."""
    for feature in range(count):
        prefetch(slots, home_slot(keys[feature], len(slots) - 1))
    for feature in range(count):
        keys[feature] = slots[slot_of(slots, keys[feature]), 1]
        prefetch(rows, keys[feature])


@inner_loop
def _add_rows(
    rows: np.ndarray, numbers: np.ndarray, first: int, end: int, total: np.ndarray
) -> int:
    """Returns how many of the features are unknown."""
    known = first
    for feature in range(first, end):
        numbers[known] = numbers[feature]
        known += numbers[feature] >= 0
    for feature in range(first, known):
        for start in range(0, len(total), LANES):
            add_lanes(total, start, rows, numbers[feature], np.float32(1))
    return end - known


@inner_loop
def _finish(total: np.ndarray, bias: np.ndarray, unknown: float, scores: np.ndarray) -> float:
    """From sums of rows to scores; returns the familiarity.

    Unknown features count in a text's length, so a strange text gets weak scores.
    """
    mass = total[len(bias)] + unknown
    scale = np.float32(1 / np.sqrt(mass) if mass > 0 else 0)
    for output in range(len(bias)):
        scores[output] = total[output] * scale + bias[output]
    return total[len(bias)] / mass


@inner_loop
def _score_texts(
    model: Weights,
    codes: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    inverse_temperature: float,
    reading: Reading,
    room: tuple[np.ndarray, ...],
) -> None:
    slots, rows, bias, unknown_mass = model
    units, keys, seen, found_by, breaks, unknown_by, sums, sides = room
    total, rest, classes = sums[-1], sums[-2], len(bias)
    for text in range(len(offsets) - 1):
        own = codes[offsets[text] : offsets[text + 1]]
        length = split_units(own, table, units)
        count = distinct_keys(units, length, keys, seen, found_by)
        parts = find_breaks(own, table, units, length, breaks) if inverse_temperature else 0
        _look_up(slots, rows, keys, count)
        total[:], first, unknown = 0, 0, 0
        # The sum so far is the side before a break, and what is added later the side after it.
        for part in range(parts):
            end = found_by[2 * breaks[part]]
            unknown += _add_rows(rows, keys, first, end, total)
            first, unknown_by[part] = end, unknown
            for output in range(len(total)):
                sums[part, output] = total[output]
        unknown += _add_rows(rows, keys, first, count, total)
        reading.familiarity[text] = _finish(
            total, bias, unknown * unknown_mass, reading.scores[text]
        )
        for part in range(parts):
            for output in range(len(total)):
                rest[output] = total[output] - sums[part, output]
            _finish(sums[part], bias, unknown_by[part] * unknown_mass, sides[BEFORE])
            _finish(rest, bias, (unknown - unknown_by[part]) * unknown_mass, sides[AFTER])
            before, after = best_class(sides[BEFORE], classes), best_class(sides[AFTER], classes)
            if before != after:
                division = min(
                    probability_of(sides[BEFORE], classes, before, inverse_temperature),
                    probability_of(sides[AFTER], classes, after, inverse_temperature),
                )
                if division > reading.division[text]:
                    reading.division[text] = division
                    reading.sides[text, BEFORE], reading.sides[text, AFTER] = before, after
                    reading.sides[text, POSITION] = units[START, breaks[part]]


@kernel
def score_texts(
    model: Weights,
    codes: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    inverse_temperature: float,
    reading: Reading,
) -> None:
    """Fill `reading` for the packed texts. With an inverse temperature of 0, without sides."""
    units, width = unit_buffer(offsets), model.rows.shape[1]
    keys, seen = key_buffers(units)
    breaks, unknown_by = np.empty(MOST_BREAKS, np.int64), np.empty(MOST_BREAKS, np.int64)
    sums, sides = np.empty((MOST_BREAKS + 2, width), np.float32), np.empty((2, width), np.float32)
    room = units, keys, seen, np.empty_like(keys), breaks, unknown_by, sums, sides
    _score_texts(model, codes, offsets, table, inverse_temperature, reading, room)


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
