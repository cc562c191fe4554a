"""The words that send a ticket to a person, however sure the model is."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from gongdan.kernels.compiler import inner_loop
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


class DangerWords:
    """Finds words in any form or spacing.

    A desk's `own` words always count. An `emergency` word does not, inside a harmless phrase.
    """

    def __init__(self, own: Sequence[str], emergency: Sequence[str], folding: np.ndarray) -> None:
        def spellings(words: list[str]) -> dict[str, str]:
            forms = zip(kinds_below(words, SPACE, folding), words, strict=True)
            return {form: word for form, word in forms if form}

        self.lists, self._folding = (own, emergency), folding
        self._own = spellings(list(own))
        self._emergency = spellings([e for e in emergency if not e.startswith(HARMLESS)])
        harmless = spellings([e[1:] for e in emergency if e.startswith(HARMLESS)])
        self._harmless = {w: [p for p in harmless if w in p] for w in self._emergency}
        self._any_own, self._any_emergency = (
            re.compile(f"(?=({'|'.join(map(re.escape, words)) or '(?!)'}))")
            for words in (self._own, self._emergency)
        )
        self._words = packed(forms := [*self._own, *self._emergency])
        self._endings = np.zeros(_FILTER + 1, np.uint8)
        for form in forms:
            before = ord(form[-2]) if form[1:] else np.arange(_FILTER + 1)
            self._endings[(before * 31 + ord(form[-1])) & _FILTER] = 1

    def mark(self, codes: np.ndarray, offsets: np.ndarray, suspects: np.ndarray) -> None:
        """Set `suspects` for each of the `packed` texts that holds a word, harmless or not."""
        if len(self._words[0]):
            _mark(codes, offsets, self._folding, self._endings, *self._words, suspects)

    def among(self, texts: Sequence[str], suspects: np.ndarray) -> dict[int, str]:
        """Those of the suspects that hold a word which counts, with that word."""
        rows = suspects.nonzero()[0].tolist()
        folded = kinds_below([texts[row] for row in rows], SPACE, self._folding) if rows else []
        return {
            r: word for r, text in zip(rows, folded, strict=True) if (word := self._first(text))
        }

    def _first(self, text: str) -> str | None:
        if found := self._any_own.search(text):
            return self._own[found[1]]
        for found in self._any_emergency.finditer(text):
            start, end = found.span(1)
            around = (
                phrase in text[max(end - len(phrase), 0) : start + len(phrase)]
                for phrase in self._harmless[found[1]]
            )
            if not any(around):
                return self._emergency[found[1]]
        return None


@inner_loop
def _mark(
    codes: np.ndarray,
    offsets: np.ndarray,
    table: np.ndarray,
    endings: np.ndarray,
    words: np.ndarray,
    starts: np.ndarray,
    suspects: np.ndarray,
) -> None:
    for text in range(len(offsets) - 1):
        before = 0
        for place in range(offsets[text], offsets[text + 1]):
            entry = table[codes[np.uint64(place)]]
            if entry >> KIND_SHIFT >= SPACE:
                continue
            code = entry & CODE_MASK
            # Few pairs of characters end a word, and only there are the words read backwards.
            if endings[np.uint64((before * 31 + code) & _FILTER)] and not suspects[text]:
                for word in range(len(starts) - 1):
                    at, letter = place, starts[word + 1] - 1
                    while letter >= starts[word] and at >= offsets[text]:
                        if table[codes[at]] >> KIND_SHIFT < SPACE:
                            if table[codes[at]] & CODE_MASK != words[letter]:
                                break
                            letter -= 1
                        at -= 1
                    suspects[text] |= letter < starts[word]
            before = code
