"""The long tables of several comparisons, and the views of them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np
import polars as pl

from itemfair.results.comparison import AXES, Comparison
from itemfair.stats.pvalues import adjust_p

C = TypeVar("C", bound=Comparison)


def varying_axes(comparisons: Sequence[Comparison]) -> list[str]:
    return [axis for axis in AXES if len({each.key[axis] for each in comparisons}) > 1]


def along(axis: str, comparisons: Sequence[C]) -> list[list[C]]:
    """The comparisons in sets whose members differ in `axis` alone."""
    sets: dict[tuple[str | None, ...], list[C]] = {}
    for each in comparisons:
        sets.setdefault(tuple(v for k, v in each.key.items() if k != axis), []).append(each)
    return list(sets.values())


def stacked(tables: Iterable[tuple[Comparison, pl.DataFrame]], axes: Sequence[str]) -> pl.DataFrame:
    """The comparisons' tables one below the other, with a column for each of `axes` in front."""
    labelled = [
        table.select(*(pl.lit(each.key[axis], pl.String).alias(axis) for axis in axes), pl.all())
        for each, table in tables
    ]
    return pl.concat(labelled, how="diagonal_relaxed")


def omnibus(
    comparisons: Sequence[Comparison], joint: Mapping[tuple[str | None, str], pl.DataFrame]
) -> pl.DataFrame | None:
    """Each item's test over all focal groups: a `joint` one by scale and method, or else Simes'."""
    if "focal" not in (axes := varying_axes(comparisons)):
        return None
    tables = []
    for method in dict.fromkeys(each.key["method"] for each in comparisons):
        scales = along("focal", [each for each in comparisons if each.key["method"] == method])
        own = _simes_by_scale(scales)
        tables += [
            (s[0], joint.get((s[0].scale, str(method)), t))
            for s, t in zip(scales, own, strict=True)
        ]
    return stacked(tables, [axis for axis in axes if axis != "focal"])


def _simes_by_scale(scales: list[list[Comparison]]) -> list[pl.DataFrame]:
    """One adjustment covers all scales."""
    adjust, alpha = (scales[0][0].settings[key] for key in ("adjust", "alpha"))
    groups = list(zip(*scales, strict=True))
    p_values = [pl.concat([each.decisions["p"] for each in own]) for own in groups]
    negligible = np.array([np.concatenate([each.negligible for each in own]) for own in groups])
    sizeable = (np.array([p.to_numpy() < alpha for p in p_values]) & ~negligible).any(axis=0)
    simes = simes_table(
        p_values, pl.concat([each.table["item"] for each in groups[0]]), adjust, alpha
    )
    simes = simes.with_columns(
        flagged=pl.when("flagged").then(pl.Series(sizeable)).otherwise("flagged")
    )
    return [simes.filter(pl.col("item").is_in(own[0].study.items)) for own in scales]


def simes_table(
    p_values: Sequence[pl.Series], items: pl.Series, adjust: str, alpha: float
) -> pl.DataFrame:
    """Does an item differ in any focal group? Simes' test, min over k of m p_(k) / k.

    It holds its level for comparisons that are positively dependent, as those with a common
    reference group are. An item that some comparison could not test is never cleared.
    """
    ranked = np.sort(np.column_stack([p.to_numpy() for p in p_values]), axis=1)
    tested = (~np.isnan(ranked)).sum(axis=1)
    p = np.fmin.reduce(ranked * tested[:, None] / np.arange(1, ranked.shape[1] + 1), axis=1)
    columns = {"item": items, "comparisons": tested, "p": p, "p_adjusted": adjust_p(p, adjust)}
    flagged = pl.col("p_adjusted") < alpha
    known = flagged | (pl.col("comparisons") == len(p_values))
    return pl.DataFrame(columns, nan_to_null=True).with_columns(
        flagged=pl.when(known).then(flagged)
    )


def agreement_table(comparisons: Sequence[Comparison]) -> pl.DataFrame:
    """A row an item: how many methods tested and flagged it, then each method's result."""
    tables = {each.key["method"]: each.table for each in comparisons}
    kept = ("flagged", "favours", "p", "p_adjusted", "effect", "size")
    columns = {f"{name}_{key}": table[key] for name, table in tables.items() for key in kept}
    flags = [pl.col(f"{name}_flagged") for name in tables]
    favoured = pl.concat_list(f"{name}_favours" for name in tables).list.drop_nulls().list.unique()
    n_tested = pl.sum_horizontal(flag.is_not_null() for flag in flags)
    n_flagged = pl.sum_horizontal(flags)
    unanimous = ((n_flagged == 0) | (n_flagged == n_tested)) & (favoured.list.len() <= 1)
    return pl.DataFrame({"item": next(iter(tables.values()))["item"], **columns}).select(
        "item",
        n_tested.alias("n_tested"),
        n_flagged.alias("n_flagged"),
        pl.when(n_tested > 0).then(unanimous).alias("agree"),
        pl.when(favoured.list.len() == 1).then(favoured.list.first()).alias("favours"),
        *columns,
    )
