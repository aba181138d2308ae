"""Means over replications of Miller and Oshima's (1992) study, beside the published figures."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from itemfair.arrays import Floats, Ints, Mask
from itemfair.detection.parametric.area_indices import INDICES
from itemfair.simulation.miller_oshima import (
    CONDITIONS,
    FOCAL_SIZES,
    N_ITEMS,
    PERCENTS,
    PROCEDURES,
    SHIFTS,
    Replication,
)
from itemfair.simulation.miller_oshima_published import TABLE_1, printed_counts

_N_FOCAL, _BIAS, _PERCENT = (np.array(values) for values in zip(*CONDITIONS, strict=True))
_N_BIASED = _PERCENT * N_ITEMS // 100
FAMILIES = {
    "unweighted": [name for name, index in INDICES.items() if not index.weighted],
    "weighted": [name for name, index in INDICES.items() if index.weighted],
    "MH": ["mh"],
}


class StudyTables(NamedTuple):
    """The paper's three tables, and the `contrasts` on which its conclusions rest.

    A column that ends in `error` is a Monte Carlo standard error, null for one replication.
    """

    table1: pl.DataFrame
    table2: pl.DataFrame
    table3: pl.DataFrame
    contrasts: pl.DataFrame


def summarise(replications: Sequence[Replication]) -> StudyTables:
    counts, printed = np.array([each.counts for each in replications]), printed_counts()
    return StudyTables(
        table1=_baseline_table(np.array([each.baseline for each in replications])),
        table2=_count_table(counts[:, :, :, 0], printed[:, :, 0]),
        table3=_count_table(counts[:, :, :, 1], printed[:, :, 1]),
        contrasts=_contrast_table(counts, printed),
    )


def _error(values: Floats | Ints) -> Floats:
    """The standard error of the mean over the first axis."""
    if len(values) < 2:
        return np.full(values.shape[1:], np.nan)
    return values.std(axis=0, ddof=1) / np.sqrt(len(values))


def _baseline_table(baselines: Floats) -> pl.DataFrame:
    values = baselines.reshape(len(baselines), -1)
    labels = list(product(INDICES, ("mean", "sd", "criterion")))
    figures = {
        "mean": values.mean(axis=0),
        "error": _error(values),
        "lowest": values.min(axis=0),
        "highest": values.max(axis=0),
        "published": np.ravel([TABLE_1[name] for name in INDICES]),
    }
    table = pl.DataFrame(labels, schema=["index", "figure"], orient="row").with_columns(**figures)
    return table.fill_nan(None).with_columns(
        in_range=pl.col("published").is_between("lowest", "highest")
    )


def _count_table(counts: Ints, printed: Ints) -> pl.DataFrame:
    """`counts` is replications x conditions x procedures x stages."""
    labels = [(*condition, name) for condition, name in product(CONDITIONS, PROCEDURES)]
    stages = counts.reshape(len(counts), -1, 2)
    figures: dict[str, Floats | Ints] = {}
    parts = {"stage_1": stages[..., 0], "stage_2": stages[..., 1], "total": stages.sum(axis=2)}
    for name, values in parts.items():
        figures |= {name: values.mean(axis=0), f"{name}_error": _error(values)}
    figures |= {"published": printed[..., 0].ravel(), "published_stage_2": printed[..., 1].ravel()}
    schema = ["n_focal", "bias", "percent_biased", "index"]
    return pl.DataFrame(labels, schema=schema, orient="row").with_columns(**figures).fill_nan(None)


def _contrast_table(counts: Ints, printed: Ints) -> pl.DataFrame:
    """The same averages of our counts and the paper's, whose first figure is read as the total."""
    ours = np.stack([counts.sum(axis=-1), counts[..., 1]], axis=-1)
    everywhere, indices = np.ones(len(CONDITIONS), dtype=bool), list(INDICES)
    slices: list[tuple[str, str, Any, list[str]]] = [
        *(("sample size", f"1,000 + {n:,}", n == _N_FOCAL, indices) for n in FOCAL_SIZES),
        *(("size of bias", f"{size} bias", size == _BIAS, indices) for size in SHIFTS),
        *(("share biased", f"{share}% biased", share == _PERCENT, indices) for share in PERCENTS),
        *(
            ("index", f"{family}, focal {n:,}", n == _N_FOCAL, names)
            for n, (family, names) in product(FOCAL_SIZES, FAMILIES.items())
        ),
        *(
            ("index by bias", f"{family}, {size}", size == _BIAS, names)
            for size, (family, names) in product(("small", "moderate"), FAMILIES.items())
        ),
        *(
            ("stage 2", f"{share}, {size}", chosen & (size == _BIAS), indices)
            for share, chosen in (("5-10%", _PERCENT <= 10), ("20-40%", _PERCENT > 10))
            for size in ("small", "moderate")
        ),
        ("all", "all conditions", everywhere, indices),
    ]
    rows = []
    for topic, level, conditions, names in slices:
        simulated, published = (_measures(x, conditions, names) for x in (ours, printed[None]))
        for measure, values in simulated.items():
            figures = values.mean(), _error(values), published[measure][0]
            rows.append((topic, level, measure, *map(float, figures)))
    schema = ["topic", "level", "measure", "mean", "error", "published"]
    return pl.DataFrame(rows, schema=schema, orient="row").fill_nan(None)


def _measures(counts: Ints, conditions: Mask, names: list[str]) -> dict[str, Floats]:
    """For each replication, averages over some conditions and procedures. Each test counts once."""
    chosen = counts[:, conditions][:, :, np.isin(PROCEDURES, names)].mean(axis=2)
    found = 100 * (chosen[:, :, 0] / _N_BIASED[conditions, None]).mean(axis=1)
    false = chosen[:, :, 1].mean(axis=1)
    return {
        "% found": found[:, 0],
        "% in stage 2": found[:, 1],
        "false positives": false[:, 0],
        "false in stage 2": false[:, 1],
    }
