"""The geometry of a line or point chart, which templates/chart.html draws as SVG."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self


@dataclass(frozen=True)
class Axis:
    """A title, and ticks as values with their labels, from lowest to highest."""

    title: str
    ticks: list[tuple[float, str]]
    logarithmic: bool = False

    @classmethod
    def of_shares(cls, title: str, values: Iterable[float]) -> Self:
        """An axis in per cent, from just under the lowest value to 100%."""
        lowest = min(values)
        step = 0.2 if lowest < 0.3 else 0.1 if lowest < 0.7 else 0.05 if lowest < 0.9 else 0.02
        count = max(1, math.ceil((1 - lowest) / step - 1e-9))
        return cls(title, [(1 - n * step, f"{1 - n * step:.0%}") for n in range(count, -1, -1)])

    @classmethod
    def of_powers(cls, title: str, values: Sequence[float]) -> Self:
        """A logarithmic axis that spans the values."""
        low, high = math.floor(math.log10(min(values))), math.floor(math.log10(max(values))) + 1
        step = math.ceil((high - low) / 8)
        powers = range(low, high + step, step)
        return cls(
            title, [(10.0**n, f"{10**n:,}" if 0 <= n < 8 else f"1e{n}") for n in powers], True
        )

    def share(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        low, high = self.ticks[0][0], self.ticks[-1][0]
        if self.logarithmic:
            return math.log(value / low) / math.log(high / low)
        return (value - low) / (high - low)


@dataclass(frozen=True)
class Series:
    """A named line, or a single point."""

    name: str
    points: list[tuple[float, float]]


@dataclass(frozen=True)
class Chart:
    """Series on two axes, with the pixel positions of the plot's edges."""

    x: Axis
    y: Axis
    series: list[Series]

    WIDTH: ClassVar = 880
    HEIGHT: ClassVar = 360
    LEFT: ClassVar = 70
    RIGHT: ClassVar = 660
    TOP: ClassVar = 14
    BOTTOM: ClassVar = 310
    COLOURS: ClassVar = (
        *("#1f6fb2", "#c8402f", "#2e8b57", "#d98e04", "#7b4fb3", "#00a3ad"),
        *("#c2478f", "#6b7785", "#8a5a2b", "#9bb000", "#12294d"),
    )

    def across(self, value: float) -> float:
        """The pixel column of an x value."""
        return round(self.LEFT + self.x.share(value) * (self.RIGHT - self.LEFT), 1)

    def down(self, value: float) -> float:
        """The pixel row of a y value."""
        return round(self.BOTTOM - self.y.share(value) * (self.BOTTOM - self.TOP), 1)
