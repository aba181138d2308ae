"""`itemfair.validate`: the validity grid."""

from typing import Unpack

from itemfair.api.results.simulation import ValidationResult
from itemfair.data.names import Names
from itemfair.execution import ExecutionKeywords, Failure
from itemfair.options import public
from itemfair.simulation.validation import NAMES, design_of, run_grid


@public
def validate(
    *,
    cells: Names | None = None,
    replications: int = 200,
    seed: int = 1,
    **execution: Unpack[ExecutionKeywords],
) -> ValidationResult:
    """Simulate the validity grid: false flags, power and coverage of each method.

    Parameters
    ----------
    cells : str or list of str, optional
        Names of cells, such as 822-null,5000-gap; all by default.
    replications : int, default 200
        Simulated studies a cell; a quarter as many above 20,000 people.
    seed : int, default 1
        The same seed gives the same rates, with any number of workers.
    **execution
        `workers`, `scheduler` and `progress` as in `run`, and a `checkpoint` folder to resume in.

    Returns
    -------
    ValidationResult
        Its `table` has a row a cell, method and measure.

    Examples
    --------
    >>> import itemfair
    >>> table = itemfair.validate(cells="822-null", replications=2, workers=1).table
    >>> table.filter(measure="clean_flagged")["method"].sort().to_list()
    ['analyze', 'dif', 'logistic', 'mh', 'wu2017']
    """
    names = cells.split(",") if isinstance(cells, str) else list(cells or NAMES)
    failures: list[Failure] = []
    table = run_grid(names, replications=replications, seed=seed, failures=failures, **execution)
    designs = {name: design_of(name) for name in table["cell"]}
    settings = {"replications": replications, "seed": seed, "cells": designs}
    return ValidationResult(table, settings=settings, failures=tuple(failures))
