"""Texts as a network's input: word numbers, or a frozen encoder's token vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gongdan.bundle import Bundle
from gongdan.encoder.runtime import ServedEncoder
from gongdan.methods.networks.sentences import FIRST_WORD, PAUSE, PAUSE_MARK, UNKNOWN, spoken
from gongdan.text.inputs import ends

LONGEST_TEXT, LONGEST_QUESTION = 512, 128


@dataclass(frozen=True)
class WordReader:
    words: list[str]
    longest: int

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: n for n, word in enumerate(self.words, FIRST_WORD)} | {PAUSE_MARK: PAUSE}

    def labels(self, text: str) -> list[str]:
        return ends(spoken(text), self.longest, [PAUSE_MARK])

    def read(self, texts: Sequence[str]) -> list[np.ndarray]:
        number = self._numbers.get
        return [np.array([number(w, UNKNOWN) for w in self.labels(t)], np.int64) for t in texts]

    def save(self, bundle: Bundle) -> None:
        bundle.put_json("words", {"words": self.words, "longest": self.longest})


@dataclass(frozen=True)
class EncoderReader:
    encoder: ServedEncoder

    def labels(self, text: str) -> list[str]:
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
        self.encoder.save(bundle, "encoder")


Reader = WordReader | EncoderReader


def load_reader(bundle: Bundle) -> Reader:
    if "words.json" in bundle.files:
        return WordReader(**bundle.json("words"))
    return EncoderReader(ServedEncoder.load(bundle, "encoder"))
