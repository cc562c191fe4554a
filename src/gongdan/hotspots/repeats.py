"""Groups of repeats, without comparing all pairs and without chains.

The most typical text that is still free leads a group. Every member is close to the leader
itself, and differs neither from it nor from the first and latest members in a negation,
code, quantity or topic.
"""

import datetime
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from gongdan.errors import InputError
from gongdan.hotspots.progress import Progress, logged_progress
from gongdan.index.neighbours import Neighbours
from gongdan.match.decision import repeat_difference
from gongdan.match.differences import WordDifference, hard_difference
from gongdan.match.matcher import Matcher, as_matcher
from gongdan.text.folding import tidy_all
from gongdan.text.inputs import as_texts
from gongdan.text.questions import Question, usual_forms

WORDING_THRESHOLD = 0.65
MATCHER_THRESHOLD = 0.8
_THEMES_BELOW = 0.5  # a threshold this low asks for themes, so topics may differ in a group
_REACH_FOR_A_MATCHER = 0.35
_REFUSALS_IN_A_ROW = 16  # candidates come closest first, so the rest will hardly do better
_MEMBERS_COMPARED = 3
_QUESTIONS_KEPT = 100_000  # an analysed text takes kilobytes
_SECONDS = {"m": 60, "min": 60, "分钟": 60, "h": 3600, "小时": 3600, "d": 86400, "天": 86400}


def find_repeats(
    texts: Iterable[Any],
    *,
    within: Sequence[Hashable] | None = None,
    times: Sequence[datetime.datetime | None] | None = None,
    window: datetime.timedelta | None = None,
    matcher: Any = None,
    threshold: float | None = None,
    progress: Progress | None = None,
) -> np.ndarray:
    """Each text's group, numbered from 1 with the largest first.

    Args:
        texts: The tickets or questions.
        within: A value for each text. Only texts with the same value share a group.
        times: Each text's time, for `window`. A text whose time is None is a group of its own.
        window: The longest that a group spans.
        matcher: A Matcher or its folder, to judge closeness in place of shared wording.
        threshold: From 0 to 1; lower groups more.
        progress: Called with the share of the work that is done. By default a long run logs it.

    Example::

        find_repeats(["小区停电了", "你好，小区停电", "电费太高"])  # array([1, 1, 2])
    """
    listed, matcher = as_texts(texts), as_matcher(matcher)
    if any(given is not None and len(given) != len(listed) for given in (within, times)):
        raise InputError("repeats.count", n=len(listed))
    if (times is None) != (window is None):
        raise InputError("repeats.half_window")
    if threshold is None:
        threshold = MATCHER_THRESHOLD if matcher else WORDING_THRESHOLD
    if not 0 < threshold <= 1:
        raise InputError("repeats.threshold", threshold=threshold)

    tell, done = progress or logged_progress(len(listed)), 0
    tell(0)
    groups: list[list[int]] = []
    blocks: dict[Hashable, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, (form, whole) in enumerate(zip(usual_forms(listed), tidy_all(listed), strict=True)):
        if any(map(str.isalnum, whole)) and (times is None or times[row] is not None):
            blocks[None if within is None else within[row]][form or whole].append(row)
        else:
            groups.append([row])
    for block in blocks.values():
        rows = list(block.values())
        found: Iterable[list[int]] = [[0]]
        if len(rows) > 1:
            grouping = _Grouping(list(block), [listed[own[0]] for own in rows], matcher, threshold)
            found = grouping.groups(np.array([len(own) for own in rows]))
        for members in found:
            group = sorted(row for member in members for row in rows[member])
            groups += [group] if times is None or window is None else _by_time(group, times, window)
            done += len(group)
            tell(done / (len(listed) + 1))
    numbers = np.zeros(len(listed), np.int64)
    for number, group in enumerate(sorted(groups, key=lambda g: (-len(g), min(g))), 1):
        numbers[group] = number
    tell(1)
    return numbers


def time_window(typed: str) -> datetime.timedelta:
    """The length of time in 30m, 6h, 2d or 2天."""
    found = re.fullmatch(r"(\d{1,6}(?:\.\d+)?)\s*(\D+)", typed[:40].strip().lower())
    if not found or found[2] not in _SECONDS:
        raise InputError("repeats.window", window=typed)
    return datetime.timedelta(seconds=float(found[1]) * _SECONDS[found[2]])


class _Grouping:
    def __init__(
        self, forms: list[str], texts: list[str], matcher: Matcher | None, threshold: float
    ) -> None:
        self._texts, self._matcher, self._threshold = texts, matcher, threshold
        self._index = Neighbours(forms)
        self._question = lru_cache(_QUESTIONS_KEPT)(lambda text: Question(forms[text]))
        self._harmless = matcher.harmless_ if matcher else ()

    def groups(self, repeats: np.ndarray) -> Iterator[list[int]]:
        free = np.ones(len(repeats), bool)
        for leader in np.argsort(-self._index.typicality - np.log(repeats), kind="stable").tolist():
            if not free[leader]:
                continue
            free[leader], members, refused = False, [leader], 0
            for other, close in self._candidates(leader, free):
                if close and self._fits(other, members):
                    free[other], refused = False, 0
                    members.append(other)
                elif (refused := refused + 1) == _REFUSALS_IN_A_ROW:
                    break
            yield members

    def _candidates(self, leader: int, free: np.ndarray) -> Iterator[tuple[int, bool]]:
        reach = _REACH_FOR_A_MATCHER if self._matcher else self._threshold
        batches = (
            near[start : start + _REFUSALS_IN_A_ROW]
            for near in self._index.near(leader, reach, free)
            for start in range(0, len(near), _REFUSALS_IN_A_ROW)
        )
        for others in batches:
            close = [True] * len(others)
            if self._matcher:
                sides = [self._texts[leader]] * len(others), [self._texts[o] for o in others]
                close = (self._matcher.probabilities(*sides) >= self._threshold).tolist()
            yield from zip(others, close, strict=True)

    def _fits(self, other: int, members: list[int]) -> bool:
        question, leader = self._question(other), self._question(members[0])
        if self._threshold < _THEMES_BELOW:
            return not hard_difference(question, leader)
        if repeat_difference(question, leader, self._harmless):
            return False
        # A text such as 小区停电 is part of too many others to stand for them.
        if leader.is_vague and not self._matcher and WordDifference.of(question, leader).ours:
            return False
        # Followers may each add a remark of their own, but not name different things.
        compared = members[1:3] + members[3:][-_MEMBERS_COMPARED:]
        return not any(
            repeat_difference(question, self._question(m), self._harmless, things_only=True)
            for m in compared
        )


def _by_time(group: list[int], times: Sequence[Any], window: datetime.timedelta) -> list[list[int]]:
    spans: list[list[int]] = []
    for row in sorted(group, key=times.__getitem__):
        if not spans or times[row] - times[spans[-1][0]] > window:
            spans.append([])
        spans[-1].append(row)
    return spans
