"""From a file or a frame to a checked `Study`."""

import hashlib
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from itemfair.data.names import Names, fold, listing, select, select_one
from itemfair.data.study import MISSING, Covariate, Source, Study
from itemfair.errors import InputError


def load(
    source: Any,
    *,
    items: Names,
    group: str,
    focal: Any = None,
    reference: Any = None,
    covariates: Names | None = None,
    categorical: Names | None = None,
) -> Study:
    """Read item scores, groups and covariates from a CSV file or a frame."""
    if isinstance(source, str | Path):
        path = Path(source)
        frame = pl.read_csv(path, infer_schema_length=None, null_values="NA")
        name, content, paths = path.name, path.read_bytes(), (str(path),)
    else:
        columns = nw.from_native(source, eager_only=True).to_dict(as_series=False)
        frame = pl.DataFrame(columns, strict=False).fill_nan(None)
        name, content, paths = "the data frame", frame.write_csv().encode(), ()
    names = select("items", items, frame.columns)
    group = select_one("group", group, frame.columns)
    text = frame[group].cast(pl.String).to_numpy()
    found = {fold(label): label for label in sorted(set(text) - {None})}
    given = [None if label is None else found.get(fold(label), "") for label in (reference, focal)]
    others = [label for label in found.values() if label not in given]
    if "" in given or (None in given and len(others) != 1):
        raise InputError(f"{group} has {listing(found.values())}. Name focal= and reference=.")
    labels = tuple(label or others[0] for label in given)
    rows = np.flatnonzero((text == labels[0]) | (text == labels[1]))
    kept = frame[rows]
    scores = kept.select(names).to_numpy().astype(float)
    responses = np.nan_to_num(scores - np.nanmin(scores), nan=MISSING).astype(np.int8, order="C")
    declared = select("categorical", categorical, frame.columns)
    background = []
    for column in kept.select(select("covariates", covariates, frame.columns)):
        if column.dtype.is_numeric() and column.name not in declared:
            background.append(Covariate(column.name, column.cast(pl.Float64).to_numpy()))
        else:
            levels = tuple(str(level) for level in column.drop_nulls().unique().sort())
            codes = column.rank("dense").cast(pl.Float64).to_numpy() - 1
            background.append(Covariate(column.name, codes, levels))
    digest = hashlib.sha256(content).hexdigest()
    return Study(
        items=tuple(names),
        responses=responses,
        max_scores=np.maximum(responses.max(axis=0), 1).astype(np.int64),
        group=group,
        labels=labels,
        groups=(text[rows] == labels[1]).astype(np.int8),
        rows=rows,
        source=Source(name, digest, frame.height, frame.drop(names), paths),
        covariates=tuple(background),
        check=(f"Read {frame.height:,} people from {name}; {len(rows):,} are analysed.",),
    )
