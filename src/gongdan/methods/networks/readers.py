"""Texts as a network's input: numbered words in sentences, or a frozen encoder's token vectors."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gongdan.bundle import Bundle
from gongdan.encoder.runtime import ServedEncoder
from gongdan.text.folding import fold_table, load_fold_table, save_fold_table, tidy
from gongdan.text.inputs import ends
from gongdan.text.words import tagged

PADDING, PAUSE, UNKNOWN, FIRST_WORD = range(4)
PAUSE_MARK, UNKNOWN_MARK = "，", "？"
LONGEST_SENTENCE = 32

_PAUSES = re.compile(r"[,;:!?~。、…]|\.(?![0-9a-z])")
LONGEST_TEXT, LONGEST_QUESTION = 512, 128


def spoken(text: str, folding: np.ndarray | None = None) -> list[str]:
    """The words, without punctuation, and a `PAUSE_MARK` after each sentence. Never empty."""
    words = [word for sentence in _sentences(text, folding) for word in (*sentence, PAUSE_MARK)]
    return words or [UNKNOWN_MARK, PAUSE_MARK]


def _sentences(text: str, folding: np.ndarray | None) -> Iterator[list[str]]:
    for line in text.splitlines():
        for clause in _PAUSES.split(tidy(line, folding)):
            words = [word for word, _ in tagged(clause) if word[0].isalnum()]
            for start in range(0, len(words), LONGEST_SENTENCE):
                yield words[start : start + LONGEST_SENTENCE]


@dataclass(frozen=True)
class WordReader:
    """Reads a text as word numbers, folding it as the training texts were folded."""

    words: list[str]
    longest: int
    folding: np.ndarray = field(default_factory=fold_table)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: n for n, word in enumerate(self.words, FIRST_WORD)} | {PAUSE_MARK: PAUSE}

    def labels(self, text: str) -> list[str]:
        """The words read; a long text keeps its beginning and its end."""
        return ends(spoken(text, self.folding), self.longest, [PAUSE_MARK])

    def read(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Each text's word numbers."""
        number = self._numbers.get
        return [np.array([number(w, UNKNOWN) for w in self.labels(t)], np.int64) for t in texts]

    def save(self, bundle: Bundle) -> None:
        """Add the words and the folding table to a model's files."""
        bundle.put_json("words", {"words": self.words, "longest": self.longest})
        save_fold_table(bundle, self.folding)


@dataclass(frozen=True)
class EncoderReader:
    """Reads a text as a frozen encoder's vector for each token."""

    encoder: ServedEncoder

    @property
    def folding(self) -> np.ndarray:
        """The folding table that the encoder was trained with."""
        return self.encoder.tokens.folding

    def labels(self, text: str) -> list[str]:
        """What each token read stands for in the text."""
        return self.encoder.tokens.spelled(text, LONGEST_QUESTION)

    def read(self, texts: Sequence[str]) -> list[np.ndarray]:
        """Without the opening and closing tokens, and in half floats: training holds them all."""
        vectors = []
        for start in range(0, len(texts), 4096):
            pieces = self.encoder.tokens.cut(texts[start : start + 4096], LONGEST_QUESTION)
            bounds = np.cumsum([len(piece.ids) for piece in pieces])[:-1]
            found = np.split(self.encoder.run(pieces).astype(np.float16), bounds)
            vectors += [own[1:-1] if len(own) > 2 else own[:1] for own in found]
        return vectors

    def save(self, bundle: Bundle) -> None:
        """Add the encoder to a model's files."""
        self.encoder.save(bundle, "encoder")


Reader = WordReader | EncoderReader


def load_reader(bundle: Bundle) -> Reader:
    """Whichever kind of reader the model was saved with."""
    if "words.json" in bundle.files:
        return WordReader(**bundle.json("words"), folding=load_fold_table(bundle))
    return EncoderReader(ServedEncoder.load(bundle, "encoder"))
