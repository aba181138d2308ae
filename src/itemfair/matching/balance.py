"""How alike the groups are, before and after balancing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from itemfair.arrays import Floats, Mask
from itemfair.data.study import Covariate
from itemfair.matching.terms import Term, covariate_terms
from itemfair.messages import Notice, warning
from itemfair.stats.pvalues import critical_value
from itemfair.stats.survey import effective_size

MAX_DIFFERENCE = 0.25
MIN_EFFECTIVE_SIZE = 20
_FEW_VALUES = 10
_LEVEL = 0.01

_SCHEMA = {
    "covariate": pl.String,
    "term": pl.String,
    "in_model": pl.Boolean,
    **dict.fromkeys(
        [
            f"{measure}_{stage}"
            for stage in ("before", "after")
            for measure in ("mean_reference", "mean_focal", "smd", "variance_ratio")
        ],
        pl.Float64,
    ),
}


@dataclass(frozen=True)
class Overlap:
    """Pairs are (reference, focal). The common range is that of both groups' propensity scores."""

    common_range: tuple[float, float] | None
    outside_common_range: tuple[int, int]
    without_counterpart: tuple[int, int]
    effective_sizes: tuple[float, float]
    mean_propensity_before: tuple[float, float]
    mean_propensity_after: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Balance:
    """How the groups were balanced and how well, with nothing about single people.

    `problems` is empty if differences can be attributed to the groups. `histograms` holds the
    edges of bins of propensity, and shares as (before, after) x groups x bins.
    """

    settings: Mapping[str, Any]
    table: pl.DataFrame
    overlap: Overlap
    n_sets: int | None
    notices: tuple[Notice, ...]
    problems: tuple[Notice, ...]
    histograms: tuple[Floats, Floats] | None


def balance_table(
    covariates: Sequence[Covariate], is_focal: Mask, before: Floats, after: Floats
) -> pl.DataFrame:
    """A row a term: means, standardised difference (focal - reference) and variance ratio.

    Both differences divide by the root of the groups' mean variance before balancing. A 0/1 term
    has the variance p (1 - p), and no variance ratio.
    """
    weights = np.array([w * side for w in (before, after) for side in (~is_focal, is_focal)])
    squared = weights**2
    rows = []
    for term, in_model in (each for covariate in covariates for each in _checked_terms(covariate)):
        known = ~np.isnan(term.values)
        centre = np.nanmin(term.values)
        values = np.nan_to_num(term.values - centre)
        is_binary = bool(np.isin(values, (0, values.max())).all())
        with np.errstate(divide="ignore", invalid="ignore"):
            totals = weights @ known
            means = weights @ values / totals
            variances = np.maximum(weights @ values**2 / totals - means**2, 0)
            if not is_binary:
                variances /= 1 - squared @ known / totals**2
            gaps = means[1::2] - means[::2]
            sd = np.sqrt(np.nan_to_num(variances[:2]).mean())
            differences = np.where(gaps == 0, 0, gaps / sd)
            ratios = np.full(2, np.nan) if is_binary else variances[1::2] / variances[::2]
        measures = np.column_stack([means.reshape(2, 2) + centre, differences, ratios])
        rows.append((term.covariate, term.name, in_model, *measures.ravel().tolist()))
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row").fill_nan(None)


def describe_overlap(scores: Floats, is_focal: Mask, before: Floats, after: Floats) -> Overlap:
    low = max(scores[is_focal].min(), scores[~is_focal].min())
    high = min(scores[is_focal].max(), scores[~is_focal].max())

    def counts(people: Mask) -> tuple[int, int]:
        return int(people[~is_focal].sum()), int(people[is_focal].sum())

    def mean_scores(weights: Floats) -> tuple[float, float]:
        with np.errstate(invalid="ignore"):
            means = np.bincount(is_focal, weights * scores) / np.bincount(is_focal, weights)
        return float(means[0]), float(means[1])

    return Overlap(
        common_range=(float(low), float(high)) if low <= high else None,
        outside_common_range=counts((scores < low) | (scores > high)),
        without_counterpart=counts(after == 0),
        effective_sizes=(effective_size(after[~is_focal]), effective_size(after[is_focal])),
        mean_propensity_before=mean_scores(before),
        mean_propensity_after=mean_scores(after),
    )


def balance_problems(
    table: pl.DataFrame, overlap: Overlap, labels: Sequence[str], separators: Sequence[str]
) -> tuple[Notice, ...]:
    """The reasons, each with what to try, why no difference can be attributed to the groups."""
    if overlap.common_range is None:
        text = (
            f"The groups do not overlap: {', '.join(separators) or 'the propensity score'} tells "
            "them apart completely. Leave out a covariate that is part of what defines the groups; "
            "otherwise only plain DIF can be tested."
        )
        return (warning("no_overlap", text, terms=separators),)
    problems = []
    # Nothing tries to balance the single values of a number, so some always differ by chance.
    noise = np.sqrt(sum(1 / max(size, 1) for size in overlap.effective_sizes))
    chance = noise * critical_value(_LEVEL / max(table.filter(~pl.col("in_model")).height, 1))
    size = pl.col("smd_after").abs()
    apart = table.filter(size > MAX_DIFFERENCE, pl.col("in_model") | (size > chance))
    apart = apart.sort(size, "term", descending=[True, False])
    if len(apart):
        worst = [f"{term} ({smd:+.2f})" for term, smd in apart["term", "smd_after"][:3].rows()]
        more = f" and {len(apart) - 3} more" if len(apart) > 3 else ""
        text = (
            f"The groups still differ by over {MAX_DIFFERENCE} SD on {', '.join(worst)}{more}. "
            f"Try exact matching on {apart['covariate'][0]} or declaring it categorical if it has "
            "few values, squares or interactions, a caliper, or overlap weights."
        )
        problems.append(warning("imbalance", text, smd=dict(apart["term", "smd_after"].rows())))
    for label, effective in zip(labels, overlap.effective_sizes, strict=True):
        if effective < MIN_EFFECTIVE_SIZE:
            cause = table.sort(pl.col("smd_before").abs().fill_null(0), descending=True)["term"]
            text = (
                f"The effective size of group {label} is {effective:.1f}, "
                + f"below {MIN_EFFECTIVE_SIZE}"
                + (f"; the groups differ most on {cause[0]}" if len(cause) else "")
                + ". Try fewer covariates, looser matching, or more people."
            )
            problems.append(warning("small_effective_size", text, group=label, size=effective))
    return tuple(problems)


def _checked_terms(covariate: Covariate) -> Iterator[tuple[Term, bool]]:
    """Numbers with few values may stand for categories, so each value is checked as well."""
    yield from ((term, True) for term in covariate_terms(covariate))
    values = covariate.values
    if covariate.levels is None and len(np.unique(values[:1_000])) <= _FEW_VALUES + 1:
        distinct = np.unique(values[~np.isnan(values)])
        if 2 < len(distinct) <= _FEW_VALUES:
            for value in distinct:
                yield Term(covariate.name, f"{value:g}", (values == value) * 1.0), False
