"""A text's units and pairs of units, and the phrases that two texts share.

Saved matchers read these terms, so they must not change. Search has its own, in `search_terms`.
"""

from collections.abc import Sequence

import numpy as np

from gongdan.kernels.compiler import in_place, kernel
from gongdan.kernels.hash_table import joined
from gongdan.kernels.sorting import count_below, sort_with
from gongdan.text.folding import MARK, WORD, fold_table, packed
from gongdan.text.units import END, KEY, KIND, START, split_units, unit_buffer


def terms_of(
    texts: Sequence[str], table: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Every text's term keys end to end, and where each text starts. A pair's key is negative."""
    return _terms(*packed(texts), fold_table() if table is None else table)


def shared_phrases(query: str, text: str) -> list[str]:
    """The longest parts of `text` that the query has too, as `text` spells them."""
    spans = _shared_spans(*packed([query, text]), fold_table())
    phrases = dict.fromkeys(text[start:end] for start, end in spans.tolist())
    return sorted(phrases, key=len, reverse=True)[:8]


@in_place
def _word_units(codes: np.ndarray, table: np.ndarray, units: np.ndarray) -> int:
    """Units without punctuation, so that GW4-126 and GW4 126 give the same terms."""
    kept = 0
    for unit in range(split_units(codes, table, units)):
        if units[KIND, unit] != MARK:
            for row in range(4):
                units[row, kept] = units[row, unit]
            kept += 1
    return kept


@kernel
def _terms(
    codes: np.ndarray, offsets: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    units = unit_buffer(offsets)
    keys, starts, total = np.empty(2 * len(codes), np.int64), np.zeros(len(offsets), np.int64), 0
    for text in range(len(offsets) - 1):
        for unit in range(_word_units(codes[offsets[text] : offsets[text + 1]], table, units)):
            keys[total] = units[KEY, unit]
            total += 1
            if unit:
                keys[total] = -joined(units[KEY, unit - 1], units[KEY, unit])
                total += 1
        starts[text + 1] = total
    return keys[:total], starts


@in_place
def _is_among(key: int, keys: np.ndarray) -> bool:
    place = count_below(keys, key)
    return place < len(keys) and keys[place] == key


@kernel
def _shared_spans(codes: np.ndarray, offsets: np.ndarray, table: np.ndarray) -> np.ndarray:
    asked = _terms(codes, offsets[:2], table)[0]
    sort_with(asked, asked)
    units = unit_buffer(offsets)
    count = _word_units(codes[offsets[1] :], table, units)
    spans, found = np.empty((count, 2), np.int64), 0
    # Lone characters are shown only when nothing longer matched.
    for shortest in (2, 1):
        first = 0
        for unit in range(count):
            key = units[KEY, unit]
            if unit + 1 < count and _is_among(-joined(key, units[KEY, unit + 1]), asked):
                continue
            long_enough = unit + 1 - first >= shortest or units[KIND, unit] != WORD
            if long_enough and _is_among(key, asked):
                spans[found, 0], spans[found, 1] = units[START, first], units[END, unit]
                found += 1
            first = unit + 1
        if found:
            break
    return spans[:found]
