"""Small studies for the tests of DIF methods."""

import numpy as np
import polars as pl

import itemfair


def study_of(responses, is_focal, names=None, **columns):
    names = names or [f"Q{number + 1}" for number in range(responses.shape[1])]
    frame = pl.from_numpy(np.asarray(responses), schema=names, orient="row").with_columns(
        group=pl.Series(np.where(is_focal, "F", "R")), **columns
    )
    return itemfair.load(frame, items=names, group="group", focal="F")


def study_of_strata(*strata):
    """Q1 from (reference right, wrong, focal right, wrong) counts, with the stratum as `level`."""
    counts = np.ravel(strata)
    cells = np.repeat(np.arange(len(counts)), counts)
    right = (cells % 2 == 0).astype(int)
    responses = np.column_stack([right, np.arange(len(cells)) % 2])
    return study_of(responses, cells % 4 >= 2, level=cells // 4)


def simulated(n_reference=600, n_focal=400, n_items=12, **options):
    options = {"covariates": 0, "seed": 1} | options
    return itemfair.simulate(n_items=n_items, n_reference=n_reference, n_focal=n_focal, **options)


def row(result, item="Q1"):
    return result.table.filter(item=item).row(0, named=True)
