"""Lays out the plot of what was sent each day. Its template draws it as SVG."""

import math
from dataclasses import dataclass

from aisquare_site.dashboard.usage import DayTotal

# The share of a day's width that its bar takes.
FILL = 0.72


@dataclass(frozen=True)
class PlotBar:
    """One day's stacked bar. Lengths are percentages of the plot, from its top left corner."""

    total: DayTotal
    x: float
    width: float
    top: float
    middle: float

    @property
    def later(self) -> float:
        return round(self.middle - self.top, 2)

    @property
    def briefings(self) -> float:
        return round(100 - self.middle, 2)


@dataclass(frozen=True)
class DayPlot:
    bars: list[PlotBar]
    # The number of bytes at the top of the axis.
    ceiling: int
    size: int
    messages: int

    @property
    def ticks(self) -> list[str]:
        """Return the labels of the axis, from the top."""
        return [f"{value / 1000:,g} kB" for value in (self.ceiling, self.ceiling / 2)] + ["0"]


def of_days(days: list[DayTotal]) -> DayPlot:
    ceiling, step = _round_up(max(one.size for one in days)), 100 / len(days)

    def level(size: int) -> float:
        return round(100 - 100 * size / ceiling, 2)

    bars = [
        PlotBar(
            one,
            round(step * (place + (1 - FILL) / 2), 2),
            round(step * FILL, 2),
            level(one.size),
            level(one.briefings),
        )
        for place, one in enumerate(days)
    ]
    return DayPlot(bars, ceiling, sum(one.size for one in days), sum(one.messages for one in days))


def _round_up(size: int) -> int:
    """Return a round number that is at least `size`, and at least 1,000."""
    unit = int(10 ** math.floor(math.log10(max(size, 1_000))))
    return next(unit * times for times in (1, 2, 3, 4, 6, 8, 10) if unit * times >= size)
