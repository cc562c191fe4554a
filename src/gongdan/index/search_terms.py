"""The terms that search indexes, chosen so that a case is found the way people type.

A unit is a character or a whole code, hyphens left out, and a pair is two units in a row. These
count toward a document's length. Beside them a document has the parts of its codes, the sound of
each pair, the pairs of its answer and its id. Raise the snapshot's version when these change.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numba import njit

from gongdan.kernels.compiler import in_place, kernel
from gongdan.kernels.hash_table import joined
from gongdan.text.folding import (
    CODE_MASK,
    DIGIT,
    KIND_SHIFT,
    LATIN,
    MARK,
    WORD,
    fold_table,
    packed,
)
from gongdan.text.spelling import search_spellings
from gongdan.text.units import END, KEY, KIND, START, split_units, unit_buffer

UNIT, PAIR, PART, ID, SOUND, ANSWER, CODE = range(7)  # a CODE is a query's UNIT in Latin or digits
NO_SOUNDS = np.zeros(0, np.uint16)

_FIRST_HAN, _LAST_HAN = 0x4E00, 0x9FA5
_ANSWER_CHARACTERS = 300
_LONGEST_PART = 24
_JOINERS = (ord("-"), ord("_"))
_NAME_ENDINGS = (ord("+"), ord("#"))
_SIGNS = (ord("-"), ord("<"), ord(">"))
_POINT = ord(".")


@cache
def sound_table() -> np.ndarray:
    """A number for each common character's toneless syllable; 0 where it is unknown."""
    from pypinyin.contrib.tone_convert import to_normal
    from pypinyin.pinyin_dict import pinyin_dict

    readings = [
        pinyin_dict.get(code, "").partition(",")[0] for code in range(_FIRST_HAN, _LAST_HAN + 1)
    ]
    syllable = {reading: to_normal(reading) for reading in set(readings)}
    number = {plain: n for n, plain in enumerate(sorted({"", *syllable.values()}))}
    return np.array([number[syllable[reading]] for reading in readings], np.uint16)


