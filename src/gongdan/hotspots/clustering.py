"""Sorting tickets into issues, in a few passes from close wording to loose."""

from collections.abc import Sequence

import numpy as np

from gongdan.hotspots.closeness import LEAST_CLOSENESS
from gongdan.hotspots.linkage import linked
from gongdan.hotspots.progress import Progress
from gongdan.hotspots.vectors import TicketTerms
from gongdan.index.nearest import NeighbourIndex

CUTS = (0.35, 0.18, LEAST_CLOSENESS)
_NEIGHBOURS, _BUDGET = 8, 600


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
    return labels
