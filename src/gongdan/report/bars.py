"""The geometry of a bar chart of counts over time, which a template draws as SVG."""

import math
from dataclasses import dataclass

_FEWEST_SLOTS, _MOST_LABELS = 8, 7


@dataclass(frozen=True)
class Bars:
    """Counts with a label each. Positions and heights are shares of the chart's size."""

    labels: list[str]
    counts: list[int]

    @property
    def width(self) -> float:
        """The room that one bar has."""
        return 1 / max(len(self.counts), _FEWEST_SLOTS)

    @property
    def ticks(self) -> list[int]:
        """Round counts from 0, of which the last is the top of the chart."""
        highest = max([1, *self.counts])
        power = 10 ** max(0, math.floor(math.log10(highest / 4)))
        step = next(power * n for n in (1, 2, 5, 10, 20) if power * n * 4 >= highest)
        return list(range(0, highest + step, step))

    @property
    def labelled(self) -> range:
        """The bars that have room for a label, counted back from the last."""
        step = max(1, math.ceil(len(self.counts) / _MOST_LABELS))
        return range(len(self.counts) - 1, -1, -step)
