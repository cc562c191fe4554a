"""Keeping the best few documents, with ties settled the same way however a base was built."""

from typing import NamedTuple, Self

import numpy as np

from gongdan.kernels.compiler import in_place

NO_HIT = -1


class Ranking(NamedTuple):
    """A row a query, best first. Unused places hold NO_HIT and a score of 0."""

    positions: np.ndarray
    scores: np.ndarray

    @classmethod
    def empty(cls, queries: int, k: int) -> Self:
        return cls(np.full((queries, k), NO_HIT, np.int64), np.zeros((queries, k), np.float32))


@in_place
def offer(
    positions: np.ndarray, scores: np.ndarray, position: int, score: float, ties: np.ndarray
) -> None:
    """Put a document with a positive score in its place in one row of a ranking, if it has one."""
    place = len(scores)
    while place > 0 and (
        score > scores[place - 1]
        or (score == scores[place - 1] and ties[position] < ties[positions[place - 1]])
    ):
        place -= 1
        if place + 1 < len(scores):
            positions[place + 1], scores[place + 1] = positions[place], scores[place]
    if place < len(scores):
        positions[place], scores[place] = position, score
