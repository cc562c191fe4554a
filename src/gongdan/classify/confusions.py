"""Pairs of categories that are taken for each other so often that they may be one."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

_FEWEST_ROWS = 3  # in each direction
_LEAST_SHARE = 0.2


class ConfusedPair(NamedTuple):
    """`rows` of the two categories' tickets went to the other one; that is `share` of them."""

    first: str
    second: str
    rows: int
    share: float


def confused_pairs(truth: Sequence[str], predicted: Sequence[str]) -> list[ConfusedPair]:
    """The pairs with mistakes both ways on a fifth of their tickets or more, the worst first.

    >>> confused_pairs(list("aaaabbbbcc"), list("abbbaaabcc"))
    [ConfusedPair(first='a', second='b', rows=6, share=0.75)]
    """
    sizes, cells = Counter(truth), Counter(zip(truth, predicted, strict=True))
    pairs = [
        ConfusedPair(a, b, rows := count + cells[b, a], rows / (sizes[a] + sizes[b]))
        for (a, b), count in cells.items()
        if a < b and min(count, cells[b, a]) >= _FEWEST_ROWS
    ]
    return sorted((pair for pair in pairs if pair.share >= _LEAST_SHARE), key=lambda p: -p.share)
