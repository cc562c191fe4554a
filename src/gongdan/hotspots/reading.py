"""Reading a ticket into terms, the name of its subject and the problems that it mentions.

A term is a run of two or three units, hashed by sound, since names are often typed with another
character of the same sound. Filler, dates and door numbers give none, and the names
of districts give light ones.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from gongdan.hotspots.lexicon import (
    BEFORE_NAME,
    COUNTER,
    DISTRICT,
    EQUIPMENT,
    FILLER,
    FIRM,
    OPTIONAL,
    PASSING,
    PLEA,
    PROBLEM,
    PROBLEMS,
    SITE,
    STREET,
    TOWN,
    UNLISTED,
    WordTable,
    homophones,
    word_table,
)
from gongdan.kernels.compiler import inner_loop, kernel
from gongdan.kernels.hash_table import joined, slot_of
from gongdan.text.folding import CODE_MASK, DIGIT, LATIN, MARK, WORD, fold_table, packed
from gongdan.text.units import END, KEY, KIND, START, split_units, unit_buffer

# The terms below PROBLEMS mark what a text is clearly about: any listed problem in a short text,
# and one that a long text comes back to. As many again stand for every mention of one.
TERMS = 1 << 24
NAME_PAIRS = 7
LONGEST_TEXT = 1000

_SHORT_TEXT, _OPENING = 80, 30
_LONGEST_STEM = 6
_SHORTEST_SERIAL = 7  # phone, account and order numbers
_DISTRICT_WEIGHT, _TOWN_WEIGHT, _PLEA_WEIGHT, _TRIPLE_WEIGHT = 0.2, 0.7, 0.3, 0.7
_NAME_WEIGHT, _PROBLEM_WEIGHT, _MARK_WEIGHT = 1.2, 1.6, 0.001
# Rows of the array that describes a text's units.
_ROLE, _LENGTH, _WHICH, _NAME, _PLEADING = range(5)


class TicketReading(NamedTuple):
    """Several texts' terms end to end, in order and with repeats, and each text's subject."""

    starts: np.ndarray
    terms: np.ndarray
    weights: np.ndarray
    names: np.ndarray  # the terms of the subject's name, then zeros
    kinds: np.ndarray  # what kind of name that is, or 0
    spans: np.ndarray  # where it starts and ends in the text


def read(texts: Sequence[str]) -> TicketReading:
    """Read each text, up to `LONGEST_TEXT` characters of it."""
    codes, offsets = packed([text[:LONGEST_TEXT] for text in texts])
    return TicketReading(*_read(codes, offsets, fold_table(), word_table(), homophones()))


@njit(inline="always")
def _term(key: int) -> int:
    return 2 * PROBLEMS + (key >> 8) % (TERMS - 2 * PROBLEMS)


@njit(inline="always")
def _inside_ending(marks: np.ndarray, unit: int) -> bool:
    """Whether this unit and the one before are both in a name's ending, which many names share."""
    return marks[_NAME, unit] >= TOWN and marks[_ROLE, unit] >= TOWN and not marks[_LENGTH, unit]


@inner_loop
def _mark_words(units: np.ndarray, count: int, words: WordTable, marks: np.ndarray) -> None:
    """Give every unit the role of the listed word that it is in, and a word's first its length."""
    unit, said, pleading = 0, 0, False
    while unit < count:
        key, length, role, which = 0, 1, UNLISTED, 0
        for last in range(unit, count):
            key = joined(key, units[KEY, last])
            entry = words.slots[slot_of(words.slots, key), 1]
            if entry < 0:
                break
            if words.roles[entry] != UNLISTED:
                length, role, which = last + 1 - unit, words.roles[entry], words.problems[entry]
        width = units[END, unit] - units[START, unit]
        if units[KIND, unit] == MARK:
            role, pleading = FILLER, False
        elif role == PLEA:
            role, pleading = FILLER, pleading or (said > 6 and units[KIND, unit - 1] == MARK)
        elif units[KIND, unit] == DIGIT and width >= _SHORTEST_SERIAL:
            role = FILLER
        elif role == COUNTER:
            role = UNLISTED
            if unit and units[KIND, unit - 1] == DIGIT:
                role = marks[_ROLE, unit - 1] = FILLER
        for inside in range(unit, unit + length):
            marks[_ROLE, inside], marks[_LENGTH, inside], marks[_NAME, inside] = role, 0, 0
            marks[_PLEADING, inside] = pleading
        said += length * (role != FILLER)
        marks[_LENGTH, unit], marks[_WHICH, unit] = length, which
        unit += length


@inner_loop
def _recurs(units: np.ndarray, count: int, start: int, end: int) -> bool:
    """Whether the last few units of this stretch also stand elsewhere in the text."""
    length, times = min(end - start, 4), 0
    for last in range(length, count + 1):
        same = 0
        while same < length and units[KEY, last - 1 - same] == units[KEY, end - 1 - same]:
            same += 1
        times += same == length
    return times > 1


