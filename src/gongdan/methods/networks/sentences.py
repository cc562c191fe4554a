"""A text as sentences of words, split at every pause, and as the numbers that networks read."""

import re
from collections.abc import Iterator

from gongdan.text.folding import tidy
from gongdan.text.words import tagged

PADDING, PAUSE, UNKNOWN, FIRST_WORD = range(4)
PAUSE_MARK, UNKNOWN_MARK = "，", "？"
LONGEST_SENTENCE = 32

_PAUSES = re.compile(r"[,;:!?~。、…]|\.(?![0-9a-z])")


def spoken(text: str) -> list[str]:
    """The words, without punctuation, and a `PAUSE_MARK` after each sentence. Never empty."""
    words = [word for sentence in _sentences(text) for word in (*sentence, PAUSE_MARK)]
    return words or [UNKNOWN_MARK, PAUSE_MARK]


def _sentences(text: str) -> Iterator[list[str]]:
    for line in text.splitlines():
        for clause in _PAUSES.split(tidy(line)):
            words = [word for word, _ in tagged(clause) if word[0].isalnum()]
            for start in range(0, len(words), LONGEST_SENTENCE):
                yield words[start : start + LONGEST_SENTENCE]
