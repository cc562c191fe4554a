"""Average linkage along the edges of a neighbour graph, which keeps different issues apart.

Two groups' closeness is the mean over all their pairs, which is the dot product of their sums over
the product of their sizes. So the graph only says which groups to try.
"""

import heapq

import numpy as np

from gongdan.hotspots.closeness import closeness, name_share
from gongdan.hotspots.vectors import Groups
from gongdan.kernels.compiler import inner_loop, kernel

_LONGEST_ROW = 1024
_NEARLY = 0.97  # of the best closeness: near enough to merge without waiting again


def linked(groups: Groups, others: np.ndarray, scores: np.ndarray, cut: float) -> np.ndarray:
    """Each group's new number, after merging the closest two until none are `cut` close.

    `others` and `scores` are the graph. `groups` is used up.
    """
    edges = np.flatnonzero(others.ravel() >= 0)
    edges = edges[np.argsort(-scores.ravel()[edges], kind="stable")]
    firsts = (edges // others.shape[1]).astype(np.int32)
    parents = _link(groups, firsts, others.ravel()[edges], scores.ravel()[edges], cut)
    return np.unique(parents, return_inverse=True)[1]


@inner_loop
def _merge(groups: Groups, a: int, b: int, used: int) -> int:
    """Write the sum of `a` and `b` from `used` on, as the new `a`. Returns where it ends."""
    weights = (
        name_share(groups, a, a) * groups.sizes[a] + name_share(groups, b, a) * groups.sizes[b],
        name_share(groups, a, b) * groups.sizes[a] + name_share(groups, b, b) * groups.sizes[b],
    )
    if weights[1] + groups.kinds[b] / 100 > weights[0] + groups.kinds[a] / 100:
        groups.kinds[a] = groups.kinds[b]
        for pair in range(groups.names.shape[1]):
            groups.names[a, pair] = groups.names[b, pair]
    at, other, end = groups.starts[a], groups.starts[b], used
    # A huge group forgets its stray terms, so that a merge has a bounded cost.
    fewest = 1.5 if groups.ends[a] - at > _LONGEST_ROW and groups.sizes[a] > 50 else 0
    while at < groups.ends[a] or other < groups.ends[b]:
        ours = groups.terms[at] if at < groups.ends[a] else 1 << 30
        theirs = groups.terms[other] if other < groups.ends[b] else 1 << 30
        total = holders = 0.0
        if ours <= theirs:
            total, holders, at = groups.sums[at], groups.holders[at], at + 1
        if theirs <= ours:
            total, holders = total + groups.sums[other], holders + groups.holders[other]
            other += 1
        groups.terms[end], groups.sums[end], groups.holders[end] = min(ours, theirs), total, holders
        end += holders > fewest * (1 + groups.sizes[a] / 200)
    groups.starts[a], groups.ends[a], groups.ends[b] = used, end, groups.starts[b]
    groups.sizes[a] += groups.sizes[b]
    return end


@kernel
def _repacked(groups: Groups, needed: int) -> tuple[Groups, int]:
    """The groups without the gaps that merges left, with room for more, and the room used."""
    live = 0
    for group in range(len(groups.sizes)):
        live += groups.ends[group] - groups.starts[group]
    room, used = live + live // 2 + needed + 4 * len(groups.sizes), 0
    terms, sums = np.empty(room, np.int32), np.empty(room, np.float32)
    holders = np.empty(room, np.float32)
    for group in range(len(groups.sizes)):
        start, groups.starts[group] = groups.starts[group], used
        for at in range(start, groups.ends[group]):
            terms[used], sums[used] = groups.terms[at], groups.sums[at]
            holders[used] = groups.holders[at]
            used += 1
        groups.ends[group] = used
    rest = groups.totals, groups.sizes, groups.names, groups.kinds
    return Groups(groups.starts, groups.ends, terms, sums, holders, *rest), used


@inner_loop
def _root(parents: np.ndarray, group: int) -> int:
    while parents[group] != group:
        parents[group] = parents[parents[group]]
        group = parents[group]
    return group


@kernel
def _link(
    groups: Groups, firsts: np.ndarray, seconds: np.ndarray, scores: np.ndarray, cut: float
) -> np.ndarray:
    count, used, edge = len(groups.sizes), len(groups.terms), 0
    parents = np.arange(count)
    # A merge brings no third group nearer than it was to one of the two, so an old score is an
    # upper bound: an edge is scored anew when its turn comes, and waits again if it has dropped.
    waiting = [(1.0, 0, 0)]
    # The latest pair seen in each slot, so that the many edges between two groups cost as one.
    seen = np.zeros(1 << 18, np.int64)
    while True:
        a, b, edge = _next_pair(groups, parents, firsts, seconds, scores, edge, waiting, seen, cut)
        if a < 0:
            break
        needed = groups.ends[a] - groups.starts[a] + groups.ends[b] - groups.starts[b]
        if used + needed > len(groups.terms):
            groups, used = _repacked(groups, needed)
        used, parents[b] = _merge(groups, a, b, used), a
    for group in range(count):
        parents[group] = _root(parents, group)
    return parents


@kernel
def _next_pair(
    groups: Groups,
    parents: np.ndarray,
    firsts: np.ndarray,
    seconds: np.ndarray,
    scores: np.ndarray,
    edge: int,
    waiting: list[tuple[float, int, int]],
    seen: np.ndarray,
    cut: float,
) -> tuple[int, int, int]:
    """The closest two groups, the larger first, or -1; and the first edge that is still unread."""
    count = len(parents)
    while edge < len(scores) or len(waiting) > 1:
        if edge < len(scores) and scores[edge] >= -waiting[0][0]:
            a, b, scored_in, edge = parents[firsts[edge]], parents[seconds[edge]], 0, edge + 1
        else:
            _, pair, scored_in = heapq.heappop(waiting)
            a, b = divmod(pair, count)
        a, b = _root(parents, a), _root(parents, b)
        if a == b:
            continue
        if (groups.sizes[a], b) < (groups.sizes[b], a):
            a, b = b, a
        state = ((a * count + b) * 1_000_003 + groups.sizes[a]) * 1_000_003 + groups.sizes[b]
        if state == scored_in:
            return a, b, edge
        slot = (state * 0x2545F4914F6CDD1D >> 40) & (len(seen) - 1)
        if seen[slot] == state:
            continue
        seen[slot] = state
        score = closeness(groups, a, b, cut)
        if score >= cut:
            if score >= _NEARLY * max(scores[edge] if edge < len(scores) else 0, -waiting[0][0]):
                return a, b, edge
            heapq.heappush(waiting, (-score, a * count + b, state))
    return -1, -1, edge