@inner_loop
def _mark_names(units: np.ndarray, count: int, marks: np.ndarray) -> tuple[int, int, int]:
    """Mark the units of every name with its kind. Returns the first of the narrowest kind."""
    best_kind = best_start = best_end = passing = 0
    for unit in range(count):
        role, end = marks[_ROLE, unit], unit + marks[_LENGTH, unit]
        if role < DISTRICT or end == unit:
            continue
        kind, start = min(role, SITE), unit
        longest = 0 if role == EQUIPMENT else _LONGEST_STEM if kind >= FIRM else 3
        while start and unit - start < longest:
            before = marks[_ROLE, start - 1]
            if before in (FILLER, PROBLEM) or 0 < marks[_NAME, start - 1] < SITE:
                break
            if before == BEFORE_NAME and (unit - start != 1 or marks[_LENGTH, start - 1] != 1):
                break
            if marks[_NAME, start - 1] == SITE and kind != SITE:
                break
            start -= 1
            if units[KIND, start] != WORD and kind < FIRM:
                break
        if kind in (STREET, FIRM) and unit and marks[_NAME, unit - 1] == SITE:
            marks[_ROLE, unit:end] = FILLER  # as 社区 is in 阳光花园社区
            continue
        whole = role == EQUIPMENT or (role == DISTRICT and end - unit > 2)
        if not whole and unit - start < 2 and (start == unit or units[KIND, start] == WORD):
            continue
        for inside in range(start, end):
            marks[_NAME, inside] = kind
        if role in (FIRM, OPTIONAL) and unit - start > 2:  # 幸福 alone would also match 幸福花园
            marks[_ROLE, unit:end] = FILLER
            end = unit
        if count > _SHORT_TEXT and start > _OPENING and not _recurs(units, count, start, end):
            if best_kind <= PASSING and kind > max(passing, DISTRICT):
                best_kind, best_start, best_end, passing = PASSING, start, end, kind
            continue
        # A name may go on past its first ending, as 阳光花园 does in 阳光花园幼儿园.
        if kind > max(best_kind, DISTRICT) or (kind == best_kind and start <= best_start):
            best_kind, best_start, best_end = kind, start, end
    return best_kind, best_start, best_end


@inner_loop
def _write_terms(
    units: np.ndarray,
    count: int,
    marks: np.ndarray,
    subject: int,
    mentions: np.ndarray,
    terms: np.ndarray,
    weights: np.ndarray,
) -> int:
    """Write one text's terms and their weights, given its subject's kind. Returns how many."""
    run = total = 0
    mentions[:] = 0
    for unit in range(count):
        role, name = marks[_ROLE, unit], marks[_NAME, unit]
        if role == FILLER:
            run = 0
            continue
        run = run + 1 if run and name == marks[_NAME, unit - 1] else 1
        weight = _PLEA_WEIGHT if marks[_PLEADING, unit] else 1.0
        if role == PROBLEM and marks[_LENGTH, unit]:
            problem = marks[_WHICH, unit]
            terms[total], weights[total] = PROBLEMS + problem, _PROBLEM_WEIGHT
            terms[total + 1], weights[total + 1] = problem, _MARK_WEIGHT
            mentions[problem] += 1
            total += 1 + (count <= _SHORT_TEXT or mentions[problem] > 1)
        elif units[KIND, unit] == LATIN and not name:
            terms[total], weights[total] = _term(units[KEY, unit]), weight
            total += 1
        if run < 2 or _inside_ending(marks, unit):
            continue
        if name:
            wide = _TOWN_WEIGHT if name == subject else _DISTRICT_WEIGHT
            weight = wide if name in (DISTRICT, TOWN) else _NAME_WEIGHT
        key = joined(units[KEY, unit - 1], units[KEY, unit])
        terms[total], weights[total] = _term(key), weight
        total += 1
        if run > 2 and not name:
            terms[total] = _term(joined(key, units[KEY, unit - 2]))
            weights[total] = weight * _TRIPLE_WEIGHT
            total += 1
    return total


@kernel
def _read(
    codes: np.ndarray, offsets: np.ndarray, table: np.ndarray, words: WordTable, sounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    texts, units = len(offsets) - 1, unit_buffer(offsets)
    marks, mentions = np.empty((5, units.shape[1]), np.int64), np.zeros(PROBLEMS, np.int64)
    terms, weights = np.empty(4 * len(codes), np.int32), np.empty(4 * len(codes), np.float32)
    names, kinds = np.zeros((texts, NAME_PAIRS), np.int32), np.zeros(texts, np.int32)
    starts, spans, total = np.zeros(texts + 1, np.int64), np.zeros((texts, 2), np.int32), 0
    for text in range(texts):
        count = split_units(codes[offsets[text] : offsets[text + 1]], table, units)
        _mark_words(units, count, words, marks)
        kinds[text], first, end = _mark_names(units, count, marks)
        for unit in range(count):
            code = table[codes[offsets[text] + units[START, unit]]] & CODE_MASK
            if units[KIND, unit] == WORD and code < len(sounds):
                units[KEY, unit] = joined(0, sounds[code])
        if kinds[text]:
            spans[text, 0], spans[text, 1] = units[START, first], units[END, end - 1]
        pairs = 0
        for unit in range(first + 1, end):
            if pairs < NAME_PAIRS and not _inside_ending(marks, unit):
                names[text, pairs] = _term(joined(units[KEY, unit - 1], units[KEY, unit]))
                pairs += 1
        total += _write_terms(
            units, count, marks, kinds[text], mentions, terms[total:], weights[total:]
        )
        starts[text + 1] = total
    return starts, terms[:total].copy(), weights[:total].copy(), names, kinds, spans
