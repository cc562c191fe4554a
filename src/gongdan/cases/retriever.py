"""What a search method offers to a case base, and what it is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from gongdan.bundle import Saved
from gongdan.index.bm25 import Bm25
from gongdan.index.ranking import Ranking
from gongdan.learning.training_options import Options
from gongdan.match.pairs import Pairs
from gongdan.text.dictionary import Dictionary


@dataclass(frozen=True)
class Material:
    """What a search method is fitted to: the cases' texts, and any labelled pairs, split in two."""

    texts: list[str]
    dictionary: Dictionary
    train: Pairs | None
    held: Pairs | None


@dataclass(frozen=True)
class Corpus:
    """A case base as a retriever sees it. `gathered` has one entry a segment."""

    lexical: Bm25
    gathered: Sequence[Any]
    allowed: np.ndarray
    ties: np.ndarray
    relevant_only: bool = False  # give no hits for a query that nothing is relevant to


class Retriever(Saved, Protocol):
    """A search method other than `fast`."""

    @classmethod
    def fit(cls, material: Material, options: Options) -> tuple[Self, dict[str, Any]]:
        """The fitted method, and what it chose."""

    def encode(self, texts: Sequence[str]) -> list[bytes]:
        """What to store with each case."""

    def gather(self, codes: Sequence[bytes]) -> Any:
        """A segment's codes, ready to search. A removed case's code is empty."""

    def search(self, corpus: Corpus, texts: Sequence[str], k: int) -> Ranking:
        """Each text's best k allowed cases."""

    def explain(self, query: str, text: str) -> dict[str, Any]:
        """The parts of one score."""
