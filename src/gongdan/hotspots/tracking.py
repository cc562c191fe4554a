"""Following issues from one run to the next, and placing new tickets between runs."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from gongdan.errors import InputError
from gongdan.hotspots.closeness import LEAST_CLOSENESS, closeness
from gongdan.hotspots.results import Hotspots, Issue
from gongdan.hotspots.ticket_set import as_tickets
from gongdan.hotspots.vectors import Groups, TicketTerms

Id = TypeVar("Id", bound=Hashable)

_CANDIDATES = 16
_LEAST_TO_JOIN = 1.1 * LEAST_CLOSENESS  # more than sharing only the subject gives
_BATCH = 256


def carried_ids(earlier: Sequence[Id | None], numbers: Sequence[int] | np.ndarray) -> dict[int, Id]:
    """Which issues of a new run continue earlier ones, as `{number: earlier id}`.

    Both sequences have an entry a ticket: the id of the issue that it was in, or None, and its
    number in the new run. Of an issue that has split, the part with most of its tickets keeps the
    id; of merged ones, the one that brings most tickets gives it. An issue left out is new.

    >>> carried_ids(["a", "a", "b", "b", None], [2, 2, 1, 1, 1])
    {2: 'a', 1: 'b'}
    """
    if len(earlier) != len(numbers):
        raise InputError("hotspots.lengths", texts=len(numbers), given=len(earlier))
    pairs = zip(earlier, map(int, numbers), strict=True)
    shared = Counter((old, new) for old, new in pairs if old is not None and new)
    before, after = Counter(earlier), Counter(map(int, numbers))
    carried: dict[int, Id] = {}
    taken = set()
    for (old, new), count in shared.most_common():
        # A stray ticket that changes sides does not bring its issue's name along.
        if new not in carried and old not in taken and 2 * count >= min(before[old], after[new]):
            carried[new] = old
            taken.add(old)
    return carried


class IssueIndex:
    """Finds the issue of a result that a new ticket joins, by the rules that formed the issues.

    Give new tickets with the same columns as the old. It may be shared between threads.

    >>> found = find_hotspots(["阳光花园停电了", "阳光花园小区家里没电"])  # doctest: +SKIP
    >>> IssueIndex(found).join(["阳光花园断电", "锦绣家园断电"])  # doctest: +SKIP
    [Issue(number=1, ...), None]
    """

    def __init__(self, found: Hotspots) -> None:
        tickets, self._issues = found.tickets, list(found.issues)
        rows = np.flatnonzero((found.numbers > 0) & (tickets.text_of >= 0))
        self._numbers, labels = np.unique(found.numbers[rows], return_inverse=True)
        if not len(rows):
            return
        terms = TicketTerms.of(tickets.distinct, fewest=1)
        self._vocabulary = terms.vocabulary
        self._rarity, self._groups = terms.weighed_groups(labels, tickets.text_of[rows])
        self._by_term = self._groups.means(len(terms.vocabulary)).T.tocsr()

    def join(self, texts: Iterable[Any]) -> list[Issue | None]:
        """For each text, the `Issue` that it joins, or None."""
        tickets = as_tickets(texts)
        if not len(self._numbers):
            return [None] * len(tickets)
        batches = (tickets[start : start + _BATCH] for start in range(0, len(tickets), _BATCH))
        return [
            None if group < 0 else self._issues[self._numbers[group] - 1]
            for batch in batches
            for group in self._closest(TicketTerms.of(batch, self._vocabulary))
        ]

    def _closest(self, terms: TicketTerms) -> Iterable[int]:
        vectors = terms.vectors(self._rarity)
        new, dots = terms.groups(vectors, np.arange(vectors.shape[0])), vectors @ self._by_term
        for row, (start, end) in enumerate(zip(dots.indptr, dots.indptr[1:], strict=False)):
            near = dots.indices[start:end][np.argsort(-dots.data[start:end])[:_CANDIDATES]]
            both = _gathered([(new, row), *((self._groups, group) for group in near)])
            scores = [closeness(both, at + 1, 0, _LEAST_TO_JOIN) for at in range(len(near))]
            yield near[np.argmax(scores)] if max(scores, default=0) >= _LEAST_TO_JOIN else -1


def _gathered(chosen: list[tuple[Groups, int]]) -> Groups:
    """Groups from several collections as one. The totals are those of the last."""
    runs = [(groups, slice(groups.starts[at], groups.ends[at])) for groups, at in chosen]
    bounds = np.cumsum([0, *(run.stop - run.start for _, run in runs)])
    return Groups(
        starts=bounds[:-1],
        ends=bounds[1:],
        terms=np.concatenate([groups.terms[run] for groups, run in runs]),
        sums=np.concatenate([groups.sums[run] for groups, run in runs]),
        holders=np.concatenate([groups.holders[run] for groups, run in runs]),
        totals=chosen[-1][0].totals,
        sizes=np.array([groups.sizes[at] for groups, at in chosen]),
        names=np.array([groups.names[at] for groups, at in chosen]),
        kinds=np.array([groups.kinds[at] for groups, at in chosen]),
    )
