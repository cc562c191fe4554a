"""The words that send a ticket to a person, however sure the model is."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gongdan.kernels.compiler import in_place
from gongdan.tables.delimited import open_text
from gongdan.text.folding import CODE_MASK, KIND_SHIFT, SPACE, kinds_below, packed

EMERGENCY_FILE = Path(__file__).with_name("emergency_words.txt")
HARMLESS = "!"  # starts an entry that is a harmless phrase, such as !打不着火
_FILTER = 0xFFFF


@cache
def shipped_emergency_words() -> tuple[str, ...]:
    """The default list, with its harmless phrases."""
    return tuple(emergency_entries(EMERGENCY_FILE.read_text(encoding="utf-8")))


def read_emergency_words(source: str | Path) -> list[str]:
    """The list in a desk's own file. "default" is the shipped list, and "off" is none."""
    if source in ("", "off", "default"):
        return list(shipped_emergency_words()) if source == "default" else []
    return emergency_entries("".join(open_text(Path(source), None).lines()))


def emergency_entries(listed: str) -> list[str]:
    """The words and harmless phrases in the text of a list. A line after # is a comment."""
    lines = (line.replace("！", HARMLESS) for line in listed.splitlines())
    kept = " ".join(line for line in lines if not line.lstrip().startswith("#"))
    return list(dict.fromkeys(re.findall(r"[^\s,，、;；]+", kept)))


def as_words(given: str | Sequence[str]) -> list[str]:
    """A list of words from a list, or from a single word."""
    return [given] if isinstance(given, str) else list(given)


class _Patterns(NamedTuple):
    """The words and then the harmless phrases, `packed`, as the kernels read them."""

    codes: np.ndarray
    starts: np.ndarray
    words: int
    endings: np.ndarray  # a filter of the pairs of characters that end a word
    excuses: np.ndarray  # a row each: a word, a phrase that holds it, and where in the phrase


class DangerWords:
    """Finds words in any form or spacing.

    A desk's `own` words always count, and come first. An `emergency` word does not count inside
    a harmless phrase.
    """

    def __init__(self, own: Sequence[str], emergency: Sequence[str], folding: np.ndarray) -> None:
        def spellings(words: Sequence[str]) -> list[tuple[str, str]]:
            forms = zip(kinds_below(words, SPACE, folding), words, strict=True)
            return [(form, word) for form, word in forms if form]

        always = spellings(own)
        listed = always + spellings([e for e in emergency if not e.startswith(HARMLESS)])
        forms = [form for form, _ in listed]
        phrases = [f for f, _ in spellings([e[1:] for e in emergency if e.startswith(HARMLESS)])]
        endings = np.zeros(_FILTER + 1, np.uint8)
        for form in forms:
            before = ord(form[-2]) if form[1:] else np.arange(_FILTER + 1)
            endings[(before * 31 + ord(form[-1])) & _FILTER] = 1
        excuses = [
            (word, len(forms) + number, phrase.index(forms[word]))
            for word in range(len(always), len(forms))
            for number, phrase in enumerate(phrases)
            if forms[word] in phrase
        ]
        table = np.array(excuses, np.int64).reshape(-1, 3)
        codes, starts = packed(forms + phrases)
        self.lists, self.words = (own, emergency), [word for _, word in listed]
        self._patterns = _Patterns(codes.copy(), starts, len(forms), endings, table)
        self._folding = folding

    def find(self, codes: np.ndarray, offsets: np.ndarray, found: np.ndarray) -> None:
        """For each `packed` text that holds a word, put its place in `words` into `found`."""
        if self.words:
            room = np.empty(len(codes), np.uint32)
            _find(codes, offsets, self._folding, self._patterns, room, found)


@in_place
def _find(
    codes: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    patterns: _Patterns,
    folded: np.ndarray,
    found: np.ndarray,
) -> None:
    endings = patterns.endings
    for text in range(len(offsets) - 1):
        length, before, suspect = np.uint64(0), np.uint32(0), np.uint8(0)
        for code in codes[offsets[text] : offsets[text + 1]]:
            if table[code] >> KIND_SHIFT < SPACE:
                folded[length] = letter = np.uint32(table[code] & CODE_MASK)
                suspect |= endings[np.uint64((before * 31 + letter) & _FILTER)]
                length, before = length + np.uint64(1), letter
        if suspect:
            found[text] = _first_word(folded[:length], patterns)


@in_place
def _first_word(text: np.ndarray, patterns: _Patterns) -> int:
    """Of the words that count in a folded text, the first in the list; -1 if there is none."""
    first, starts = patterns.words, patterns.starts
    for end in range(1, len(text) + 1):
        if not patterns.endings[((text[end - 2] if end > 1 else 0) * 31 + text[end - 1]) & _FILTER]:
            continue
        for word in range(first):
            start = end - (starts[word + 1] - starts[word])
            if patterns.codes[starts[word + 1] - 1] != text[end - 1]:
                continue
            counts = _stands_at(text, start, patterns, word)
            for row in range(len(patterns.excuses)):
                if counts and patterns.excuses[row, 0] == word:
                    phrase, inside = patterns.excuses[row, 1], patterns.excuses[row, 2]
                    counts = not _stands_at(text, start - inside, patterns, phrase)
            if counts:
                first = word
                break
    return first if first < patterns.words else -1


@in_place
def _stands_at(text: np.ndarray, start: int, patterns: _Patterns, number: int) -> bool:
    first, end = patterns.starts[number], patterns.starts[number + 1]
    if start < 0 or start + end - first > len(text):
        return False
    while first < end and text[start] == patterns.codes[first]:
        start, first = start + 1, first + 1
    return first == end
