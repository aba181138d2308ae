"""A crossed design: its cells, the seed of each replication, and what is measured on it."""

import hashlib
import math
from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from itemfair.errors import InputError
from itemfair.simulation.design import simulate
from itemfair.simulation.population import SimulatedStudy

MAX_CELLS = 10_000

_KIND, _FLAGGED = pl.col("kind"), pl.col("flagged")
_FALSE_FLAG = pl.when(_KIND == "clean").then(_FLAGGED)
MEASURES = {
    "false_flags": _FALSE_FLAG,
    "any_false_flag": _FALSE_FLAG.max().over("method", "run"),
    "confounded_flagged": pl.when(_KIND == "confounded").then(_FLAGGED),
    "power": pl.when(_KIND == "biased").then(_FLAGGED.fill_null(False)),
    "undecided": _FLAGGED.is_null(),
}
"""An item with no decision is a miss for power, and no part of a false-flag rate."""


def cross(design: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Every combination of the levels of the options that are lists."""
    levels = {name: each if isinstance(each, list) else [each] for name, each in design.items()}
    check_size(math.prod(map(len, levels.values())))
    for name, values in levels.items():
        if not values or any(value in values[:k] for k, value in enumerate(values)):
            raise InputError(f"{name} is {values}.", "List one or more levels, each once.")
    return [dict(zip(levels, values, strict=True)) for values in product(*levels.values())]


def check_size(n_cells: int) -> None:
    if n_cells > MAX_CELLS:
        raise InputError(f"The design has {n_cells:,} cells.", f"Run at most {MAX_CELLS:,}.")


def identify(cell: Mapping[str, Any]) -> int:
    """A number for the cell that ignores the order of its options, and tells 1 not from 1.0."""
    options = sorted((k, float(v) if isinstance(v, int) else v) for k, v in cell.items())
    return int.from_bytes(hashlib.sha256(repr(options).encode()).digest()[:8])


def draw(cell: Mapping[str, Any], seed: int, run: int) -> SimulatedStudy:
    """The same study whatever other cells, methods and replications the design has."""
    return simulate(**cell, seed=np.random.default_rng([seed, identify(cell), run]))


def describe(cell: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in cell.items()) or "the default design"
