"""What a procedure hands to the verdicts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from itemfair.arrays import Floats, Mask
from itemfair.detection.method import Curves, ItemTests
from itemfair.messages import Notice
from itemfair.results.comparison import DifComparison
from itemfair.results.test_level import TestLevel


@dataclass(frozen=True, eq=False)
class Step:
    """One comparison of every item: a p-value, and an effect that is positive for the focal group.

    `log_odds` and its error feed the sensitivity analysis. A `crossing` item favours neither group.
    A difference of `negligible` size is no finding.
    """

    p: Floats
    effect: Floats
    log_odds: Floats | None = None
    log_odds_se: Floats | None = None
    crossing: Mask | None = None
    negligible: Mask | None = None

    def found(self, p_adjusted: Floats, alpha: float) -> Mask:
        significant = p_adjusted < alpha
        return significant if self.negligible is None else significant & ~self.negligible


@dataclass(frozen=True, eq=False, kw_only=True)
class FourSteps:
    """The paper's four comparisons of items or bundles. `sizes` and `kinds` hold under bias.

    `change_p` tests the difference between DIF and bias, and `not_large` marks the intervals that
    rule out a large bias. `columns` are the procedure's own additions to the table, and
    `impact_columns` those that are blank under bias.
    """

    names: Sequence[str]
    dif: Step
    raw: Step
    bias: Step
    impact: Step
    change_p: Floats
    not_large: Mask
    sizes: Sequence[str]
    kinds: Sequence[str]
    notes: Sequence[str]
    columns: Mapping[str, Any]
    impact_columns: Mapping[str, Floats] = field(default_factory=dict)


@dataclass(frozen=True, eq=False, kw_only=True)
class Findings:
    """Everything that a procedure found. `test_level` needs to know which items are biased.

    `tested` are the tests of DIF and of bias, if those made their own links, and `tests` is the
    deciding round of the second.
    """

    items: FourSteps
    anchors: Mask
    curves: Curves
    bundles: FourSteps | None = None
    remarks: Sequence[Notice] = ()
    tested: tuple[DifComparison, DifComparison] | None = None
    tests: ItemTests | None = None
    test_level: Callable[[Mask], TestLevel] | None = None


def name_kinds(uniform: Mask, nonuniform: Mask) -> list[str]:
    kinds = ("uniform", "uniform", "non-uniform", "uniform and non-uniform")
    return [kinds[code] for code in uniform + 2 * nonuniform]
