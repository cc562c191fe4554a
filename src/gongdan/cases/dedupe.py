"""Groups of repeats, without comparing all pairs and without chains.

The text with the most close neighbours leads a group. Every member is close to the leader
itself, and differs from none of the first members in a negation, code, quantity or topic.
"""

import datetime
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from gongdan.errors import InputError
from gongdan.match.judge import Judge, as_judge
from gongdan.methods.bm25.index import Bm25
from gongdan.methods.pairs.features import overlap
from gongdan.methods.ranking import NO_HIT
from gongdan.text.folding import tidy_all
from gongdan.text.inputs import as_texts
from gongdan.text.questions import THINGS, Question, difference, usual_forms

WORDING_THRESHOLD = 0.6
MATCHER_THRESHOLD = 0.8
_NEIGHBOURS = 8
_MEMBERS_COMPARED = 6


def find_repeats(
    texts: Iterable[Any],
    *,
    within: Sequence[Hashable] | None = None,
    times: Sequence[datetime.datetime] | None = None,
    window: datetime.timedelta | None = None,
    matcher: Any = None,
    threshold: float | None = None,
) -> np.ndarray:
    """Each text's group, numbered from 1 with the largest first.

    Only texts with the same `within` value share a group, and a group spans at most `window` of
    `times`. `matcher` (a Matcher or its folder) judges closeness in place of shared wording.
    """
    listed, judge = as_texts(texts), as_judge(matcher)
    if any(given is not None and len(given) != len(listed) for given in (within, times)):
        raise InputError(f"There are {len(listed)} texts; give as many `within` values and times.")
    if (times is None) != (window is None):
        raise InputError("A time window needs both a date column (--date) and a length (--window).")
    if threshold is None:
        threshold = MATCHER_THRESHOLD if judge else WORDING_THRESHOLD
    if not 0 < threshold <= 1:
        raise InputError(f"The threshold must be above 0 and at most 1, not {threshold}.")

    groups: list[list[int]] = []
    blocks: dict[Hashable, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, (form, whole) in enumerate(zip(usual_forms(listed), tidy_all(listed), strict=True)):
        if any(map(str.isalnum, whole)):
            blocks[None if within is None else within[row]][form or whole].append(row)
        else:
            groups.append([row])
    for block in blocks.values():
        rows = list(block.values())
        grouping = _Grouping(list(block), [listed[own[0]] for own in rows], judge, threshold)
        for members in grouping.groups(np.array([len(own) for own in rows])):
            group = sorted(row for member in members for row in rows[member])
            groups += [group] if times is None or window is None else _by_time(group, times, window)
    numbers = np.zeros(len(listed), np.int64)
    for number, group in enumerate(sorted(groups, key=lambda g: (-len(g), min(g))), 1):
        numbers[group] = number
    return numbers


class _Grouping:
    def __init__(
        self, forms: list[str], texts: list[str], judge: Judge | None, threshold: float
    ) -> None:
        self._forms, self._texts, self._judge, self._threshold = forms, texts, judge, threshold
        self._index, self._questions = Bm25.of(forms), [Question(form) for form in forms]
        self._harmless = judge.harmless if judge else ()

    def groups(self, repeats: np.ndarray) -> Iterator[list[int]]:
        everyone, free = np.arange(len(self._forms)), np.ones(len(self._forms), bool)
        neighbours, scores = self._close(everyone, _NEIGHBOURS + 1, None)
        popularity = repeats + np.bincount(neighbours[scores > 0], scores[scores > 0], len(free))
        for leader in np.argsort(-popularity, kind="stable").tolist():
            if not free[leader]:
                continue
            free[leader], members = False, [leader]
            found, closeness, unasked = neighbours[leader], scores[leader], None
            while True:
                for other in found[
                    np.argsort(-closeness, kind="stable")[: np.count_nonzero(closeness)]
                ].tolist():
                    if free[other] and self._fits(other, members):
                        free[other] = False
                        members.append(other)
                # While most neighbours are close, there are probably more.
                if np.count_nonzero(closeness) < 0.6 * len(found):
                    break
                unasked = free.copy() if unasked is None else unasked
                unasked[found] = False
                more = self._close(everyone[leader : leader + 1], 3 * len(found), unasked)
                found, closeness = more[0][0], more[1][0]
            yield members

    def _fits(self, other: int, members: list[int]) -> bool:
        question, (leader, *followers) = self._questions[other], members[:_MEMBERS_COMPARED]
        # Followers may each add a remark of their own, but not name different things.
        return not difference(question, self._questions[leader], self._harmless) and not any(
            difference(question, self._questions[member], self._harmless, THINGS)
            for member in followers
        )

    def _close(
        self, rows: np.ndarray, k: int, allowed: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's k nearest texts, with their scores; 0 for those under the threshold."""
        found = self._index.search([self._forms[row] for row in rows], k, allowed).positions
        asked, places = np.nonzero((found != NO_HIT) & (found != rows[:, None]))
        texts, scores = self._texts if self._judge else self._forms, np.zeros(found.shape)
        sides = (
            [texts[row] for row in side.tolist()] for side in (rows[asked], found[asked, places])
        )
        scores[asked, places] = (self._judge.chances if self._judge else overlap)(*sides)
        return found, scores * (scores >= self._threshold)


def _by_time(
    group: list[int], times: Sequence[datetime.datetime], window: datetime.timedelta
) -> list[list[int]]:
    spans: list[list[int]] = []
    for row in sorted(group, key=times.__getitem__):
        if not spans or times[row] - times[spans[-1][0]] > window:
            spans.append([])
        spans[-1].append(row)
    return spans
