"""What the figures of a report draw."""

from dataclasses import dataclass

from itemfair.arrays import Floats

FEWEST_PEOPLE = 10
"""A mean or a share of fewer people is not shown: it is noise, and may point to a person."""


@dataclass(frozen=True, eq=False)
class Profiles:
    """`lines` at `points`, as items x groups x points, and NaN where there is nothing to show.

    `bands` holds their lower and upper limits, and `dots` the places and heights of observed means.
    Lines that are not `fitted` join the dots.
    """

    axis: str
    points: Floats
    lines: Floats
    fitted: bool
    bands: Floats | None = None
    dots: Floats | None = None


@dataclass(frozen=True, eq=False)
class OptionShares:
    """The share of each group that gave each answer, as groups x options."""

    options: tuple[str, ...]
    key: tuple[str, ...]
    shares: Floats


@dataclass(frozen=True, eq=False)
class ItemFigures:
    """`totals` is each group's sum of the `profiles` of the `n_summed` items in the score."""

    profiles: Profiles
    max_scores: tuple[int, ...]
    answers: tuple[OptionShares | None, ...]
    totals: Floats
    n_summed: int
