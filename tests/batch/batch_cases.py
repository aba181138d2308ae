"""Simulated files and specifications for the tests of batches."""

import numpy as np
import polars as pl
import tomli_w

import itemfair

LOAD = {"items": "Q*", "group": "group", "focal": "focal"}


def people(seed=0, n=900, countries=("NZL", "CHL")):
    study = itemfair.simulate(n, 8, biased=1, bias=1.2, covariates=2, seed=seed)
    rng = np.random.default_rng(seed)
    return study.to_frame().with_columns(
        country=pl.Series(rng.choice(countries, n)), sex=pl.Series(rng.choice(["F", "M", "X"], n))
    )


def write_spec(folder, **content):
    """By default Mantel-Haenszel on a.csv, without reports."""
    defaults = {"files": ["a.csv"], "load": LOAD, "dif": {"method": "mh"}}
    content = {"format": 1, **defaults, "save": {"report": False}, **content}
    path = folder / "spec.toml"
    given = {key: value for key, value in content.items() if value is not None}
    path.write_text(tomli_w.dumps(given), encoding="utf-8")
    return path
