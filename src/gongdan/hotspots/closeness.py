"""How close two groups of tickets are: shared wording, unless the subject or problem differs."""

import numpy as np

from gongdan.hotspots.lexicon import EQUIPMENT, FIRM, PASSING, PROBLEMS
from gongdan.hotspots.vectors import Groups
from gongdan.kernels.compiler import inner_loop, kernel

LEAST_CLOSENESS = 0.13  # what two groups need to be one issue

_USUAL = 1 / 3  # the share of a group that must have a name or problem for it to be the group's
_LIKE_NAME, _SAME_NAME = 0.45, 0.85  # the share of a name that another group's texts have
_MOST = 0.6
_ESTABLISHED = 3  # a group this large has shown what its name and problem are
_UNRELATED = 0.015  # a cosine, leaving out the name

# Passing a Groups copies the headers of all its arrays, which costs more than a short helper does.
_inlined = kernel(error_model="numpy", _nrt=False, forceinline=True)


@_inlined
def _place(groups: Groups, group: int, term: int) -> int:
    """Where the group's term is kept, or -1."""
    low, length = np.uint64(groups.starts[group]), groups.ends[group] - groups.starts[group]
    while length > 1:
        half = length >> 1
        low += np.uint64(half * (groups.terms[low + np.uint64(half)] <= term))
        length -= half
    return np.int64(low) if length and groups.terms[low] == term else -1  # type: ignore[return-value]


@_inlined
def _in_name(groups: Groups, group: int, term: int) -> bool:
    found = False
    for pair in range(groups.names.shape[1]):
        found |= groups.names[group, pair] == term
    return found and term > 0


@inner_loop
def _dot(groups: Groups, a: int, b: int) -> float:
    at, other, total = groups.starts[a], groups.starts[b], 0.0
    if groups.ends[a] - at > 8 * (groups.ends[b] - other):
        for own in range(other, groups.ends[b]):
            place = _place(groups, a, groups.terms[own])
            total += groups.sums[place] * groups.sums[own] if place >= 0 else 0
        return total
    while at < groups.ends[a] and other < groups.ends[b]:
        ours, theirs = groups.terms[np.uint64(at)], groups.terms[np.uint64(other)]
        if ours == theirs:
            total += groups.sums[at] * groups.sums[other]
        at += ours <= theirs
        other += theirs <= ours
    return total


@_inlined
def name_share(groups: Groups, group: int, named: int) -> float:
    """How much of the name of `named` a member of `group` has, on average."""
    total, count = 0.0, 0
    for pair in range(groups.names.shape[1]):
        term = groups.names[named, pair]
        if term:
            place = _place(groups, group, term)
            total += groups.holders[place] if place >= 0 else term < 0 and group == named
            count += 1
    return total / max(count, 1) / groups.sizes[group]


@_inlined
def _problems(groups: Groups, a: int, b: int) -> tuple[bool, bool]:
    """Whether `a` has a listed problem, and whether `b` has it too."""
    listed = False
    for at in range(groups.starts[a], groups.ends[a]):
        if groups.terms[at] >= PROBLEMS:
            break
        if groups.holders[at] >= _USUAL * groups.sizes[a]:
            listed, place = True, _place(groups, b, groups.terms[at])
            if place >= 0 and groups.holders[place] >= _USUAL * groups.sizes[b]:
                return True, True
    return listed, False


@inner_loop
def _name_dot(groups: Groups, a: int, b: int) -> float:
    """The part of two groups' dot product that their names give."""
    total = 0.0
    for named, second in ((a, False), (b, True)):
        for pair in range(groups.names.shape[1]):
            term = groups.names[named, pair]
            counted = term <= 0 or (second and _in_name(groups, a, term))
            ours, theirs = _place(groups, a, term), _place(groups, b, term)
            if not counted and min(ours, theirs) >= 0:
                total += groups.sums[ours] * groups.sums[theirs]
    return total


@inner_loop
def _has_refrain(groups: Groups, a: int, b: int, in_name: bool) -> bool:
    """Whether most of `a` say something, in their name or outside it, that few of `b` do."""
    for at in range(groups.starts[a], groups.ends[a]):
        if groups.holders[at] >= _MOST * groups.sizes[a]:
            named = _in_name(groups, a, groups.terms[at])
            place = _place(groups, b, groups.terms[at])
            if named == in_name and (place < 0 or groups.holders[place] <= 0.1 * groups.sizes[b]):
                return True
    return False


