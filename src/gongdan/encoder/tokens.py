"""Texts as an encoder's token numbers, the same in training and in serving."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from gongdan.text.folding import tidy, tidy_all
from gongdan.text.inputs import ends

# A token's tag in a pair: which text it is in, and whether the other text has it too.
SECOND_TEXT, SHARED, TAGS = 1, 2, 4


class Piece(NamedTuple):
    """One input of the encoder."""

    ids: list[int]
    tags: list[int]


class Tokens:
    """Folds and tokenises texts, and frames them as an encoder's inputs."""

    def __init__(self, description: str, longest: int, folding: np.ndarray) -> None:
        """`description` is a tokenizer.json; `longest` counts the special tokens too."""
        self.description, self.longest, self.folding = description, longest, folding
        self._tokenizer = Tokenizer.from_str(description)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        special = self._tokenizer.encode("").ids
        self._opening, self._closing = special[:1], special[1:]

    def __reduce__(self) -> tuple[type, tuple[str, int, np.ndarray]]:
        return type(self), (self.description, self.longest, self.folding)

    def plain(self, texts: Sequence[str]) -> list[list[int]]:
        """Each text's token numbers, whole and without special tokens."""
        folded = list(map(_encodable, tidy_all(texts, self.folding)))
        encoded = self._tokenizer.encode_batch_fast(folded, add_special_tokens=False)
        return [encoding.ids for encoding in encoded]

    def windows(self, texts: Sequence[str]) -> tuple[list[Piece], np.ndarray]:
        """Overlapping pieces that cover every text whole, and where each text's pieces start."""
        room, pieces, starts = self.longest - 2, list[Piece](), [0]
        overlap = room // 10
        for ids in self.plain(texts):
            count = max(1, -(-(len(ids) - overlap) // (room - overlap)))
            stride = -(-(len(ids) - overlap) // count)
            for number in range(count):
                window = ids if count == 1 else ids[number * stride :][: stride + overlap]
                pieces.append(self.piece(window))
            starts.append(len(pieces))
        return pieces, np.array(starts)

    def cut(self, texts: Sequence[str], room: int | None = None) -> list[Piece]:
        """One piece a text; a long text keeps its beginning and its end."""
        return [self.piece(ends(ids, self._room(room))) for ids in self.plain(texts)]

    def spelled(self, text: str, room: int) -> list[str]:
        """What each token of `cut` stands for in the text."""
        folded = _encodable(tidy(text, self.folding))
        spans = self._tokenizer.encode(folded, add_special_tokens=False).offsets
        return [folded[start:end] for start, end in ends(spans, self._room(room))]

    def _room(self, asked: int | None) -> int:
        return min(asked or self.longest, self.longest - 2)

    def piece(self, ids: list[int]) -> Piece:
        """Token numbers between the opening and closing tokens."""
        framed = self._opening + ids + self._closing
        return Piece(framed, [0] * len(framed))

    def pairs(self, firsts: Sequence[str], seconds: Sequence[str]) -> list[Piece]:
        """A text too long for its half of the input keeps its beginning and its end."""
        room, pieces = (self.longest - 3) // 2, []
        for whole_first, whole_second in zip(self.plain(firsts), self.plain(seconds), strict=True):
            shared = set(whole_first) & set(whole_second)
            first, second = ends(whole_first, room), ends(whole_second, room)
            left, right = self._opening + first + self._closing, second + self._closing
            tags = [SHARED * (token in shared) for token in left]
            tags += [SECOND_TEXT + SHARED * (token in shared) for token in right]
            pieces.append(Piece(left + right, tags))
        return pieces


def _encodable(text: str) -> str:
    return text.encode("utf-8", "replace").decode("utf-8")
