"""Tables that combine several analyses of the same items: of focal groups, or of methods."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from itemfair.stats.pvalues import adjust_p


def omnibus_table(
    p_values: Mapping[str, pl.Series], items: pl.Series, adjust: str, alpha: float
) -> pl.DataFrame:
    """Does an item differ in any focal group? Simes' test, min over k of m p_(k) / k.

    It holds its level for comparisons that are positively dependent, as those with a common
    reference group are. An item that some comparison could not test is never cleared.
    """
    ranked = np.sort(np.column_stack([p.to_numpy() for p in p_values.values()]), axis=1)
    tested = (~np.isnan(ranked)).sum(axis=1)
    p = np.fmin.reduce(ranked * tested[:, None] / np.arange(1, ranked.shape[1] + 1), axis=1)
    columns = {"item": items, "comparisons": tested, "p": p, "p_adjusted": adjust_p(p, adjust)}
    flagged = pl.col("p_adjusted") < alpha
    known = flagged | (pl.col("comparisons") == len(p_values))
    return pl.DataFrame(columns, nan_to_null=True).with_columns(
        flagged=pl.when(known).then(flagged)
    )


def agreement_table(tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """A row an item: how many methods tested and flagged it, then each method's result."""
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
