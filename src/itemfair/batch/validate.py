"""`itemfair.validate`: the validity grid, as a result that prints and saves."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import polars as pl

from itemfair.data.names import Names
from itemfair.execution import ExecutionKeywords, Failure
from itemfair.report.blocks import as_html
from itemfair.report.formats.terminal import as_text
from itemfair.report.text import validation as words
from itemfair.simulation.validation import CELLS, run_grid
from itemfair.storage.files import csv_writer, results_writer
from itemfair.storage.folder import write_folder

FILES = ("validation.csv", "results.json")


@dataclass(frozen=True, eq=False, repr=False)
class ValidationResult:
    """A row a cell, method and measure in `table`, which leaves out the `failures`."""

    table: pl.DataFrame
    replications: int
    seed: int
    failures: tuple[Failure, ...]

    def save(self, folder: str | os.PathLike[str]) -> Path:
        designs = {name: CELLS[name] for name in self.table["cell"]}
        settings = {"replications": self.replications, "seed": self.seed, "cells": designs}
        content = {"grid": self.table, "failures": [str(each) for each in self.failures]}
        writers = csv_writer(self.table), results_writer("validate", None, settings, content)
        return write_folder(folder, dict(zip(FILES, writers, strict=True)))

    def __repr__(self) -> str:
        return as_text(words.blocks(self.table))

    def _repr_html_(self) -> str:
        return as_html(words.blocks(self.table))


def validate(
    *,
    cells: Names | None = None,
    replications: int = 200,
    seed: int = 1,
    **execution: Unpack[ExecutionKeywords],
) -> ValidationResult:
    """Simulate the named `cells` of the validity grid, by default all of them."""
    names = cells.split(",") if isinstance(cells, str) else list(cells or CELLS)
    failures: list[Failure] = []
    table = run_grid(names, replications=replications, seed=seed, failures=failures, **execution)
    return ValidationResult(table, replications, seed, tuple(failures))