@inner_loop
def _anchored(groups: Groups, a: int, b: int) -> bool:
    """Whether most of each group have a term, and make half of all the tickets that have it."""
    for at in range(groups.starts[b], groups.ends[b]):
        if groups.terms[at] >= 2 * PROBLEMS and groups.holders[at] >= _MOST * groups.sizes[b]:
            place = _place(groups, a, groups.terms[at])
            ours = groups.holders[place] if place >= 0 else 0
            rare = 2 * (ours + groups.holders[at]) >= groups.totals[groups.terms[at]]
            if rare and ours >= _MOST * groups.sizes[a]:
                return True
    return False


@inner_loop
def _at_one_subject(groups: Groups, a: int, b: int, mean: float) -> float:
    """The closeness of groups with one subject, by what they say besides its name."""
    rest = mean - _name_dot(groups, a, b) / (groups.sizes[a] * groups.sizes[b])
    for group in (a, b):
        rest /= np.sqrt(1 - min(_name_dot(groups, group, group) / groups.sizes[group] ** 2, 0.8))
    if rest >= _UNRELATED:
        return min(mean, LEAST_CLOSENESS + 2 * rest)
    if groups.kinds[a] == EQUIPMENT:
        return 0.0
    refrains = 0
    for ours, theirs in ((a, b), (b, a)):
        if groups.sizes[ours] > 1 and _has_refrain(groups, ours, theirs, False):
            refrains += 1 + (groups.sizes[ours] >= _ESTABLISHED)
    # Stray complaints about one place are gathered, but last, when each problem has its own.
    return 0.0 if refrains > 1 else min(mean, LEAST_CLOSENESS * (1 + mean / 20))


@inner_loop
def closeness(groups: Groups, a: int, b: int, cut: float) -> float:
    """The mean over two groups' pairs, or less where their subjects or problems differ.

    Any value under `cut` means only that they are not that close.
    """
    smaller = min(groups.sizes[a], groups.sizes[b])
    mean = _dot(groups, a, b) / (groups.sizes[a] * groups.sizes[b])
    if mean < cut:
        return mean
    listed, same_problem = _problems(groups, a, b)
    if listed and not same_problem and _problems(groups, b, a)[0]:
        return 0.0
    own_a, own_b = name_share(groups, a, a), name_share(groups, b, b)
    named = (own_a >= _USUAL and groups.kinds[a] > PASSING) + (
        own_b >= _USUAL and groups.kinds[b] > PASSING
    )
    shared = max(
        name_share(groups, b, a) / own_a if own_a >= _USUAL else 0.0,
        name_share(groups, a, b) / own_b if own_b >= _USUAL else 0.0,
    )
    rivals = min(own_a, own_b) >= _USUAL / 2 and groups.kinds[a] == groups.kinds[b] > PASSING
    if rivals and shared < _MOST:
        return 0.0
    if shared < _LIKE_NAME:
        # One issue may be known by a firm, an estate and a road, but that takes some evidence.
        may_be_one = named < 2 or smaller > 1 or FIRM in (groups.kinds[a], groups.kinds[b])
        return mean if may_be_one and _anchored(groups, a, b) else mean * (0.5 - named / 10)
    if rivals and shared < _SAME_NAME and _has_refrain(groups, a, b, True):  # noqa: SIM102
        if _has_refrain(groups, b, a, True):
            mean *= 0.5 * (smaller < _ESTABLISHED)
    return mean if same_problem else _at_one_subject(groups, a, b, mean)


@inner_loop
def typicality(
    groups: Groups,
    labels: np.ndarray,
    starts: np.ndarray,
    terms: np.ndarray,
    values: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Add to `scores` how much each sparse row has of what the members of its group share."""
    for row, group in enumerate(labels):
        for at in range(starts[row], starts[row + 1]):
            place = _place(groups, group, terms[at])
            if place >= 0:
                holders = groups.holders[place]
                scores[row] += values[at] * groups.sums[place] * (holders - 0.9) / holders


@inner_loop
def name_and_refrain(groups: Groups, shares: np.ndarray) -> None:
    """For each group, the share of it that has its name, and that has its commonest other term.

    Light terms, such as a district's, do not count as that.
    """
    for group in range(len(shares)):
        shares[group, 0] = name_share(groups, group, group)
        heaviest = 0.0
        for at in range(groups.starts[group], groups.ends[group]):
            heaviest = max(heaviest, groups.sums[at] / groups.holders[at])
        for at in range(groups.starts[group], groups.ends[group]):
            weight = groups.sums[at] / groups.holders[at]
            light = weight < 0.2 * heaviest and groups.terms[at] >= PROBLEMS
            if not light and not _in_name(groups, group, groups.terms[at]):
                shares[group, 1] = max(shares[group, 1], groups.holders[at] / groups.sizes[group])
