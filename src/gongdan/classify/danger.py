"""The words that send a ticket to a person, however sure the model is."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from gongdan.text.folding import SPACE, kinds_below

EMERGENCY_FILE = Path(__file__).with_name("emergency_words.txt")
HARMLESS = "!"  # starts an entry that is a harmless phrase, such as !打不着火


@cache
def shipped_emergency_words() -> tuple[str, ...]:
    """The default list, with its harmless phrases."""
    return tuple(emergency_entries(EMERGENCY_FILE.read_text(encoding="utf-8-sig")))


def emergency_entries(listed: str) -> list[str]:
    """The words and harmless phrases in the text of a list. A line after # is a comment."""
    lines = (line.replace("！", HARMLESS) for line in listed.splitlines())
    kept = " ".join(line for line in lines if not line.lstrip().startswith("#"))
    return list(dict.fromkeys(re.findall(r"[^\s,，、;；]+", kept)))


def as_words(given: str | Sequence[str]) -> list[str]:
    """A list of words from a list, or from a single word."""
    return [given] if isinstance(given, str) else list(given)


def find_danger(
    texts: Sequence[str], own: Sequence[str], emergency: Sequence[str], folding: np.ndarray
) -> dict[int, str]:
    """The rows that hold a danger word, in any form or spacing, with that word.

    A desk's `own` words always count. An `emergency` word does not, inside a harmless phrase.
    """
    if not own and not emergency:
        return {}
    folded, found = kinds_below(texts, SPACE, folding), {}
    for entries, harmless in ((emergency, True), (own, False)):
        finder = _finder(tuple(entries), harmless)
        found.update((row, word) for row, text in enumerate(folded) if (word := finder(text)))
    return dict(sorted(found.items()))


@lru_cache(16)
def _finder(entries: tuple[str, ...], has_harmless: bool):  # type: ignore[no-untyped-def]
    phrases = [e[1:] for e in entries if has_harmless and e.startswith(HARMLESS)]
    words = [e for e in entries if not (has_harmless and e.startswith(HARMLESS))]
    spelling = {f: w for f, w in zip(kinds_below(words, SPACE), words, strict=True) if f}
    pattern = re.compile("|".join(map(re.escape, spelling)) or "(?!)")

    def first(text: str) -> str | None:
        if not pattern.search(text):
            return None
        for phrase in phrases:
            text = text.replace(phrase, " ")
        return (match := pattern.search(text)) and spelling[match[0]]

    return first
