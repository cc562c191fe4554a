"""The phrases of a text that weigh most for a class."""

from collections.abc import Sequence

import numpy as np

from gongdan.classify.fast.ngrams import pair_key
from gongdan.classify.fast.scoring import Weights, look_up
from gongdan.classify.fast.sides import best_class
from gongdan.classify.fast.word_edges import is_inside_word
from gongdan.kernels.compiler import in_place
from gongdan.text.folding import CODE_MASK, MARK, packed
from gongdan.text.negation import NEGATIONS
from gongdan.text.units import END, KEY, KIND, START, split_units, unit_buffer

PHRASES = 3
# These stand between phrases and between texts, and as a space within a phrase.
NEXT_PHRASE, NEXT_TEXT = "\x1f", "\x1e"
_NEXT_PHRASE, _NEXT_TEXT, _SPACE = map(ord, NEXT_PHRASE + NEXT_TEXT + " ")
_LONGEST_PHRASE = 8
_LONGEST_REST = 3  # of a word, beyond the part that supports the class
_NEGATIONS = tuple(map(ord, NEGATIONS))
_PARTICLES = tuple(map(ord, "的了吗呢吧啊呀"))  # they belong to what comes before


def joined_phrases(
    model: Weights, bonds: np.ndarray, texts: Sequence[str], table: np.ndarray, numbers: np.ndarray
) -> np.ndarray:
    """The code points of each text's distinct phrases. Splitting them is quicker than slicing."""
    codes, offsets = packed(texts)
    units, spans = unit_buffer(offsets), np.empty((PHRASES, 2), np.int64)
    support, links = np.empty((2, units.shape[1] + 1), np.float32)
    joined = np.empty(PHRASES * (len(codes) + len(offsets)), np.uint32)
    room = units, np.empty(2 * len(links), np.int64), spans, support, links, joined
    return joined[: _join_phrases(model, bonds, codes, offsets, table, numbers, room)]


@in_place
def _join_phrases(
    model: Weights,
    bonds: np.ndarray,
    codes: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    numbers: np.ndarray,
    room: tuple[np.ndarray, ...],
) -> int:
    (units, rows, spans, support, links, joined), length = room, 0
    for text in range(len(numbers)):
        own = codes[offsets[text] : offsets[text + 1]]
        count = split_units(own, table, units)
        _weigh_units(model, numbers[text], units, count, rows, support, links)
        strongest = 0.0
        for phrase in range(PHRASES if count else 0):
            peak = best_class(support, count)
            if support[peak] <= 0.3 * strongest:
                break
            strongest = strongest or support[peak]
            first, end = _run_around(peak, support, links, count)
            first, end = _whole_words(peak, first, end, support, bonds, units, rows, count)
            for unit in range(first, end):
                support[unit] = -np.inf
            opening = table[own[units[START, first]]] & CODE_MASK
            if end - first > 2 and opening in _PARTICLES:
                first += not is_inside_word(bonds, units, rows, count, first + 1)
            # Without its negation, a phrase would say the opposite of the text.
            if first and table[own[units[START, first - 1]]] & CODE_MASK in _NEGATIONS:
                first -= 1
                support[first] = -np.inf
            spans[phrase, 0], spans[phrase, 1] = units[START, first], units[END, end - 1]
            length = _add_phrase(own, spans, phrase, joined, length)
        joined[length], length = _NEXT_TEXT, length + 1
    return length


@in_place
def _weigh_units(
    model: Weights,
    number: int,
    units: np.ndarray,
    count: int,
    rows: np.ndarray,
    support: np.ndarray,
    links: np.ndarray,
) -> None:
    """Fill in the rows of the units and pairs, the pairs' weights, and each unit's support."""
    weights = model.rows
    for unit in range(count):
        rows[unit] = units[KEY, unit]
    for unit in range(count + 1):
        rows[count + unit] = pair_key(units, count, unit)
    look_up(model.slots, weights, rows, 2 * count + 1)
    for unit in range(count + 1):
        row = rows[count + unit]
        links[unit] = weights[np.uint64(max(row, 0)), number] * (row >= 0)
    for unit in range(count):
        alone = weights[np.uint64(max(rows[unit], 0)), number] * (rows[unit] >= 0)
        shared = (links[unit] + links[unit + 1]) / 2
        support[unit] = -np.inf if units[KIND, unit] == MARK else alone + shared


@in_place
def _run_around(peak: int, support: np.ndarray, links: np.ndarray, count: int) -> tuple[int, int]:
    """Grow over neighbours that support the class too; one character alone says little."""
    first, end = peak, peak + 1
    while end - first < _LONGEST_PHRASE:
        left = support[first - 1] + links[first] if first else -np.inf
        right = support[end] + links[end] if end < count else -np.inf
        least = 0.25 * support[peak] if end - first > 1 else -np.inf
        if left <= least and right <= least:
            break
        first, end = (first - 1, end) if left > right else (first, end + 1)
    return first, end


@in_place
def _whole_words(
    peak: int,
    first: int,
    end: int,
    support: np.ndarray,
    bonds: np.ndarray,
    units: np.ndarray,
    rows: np.ndarray,
    count: int,
) -> tuple[int, int]:
    """Where an edge cuts a word, take the rest of it. Drop a lone weak character of one instead."""
    if is_inside_word(bonds, units, rows, count, first):
        weak = end - first > 2 and support[first] < 0.5 * support[peak]
        first += weak and not is_inside_word(bonds, units, rows, count, first + 1)
    if is_inside_word(bonds, units, rows, count, end):
        weak = end - first > 2 and support[end - 1] < 0.5 * support[peak]
        end -= weak and not is_inside_word(bonds, units, rows, count, end - 1)
    for _ in range(_LONGEST_REST):
        before = is_inside_word(bonds, units, rows, count, first) and support[first - 1] > -np.inf
        after = is_inside_word(bonds, units, rows, count, end) and support[end] > -np.inf
        if not (before or after):
            break
        first, end = first - before, end + after
    return first, end


@in_place
def _add_phrase(
    codes: np.ndarray, spans: np.ndarray, phrase: int, joined: np.ndarray, length: int
) -> int:
    """Unless an earlier one has the same words. Returns the new length."""
    start, end = spans[phrase, 0], spans[phrase, 1]
    for earlier in range(phrase):
        own, other = start, spans[earlier, 0]
        while own < end and other < spans[earlier, 1] and codes[own] == codes[other]:
            own, other = own + 1, other + 1
        if own == end and other == spans[earlier, 1]:
            return length
    if phrase:
        joined[length], length = _NEXT_PHRASE, length + 1
    for place in range(start, end):
        is_separator = _NEXT_TEXT <= codes[place] <= _NEXT_PHRASE
        joined[length], length = _SPACE if is_separator else codes[place], length + 1
    return length