def document_terms(
    texts: Sequence[str],
    sounds: np.ndarray = NO_SOUNDS,
    answers: Sequence[str] = (),
    ids: Sequence[str] = (),
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every document's keys end to end, where each starts, and each one's length."""
    answers = search_spellings([answer[:_ANSWER_CHARACTERS] for answer in answers])
    columns = packed(search_spellings(texts)), packed(answers), packed(ids)
    return _document_terms(*columns[0], *columns[1], *columns[2], fold_table(), sounds)


def query_terms(
    texts: Sequence[str], sounds: np.ndarray = NO_SOUNDS, with_answers: bool = False
) -> tuple[np.ndarray, ...]:
    """Every query's keys end to end, their kinds, each pair's key by sound, and the offsets.

    An ANSWER term comes straight after the term that it repeats.
    """
    return _query_terms(*packed(search_spellings(texts)), fold_table(), sounds, with_answers)


@in_place
def _search_units(codes: np.ndarray, table: np.ndarray, units: np.ndarray) -> int:
    """Units without punctuation. E-01 is one unit, equal to E01, and C++ keeps its ending."""
    kept = 0
    for unit in range(split_units(codes, table, units)):
        kind, start = units[KIND, unit], units[START, unit]
        after_run = kept > 0 and units[KIND, kept - 1] != WORD
        gap = start - units[END, kept - 1] if after_run else -1
        if kind == MARK:
            joins = gap == 0 and table[codes[start]] & CODE_MASK in _NAME_ENDINGS
            joins = joins and table[codes[start - 1]] >> KIND_SHIFT != DIGIT
            if joins and start + 1 < len(codes):  # not the plus of A+B
                joins = table[codes[start + 1]] >> KIND_SHIFT not in (LATIN, DIGIT)
        else:
            joins = gap == 1 and kind != WORD and min(kind, units[KIND, kept - 1]) == LATIN
            joins = joins and table[codes[start - 1]] & CODE_MASK in _JOINERS
        if joins:
            for position in range(start, units[END, unit]):
                code = table[codes[position]] & CODE_MASK
                units[KEY, kept - 1] = joined(units[KEY, kept - 1], code)
            units[KIND, kept - 1], units[END, kept - 1] = LATIN, units[END, unit]
        elif kind != MARK:
            for row in range(4):
                units[row, kept] = units[row, unit]
            kept += 1
    return kept


@njit(inline="always")
def _sound_of(
    codes: np.ndarray, table: np.ndarray, units: np.ndarray, unit: int, sounds: np.ndarray
) -> int:
    """The key of the sound of a unit and the one before it, or 0."""
    before = np.int64(table[codes[units[START, unit - 1]]] & CODE_MASK) - _FIRST_HAN
    own = np.int64(table[codes[units[START, unit]]] & CODE_MASK) - _FIRST_HAN
    if min(before, own) < 0 or max(before, own) >= len(sounds):
        return 0
    return joined(joined(SOUND, sounds[before]), sounds[own]) * (sounds[before] * sounds[own] > 0)


@kernel
def _code_parts(
    codes: np.ndarray, table: np.ndarray, units: np.ndarray, count: int, ends_too: bool
) -> list[int]:
    """The parts of each row of codes and numbers, cut where a gap is or letters meet digits.

    `ends_too` adds every longer beginning and ending, for a query that is cut anywhere.
    """
    parts, unit = [0], 0
    parts.pop()
    while unit < count:
        first = unit
        unit += 1
        if units[KIND, first] == WORD:
            continue
        while unit < count and units[KIND, unit] != WORD:
            if units[START, unit] - units[END, unit - 1] > 1:
                break
            unit += 1
        start = units[START, first]
        if start and units[KIND, first] == DIGIT and table[codes[start - 1]] & CODE_MASK in _SIGNS:
            parts.append(joined(units[KEY, first], table[codes[start - 1]] & CODE_MASK))
        _add_parts(codes[start : units[END, unit - 1]], table, ends_too, parts)
    return parts


@kernel
def _add_parts(codes: np.ndarray, table: np.ndarray, ends_too: bool, parts: list[int]) -> None:
    letters = np.empty(len(codes), np.int64)
    # Before each letter: 2 at a gap, 1 where letters meet digits.
    cuts, digits = np.zeros(len(codes) + 1, np.int8), np.zeros(len(codes) + 1, np.int32)
    size, last = 0, -1
    for code in codes:
        entry = table[code]
        kind = int(entry >> KIND_SHIFT)
        if kind in (LATIN, DIGIT):
            letters[size], digits[size + 1] = entry & CODE_MASK, digits[size] + (kind == DIGIT)
            cuts[size] = 2 if last < 0 else kind != last
            size, last = size + 1, kind
        elif entry & CODE_MASK != _POINT:
            last = -1
    cuts[size] = 2
    loose = ends_too and digits[size] > 0 and size <= _LONGEST_PART
    for start in range(size):
        key, gaps = PART, 0
        for end in range(start + 1, min(size, start + _LONGEST_PART) + 1):
            key, length = joined(key, letters[end - 1]), end - start
            whole = cuts[start] == 2 and cuts[end] == 2
            numbered = digits[end] > digits[start]
            if cuts[start] and cuts[end]:
                # 01 is no part of E01 worth finding, and English words in a row are no code.
                wanted = length >= 3 or (
                    whole and numbered and digits[end] - digits[start] < length
                )
                if wanted and (numbered or gaps <= 1):
                    parts.append(key)
            elif loose and length >= 4 and max(cuts[start], cuts[end]) == 2:
                parts.append(key)
            gaps += cuts[end] == 2
            if gaps > 3 or not (cuts[start] or loose):
                break


@njit(inline="always")
def _id_key(codes: np.ndarray, table: np.ndarray) -> int:
    key = ID
    for code in codes:
        if table[code] >> KIND_SHIFT < MARK:
            key = joined(key, table[code] & CODE_MASK)
    return key


@kernel
def _with_room(keys: np.ndarray, needed: int) -> np.ndarray:
    if needed <= len(keys):
        return keys
    larger = np.zeros(needed + len(keys) // 4, keys.dtype)
    for place in range(len(keys)):
        larger[place] = keys[place]
    return larger


@kernel
def _document_terms(
    codes: np.ndarray,
    offsets: np.ndarray,
    answers: np.ndarray,
    answer_offsets: np.ndarray,
    ids: np.ndarray,
    id_offsets: np.ndarray,
    table: np.ndarray,
    sounds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    units, answer_units = unit_buffer(offsets), unit_buffer(answer_offsets)
    keys = np.empty((2 + (len(sounds) > 0)) * len(codes) + len(answers) + len(offsets), np.int64)
    starts, lengths = np.zeros(len(offsets), np.int64), np.zeros(len(offsets) - 1, np.int32)
    total = 0
    for row in range(len(lengths)):
        text = codes[offsets[row] : offsets[row + 1]]
        count = _search_units(text, table, units)
        parts = _code_parts(text, table, units, count, True)
        keys = _with_room(keys, total + 3 * count + len(parts) + 2 * answer_units.shape[1] + 1)
        lengths[row] = max(2 * count - 1, 0)
        for unit in range(count):
            keys[total] = units[KEY, unit]
            total += 1
            if unit:
                keys[total] = -joined(units[KEY, unit - 1], units[KEY, unit])
                keys[total + 1] = _sound_of(text, table, units, unit, sounds)
                total += 1 + (keys[total + 1] != 0)
        for part in parts:
            keys[total] = part
            total += 1
        if len(answers):
            answer = answers[answer_offsets[row] : answer_offsets[row + 1]]
            for unit in range(_search_units(answer, table, answer_units)):
                key = answer_units[KEY, unit]
                if answer_units[KIND, unit] == LATIN:
                    keys[total] = joined(key, ANSWER)
                    total += 1
                if unit:
                    keys[total] = joined(-joined(answer_units[KEY, unit - 1], key), ANSWER)
                    total += 1
        if len(ids):
            keys[total] = _id_key(ids[id_offsets[row] : id_offsets[row + 1]], table)
            total += keys[total] != ID
        starts[row + 1] = total
    return keys[:total], starts, lengths


@kernel
def _query_terms(
    codes: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    sounds: np.ndarray,
    with_answers: bool,
) -> tuple[np.ndarray, ...]:
    units, starts, total = unit_buffer(offsets), np.zeros(len(offsets), np.int64), 0
    room = (2 + with_answers) * len(codes) + len(offsets)
    keys, kinds, heard = np.empty(room, np.int64), np.empty(room, np.int8), np.zeros(room, np.int64)
    for row in range(len(offsets) - 1):
        text = codes[offsets[row] : offsets[row + 1]]
        count = _search_units(text, table, units)
        parts = _code_parts(text, table, units, count, False)
        room = total + 4 * count + len(parts) + 1
        keys, kinds, heard = (
            _with_room(keys, room),
            _with_room(kinds, room),
            _with_room(heard, room),
        )
        for unit in range(count):
            for kind in range(UNIT, PAIR + 1 if unit else PAIR):
                keys[total], kinds[total] = units[KEY, unit], kind
                if kind == UNIT and units[KIND, unit] != WORD:
                    kinds[total] = CODE
                elif kind == PAIR:
                    keys[total] = -joined(units[KEY, unit - 1], units[KEY, unit])
                    heard[total] = _sound_of(text, table, units, unit, sounds)
                total += 1
                if with_answers and (kind == PAIR or units[KIND, unit] == LATIN):
                    keys[total], kinds[total] = joined(keys[total - 1], ANSWER), ANSWER
                    total += 1
        for part in parts:
            keys[total], kinds[total] = part, PART
            total += 1
        keys[total], kinds[total] = _id_key(text, table), ID
        total += 1
        starts[row + 1] = total
    return keys[:total], kinds[:total], heard[:total], starts
