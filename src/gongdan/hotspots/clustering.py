"""Sorting tickets into issues, in a few passes from close wording to loose."""

from collections.abc import Sequence

import numpy as np

from gongdan.hotspots.closeness import LEAST_CLOSENESS, name_and_refrain
from gongdan.hotspots.linkage import linked
from gongdan.hotspots.progress import Progress
from gongdan.hotspots.vectors import TicketTerms, cohesion
from gongdan.index.nearest import NeighbourIndex

CUTS = (0.35, 0.18, LEAST_CLOSENESS)
_SMALL, _LEAST_COHESION = 4, 0.42  # over the square root of the size
_NEIGHBOURS, _BUDGET = 5, 320


def cluster(
    terms: TicketTerms, cuts: Sequence[float] = CUTS, progress: Progress = lambda share: None
) -> np.ndarray:
    """Each ticket's group, numbered from 0.

    Every pass weighs the terms anew, and looks for neighbours among the groups so far. So a crowd
    of near copies, which are each other's only neighbours at first, still finds the rest.
    """
    labels = np.arange(len(terms.kinds))
    for done, cut in enumerate(cuts):
        vectors = terms.vectors(terms.rarity(labels))
        groups = terms.groups(vectors, labels, stretched=cut == LEAST_CLOSENESS)
        del vectors
        index = NeighbourIndex.of(groups.means(len(terms.vocabulary)))
        graph = index.graph(cut, _NEIGHBOURS, _BUDGET)
        del index
        progress((done + 0.6) / len(cuts))
        labels = linked(groups, *graph, cut)[labels]
        progress((done + 1) / len(cuts))
    return _without_coincidences(terms, labels)


def _without_coincidences(terms: TicketTerms, labels: np.ndarray) -> np.ndarray:
    """Breaks up small groups that share only a word or only a place.

    They were worth keeping while they might grow, but in any large table many arise by chance.
    """
    sizes = np.bincount(labels)
    rows = np.flatnonzero((sizes[labels] > 1) & (sizes[labels] <= _SMALL))
    if not len(rows):
        return labels
    small = np.unique(labels[rows], return_inverse=True)[1]
    vectors = terms.vectors(terms.rarity(labels))
    groups, shares = terms.groups(vectors, small, rows), np.zeros((small.max() + 1, 2))
    name_and_refrain(groups, shares)
    named, has_refrain = shares[:, 0] > 0.6, shares[:, 1] > 0.5
    close = cohesion(vectors[rows], small) * np.sqrt(groups.sizes) >= _LEAST_COHESION
    loose = rows[~np.where(named, has_refrain | (groups.sizes == _SMALL), close)[small]]
    labels[loose] = len(sizes) + np.arange(len(loose))
    return np.unique(labels, return_inverse=True)[1]
