"""The gap between the groups on the whole test, and its parts."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Estimate:
    """Score points, focal minus reference, with a 95% interval."""

    estimate: float
    se: float
    low: float
    high: float


@dataclass(frozen=True)
class PassRates:
    """Shares of (reference, focal) at or above the cut, with all items and without the biased.

    The shorter test's `equivalent_cut` keeps the reference group's pass rate. People exactly at a
    fractional cut's whole score pass in proportion.
    """

    cut_score: float
    with_all_items: tuple[float, float]
    equivalent_cut: float
    without_biased_items: tuple[float, float]


@dataclass(frozen=True)
class TestLevel:
    """`balanced_gap` = `bias` + `impact`. `bias` is also the signed differential test functioning.

    The test is its testable, scored items. Its highest total is `points`, and without the biased
    ones `points_without_biased`.
    """

    points: float
    raw_gap: Estimate
    balanced_gap: Estimate
    bias: Estimate
    impact: Estimate
    unsigned_dtf: float
    points_without_biased: float
    raw_gap_without_biased: Estimate
    balanced_gap_without_biased: Estimate
    pass_rates: PassRates | None

    @property
    def table(self) -> pl.DataFrame:
        estimates = {key: x for key, x in vars(self).items() if isinstance(x, Estimate)}
        return pl.DataFrame([{"quantity": key, **vars(x)} for key, x in estimates.items()])
