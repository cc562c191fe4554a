"""The word lists of `words.toml`, and the table in which the compiled reader looks words up."""

import os
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gongdan.errors import InputError
from gongdan.kernels.compiler import kernel
from gongdan.kernels.hash_table import joined, key_table
from gongdan.text.folding import packed, tidy

# What a listed word is. The endings of names come last, from the widest kind to the narrowest.
UNLISTED, ORDINARY, FILLER, PLEA, BEFORE_NAME, COUNTER, PROBLEM = range(7)
DISTRICT, EQUIPMENT, TOWN, STREET, FIRM, SITE, OPTIONAL = range(7, 14)
PASSING = 1  # the kind of a name that a long text mentions once, which may not be its subject

PROBLEMS = 256  # the most that may be listed

_VARIABLE = "GONGDAN_HOTSPOT_WORDS"
_LISTS = {
    "ordinary": ORDINARY,
    "before_names": BEFORE_NAME,
    "filler": FILLER,
    "pleas": PLEA,
    "counters": COUNTER,
    "equipment": EQUIPMENT,
}
_ENDINGS = {
    "district": DISTRICT,
    "town": TOWN,
    "street": STREET,
    "firm": FIRM,
    "site": SITE,
    "optional": OPTIONAL,
}


class WordTable(NamedTuple):
    """Every listed word and every beginning of one, by the key of its characters."""

    slots: np.ndarray
    roles: np.ndarray  # UNLISTED for a mere beginning
    problems: np.ndarray  # which problem a PROBLEM word names


def word_lists() -> dict[str, Any]:
    """The contents of `words.toml`, with what the file in GONGDAN_HOTSPOT_WORDS adds."""
    return _word_lists(os.environ.get(_VARIABLE))


def word_table() -> WordTable:
    """The lists in the form that the reader takes."""
    return _word_table(os.environ.get(_VARIABLE))


@cache
def _word_lists(desks_own: str | None) -> dict[str, Any]:
    lists = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
    if not desks_own:
        return lists
    try:
        for name, added in tomllib.loads(Path(desks_own).read_text(encoding="utf-8-sig")).items():
            known, lines = (
                (lists[name], added) if isinstance(added, dict) else (lists, {name: added})
            )
            for key, line in lines.items():
                known[key] = (
                    (known.get(key, "") if name == "problems" else known[key]) + " " + tidy(line)
                )
        if len(lists["problems"]) > PROBLEMS:
            raise ValueError(f"problems > {PROBLEMS}")
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError("hotspots.bad_words", path=desks_own, cause=error) from error
    return lists


@cache
def _word_table(desks_own: str | None) -> WordTable:
    lists = _word_lists(desks_own)
    lines = [(lists[name], role, 0) for name, role in _LISTS.items()]
    lines += [(lists["endings"][name], role, 0) for name, role in _ENDINGS.items()]
    lines += [(line, PROBLEM, number) for number, line in enumerate(lists["problems"].values())]
    words = {word: (role, number) for line, role, number in lines for word in line.split()}
    entries = {word[:end]: (UNLISTED, 0) for word in words for end in range(1, len(word))} | words
    keys = _keys(*packed(list(entries)))
    return WordTable(key_table(keys, 4 * len(keys)), *np.array(list(entries.values())).T.copy())


@cache
def homophones() -> np.ndarray:
    """For each code point below 0xA000, the first character with the same syllable and tone."""
    from pypinyin.pinyin_dict import pinyin_dict

    table = np.arange(0xA000, dtype=np.uint32)
    first: dict[str, int] = {}
    table[0x4E00:] = [
        first.setdefault(pinyin_dict.get(code, chr(code)).partition(",")[0], code)
        for code in range(0x4E00, 0xA000)
    ]
    return table


@kernel
def _keys(codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    keys = np.zeros(len(offsets) - 1, np.int64)
    for word in range(len(keys)):
        for code in codes[offsets[word] : offsets[word + 1]]:
            keys[word] = joined(keys[word], joined(0, code))
    return keys
