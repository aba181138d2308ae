"""What the figures of a report draw."""

from dataclasses import dataclass
from functools import cached_property

from itemfair.arrays import Floats

FEWEST_PEOPLE = 10
"""A mean or a share of fewer people is not shown: it is noise, and may point to a person."""


@dataclass(frozen=True, eq=False)
class Profiles:
    """`lines` at `points`, as items x groups x points, and NaN where there is nothing to show.

    `bands` holds their lower and upper limits, and `dots` the places and heights of observed means.
    Lines that are not `fitted` join the dots. An item's axis is moved along by its `starts`.
    """

    axis: str
    points: Floats
    lines: Floats
    fitted: bool
    bands: Floats | None = None
    dots: Floats | None = None
    starts: Floats | None = None

    def start(self, item: int) -> float:
        return 0.0 if self.starts is None else float(self.starts[item])


@dataclass(frozen=True, eq=False)
class OptionShares:
    """The share of each group that gave each answer, as groups x options."""

    options: tuple[str, ...]
    key: tuple[str, ...]
    shares: Floats


@dataclass(frozen=True, eq=False)
class ItemFigures:
    """`totals` is each group's sum of the `profiles` of the `n_summed` items in the score.

    `ranges` has each item's lowest and highest points.
    """

    profiles: Profiles
    ranges: tuple[tuple[float, float], ...]
    answers: tuple[OptionShares | None, ...]
    totals: Floats
    n_summed: int

    def frame(self, item: int) -> int:
        """The first item whose figure has the same axes."""
        return self._frames[self.ranges[item], self.profiles.start(item)]

    @cached_property
    def _frames(self) -> dict[tuple[tuple[float, float], float], int]:
        return {(own, self.profiles.start(j)): j for j, own in reversed([*enumerate(self.ranges)])}
