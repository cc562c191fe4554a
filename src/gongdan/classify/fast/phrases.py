"""The phrases of a text that weigh most for a class."""

import numpy as np
from numba import njit

from gongdan.classify.fast.ngrams import key_buffers, pair_key
from gongdan.classify.fast.scoring import Weights, look_up
from gongdan.classify.fast.sides import best_class
from gongdan.kernels.compiler import inner_loop, kernel
from gongdan.text.folding import CODE_MASK, MARK
from gongdan.text.negation import NEGATIONS
from gongdan.text.units import END, KEY, KIND, START, split_units, unit_buffer

PHRASES = 3
# These stand between phrases and between texts, and as a space within a phrase.
NEXT_PHRASE, NEXT_TEXT = "\x1f", "\x1e"
_LONGEST_PHRASE = 8
_NEGATIONS = tuple(map(ord, NEGATIONS))


@kernel
def joined_phrases(
    model: Weights, codes: np.ndarray, offsets: np.ndarray, table: np.ndarray, numbers: np.ndarray
) -> np.ndarray:
    """The code points of each text's distinct phrases. Splitting them is quicker than slicing."""
    spans = _spans(model, codes, offsets, table, numbers)
    room = (spans[:, :, 1] - spans[:, :, 0]).sum() + PHRASES * len(numbers)
    joined, length = np.empty(room, np.uint32), 0
    for text in range(len(numbers)):
        for phrase in range(PHRASES):
            start, end = spans[text, phrase, 0], spans[text, phrase, 1]
            if not end or _said_before(codes, offsets[text], spans, text, phrase):
                continue
            if phrase:
                joined[length], length = ord(NEXT_PHRASE), length + 1
            for place in range(offsets[text] + start, offsets[text] + end):
                is_separator = ord(NEXT_TEXT) <= codes[place] <= ord(NEXT_PHRASE)
                joined[length], length = ord(" ") if is_separator else codes[place], length + 1
        joined[length], length = ord(NEXT_TEXT), length + 1
    return joined[:length]


@inner_loop
def _said_before(codes: np.ndarray, offset: int, spans: np.ndarray, text: int, phrase: int) -> bool:
    for earlier in range(phrase):
        own, other = spans[text, phrase, 0], spans[text, earlier, 0]
        while own < spans[text, phrase, 1] and other < spans[text, earlier, 1]:
            if codes[offset + own] != codes[offset + other]:
                break
            own, other = own + 1, other + 1
        if own == spans[text, phrase, 1] and other == spans[text, earlier, 1]:
            return True
    return False


@njit(inline="always")
def _weight(rows: np.ndarray, row: int, number: int) -> float:
    return rows[max(row, 0), number] * (row >= 0)


@kernel
def _spans(
    model: Weights, codes: np.ndarray, offsets: np.ndarray, table: np.ndarray, numbers: np.ndarray
) -> np.ndarray:
    """For each text, the starts and ends of the runs that weigh most for its class."""
    units, spans = unit_buffer(offsets), np.zeros((len(numbers), PHRASES, 2), np.int64)
    support, links = np.empty(units.shape[1]), np.empty(units.shape[1] + 1)
    slots, rows, keys = model.slots, model.rows, key_buffers(units)[0]
    for text in range(len(numbers)):
        own = codes[offsets[text] : offsets[text + 1]]
        count = split_units(own, table, units)
        for unit in range(count + 1):
            keys[count + unit] = pair_key(units, count, unit)
        for unit in range(count):
            keys[unit] = units[KEY, unit]
        look_up(slots, rows, keys, 2 * count + 1)
        for unit in range(count + 1):
            links[unit] = _weight(rows, keys[count + unit], numbers[text])
        for unit in range(count):
            alone = _weight(rows, keys[unit], numbers[text])
            support[unit] = alone + (links[unit] + links[unit + 1]) / 2
            if units[KIND, unit] == MARK:
                support[unit] = -np.inf
        strongest = 0.0
        for phrase in range(PHRASES if count else 0):
            first = best_class(support, count)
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
