"""Number the labels that a user gives for exact blocks and ready matched sets."""

from collections.abc import Collection
from typing import Any

import numpy as np
import polars as pl

from itemfair.arrays import Ints
from itemfair.data.names import Names, fold, select
from itemfair.data.study import Study
from itemfair.errors import InputError, opt
from itemfair.matching.line import UNMATCHED


def exact_blocks(study: Study, exact: Names | None, blocks: Ints | None = None) -> Ints | None:
    """Split any given `blocks` on every named column. A blank is a value of its own."""
    covariates = {each.name: each.values for each in study.covariates}
    for name in select("exact", exact, study.source.columns.columns):
        if name in study.group_columns:
            raise InputError(f"{opt('exact')} names the group column {name}.", "Name another.")
        column = pl.Series(covariates[name]) if name in covariates else study.column(name).alias("")
        codes = _number(column) - UNMATCHED
        combined = codes if blocks is None else blocks.astype(np.int64) * (codes.max() + 1) + codes
        blocks = np.unique(combined, return_inverse=True)[1]
    return blocks


def given_sets(study: Study, sets: Collection[Any]) -> Ints:
    """Sets from a column or from a label for each input row. A blank or -1 means no set."""
    if isinstance(sets, str):
        labels = study.column(sets, "sets").alias("")
    else:
        values = np.asarray(sets)
        if values.shape not in ((study.source.n_rows,), (study.n_people,)):
            raise InputError(
                f"{opt('sets')} has shape {values.shape}, but the data have "
                f"{study.source.n_rows:,} rows.",
                "Give one label for each row, or the name of a column.",
            )
        if values.dtype == object:
            values = np.array(["" if value is None else str(value) for value in values])
        labels = pl.Series(values)
        labels = labels.gather(study.rows) if len(labels) == study.source.n_rows else labels
    return _number(labels, blanks=("-1", "-1.0"))


def _number(labels: pl.Series, blanks: tuple[str, ...] = ()) -> Ints:
    """Number the labels from 0 in an order of their own, whatever the order of the rows."""
    texts = labels.cast(pl.String).fill_null("")
    spellings = texts.unique()
    folded = [fold(text) for text in spellings]
    known = sorted(set(folded) - {"", "na", "nan", "<na>", *blanks})
    numbers = {text: number for number, text in enumerate(known)}
    codes = [numbers.get(text, UNMATCHED) for text in folded]
    return texts.replace_strict(spellings, codes, return_dtype=pl.Int64).to_numpy()
