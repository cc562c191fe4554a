"""From code points to class scores."""

from typing import NamedTuple

import numpy as np
from numba import njit

from gongdan.classify.fast.ngrams import add_keys, empty_set, key_buffers
from gongdan.classify.fast.sides import (
    AFTER,
    BEFORE,
    MOST_BREAKS,
    POSITION,
    best_class,
    find_breaks,
    probability_of,
)
from gongdan.kernels.compiler import in_place
from gongdan.kernels.hash_table import home_slot, slot_of
from gongdan.kernels.simd import LANES, add_lanes, prefetch
from gongdan.text.units import START, split_units, unit_buffer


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


@njit(inline="always")
def look_up(slots: np.ndarray, rows: np.ndarray, keys: np.ndarray, count: int) -> None:
    """Replace the keys with their rows, or -1. Separate passes let the cache misses overlap."""
    for feature in range(count):
        prefetch(slots, home_slot(keys[feature], len(slots) - 1))
    for feature in range(count):
        keys[feature] = number = slots[slot_of(slots, keys[feature]), 1]
        prefetch(rows, number)


@njit(inline="always")
def _add_rows(
    rows: np.ndarray, numbers: np.ndarray, first: int, end: int, total: np.ndarray
) -> int:
    """Returns how many of the features are unknown."""
    known = np.uint64(first)
    for feature in range(np.uint64(first), np.uint64(end)):
        numbers[known] = number = numbers[feature]
        known += np.uint64(number >= 0)
    for feature in range(np.uint64(first), known):
        for start in range(0, len(total), LANES):
            add_lanes(total, start, rows, numbers[feature], np.float32(1))
    return end - int(np.int64(known))


@njit(inline="always")
def _finish(total: np.ndarray, bias: np.ndarray, unknown: float, scores: np.ndarray) -> float:
    """From sums of rows to scores; returns the familiarity.

    Unknown features count in a text's length, so a strange text gets weak scores.
    """
    mass = total[len(bias)] + unknown
    scale = np.float32(1 / np.sqrt(mass) if mass > 0 else 0)
    for output in range(len(bias)):
        scores[output] = total[output] * scale + bias[output]
    return total[len(bias)] / mass


@in_place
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
    units, keys, seen, ends, breaks, unknown_by, sums, sides = room
    total, rest, classes = sums[-1], sums[-2], len(bias)
    for text in range(len(offsets) - 1):
        own = codes[offsets[text] : offsets[text + 1]]
        length = split_units(own, table, units)
        parts = find_breaks(own, table, units, length, breaks) if inverse_temperature else 0
        size, count, first = empty_set(units, length, seen), 0, 0
        for part in range(parts + 1):
            end = breaks[part] if part < parts else length
            ends[part] = count = add_keys(units, length, first, end, keys, count, seen, size)
            first = end
        look_up(slots, rows, keys, count)
        total[:], first, unknown = 0, 0, 0
        # The sum so far is the side before a break, and what is added later the side after it.
        for part in range(parts):
            end = ends[part]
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
    room = units, keys, seen, np.empty(MOST_BREAKS + 1, np.int64), breaks, unknown_by, sums, sides
    _score_texts(model, codes, offsets, table, inverse_temperature, reading, room)
