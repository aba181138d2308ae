"""The results of the verbs that run many simulated studies."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl

from itemfair.api.results.base import Result
from itemfair.errors import check_count, choose
from itemfair.execution import Failure
from itemfair.messages import Spelling
from itemfair.report.blocks import Block
from itemfair.report.formats.writers import write_image
from itemfair.report.text import replication, simulation, validation
from itemfair.simulation.miller_oshima_tables import StudyTables
from itemfair.storage.files import csv_writer, results_writer
from itemfair.storage.folder import Writer, write_folder

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PLOTTED = ("false_flags", "confounded_flagged", "power")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TaskResult(Result):
    """The tables leave out the `failures`. `FILES` starts with those of the `_content`'s tables."""

    KIND: ClassVar[str]
    FILES: ClassVar[tuple[str, ...]]

    settings: Mapping[str, Any]
    failures: tuple[Failure, ...]

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the tables as CSV and in results.json, and any plots, to `folder`."""
        content = self._content() | {"failures": [str(each) for each in self.failures]}
        tables = [each for each in content.values() if isinstance(each, pl.DataFrame)]
        writers = dict(zip(self.FILES, map(csv_writer, tables), strict=False))
        writers["results.json"] = results_writer(self.KIND, self.settings, content)
        return write_folder(folder, writers | self._plots())

    def _content(self) -> dict[str, Any]:
        raise NotImplementedError

    def _plots(self) -> dict[str, Writer]:
        return {}


@dataclass(frozen=True, eq=False, repr=False)
class SimulationResult(TaskResult):
    """The outcome of a simulation study.

    Attributes
    ----------
    table : polars.DataFrame
        A row for each cell, method and measure. Its `error` is the Monte Carlo error.
    factors : tuple of str
        The columns that differ between cells.
    """

    KIND = "simulate"
    FILES = ("rates.csv", "results.json", *(f"{measure}.png" for measure in _PLOTTED))

    table: pl.DataFrame

    @property
    def factors(self) -> tuple[str, ...]:
        design = self.table[:, : self.table.get_column_index("method")]
        return tuple(column.name for column in design if column.n_unique() > 1)

    def plot(self, measure: str = "power", *, page: int = 1, ax: "Axes | None" = None) -> "Figure":
        """A line a method, on any `ax`. A design with many panels has several pages."""
        from itemfair.report.plots.simulation import pages, plot_rates

        measure = choose("measure", measure, self.table["measure"].unique(maintain_order=True))
        parts = pages(self.table.filter(measure=measure), self.factors)
        return plot_rates(parts[check_count("page", page, 1, len(parts)) - 1], self.factors, ax)

    def blocks(self, spell: Spelling) -> list[Block]:
        return simulation.blocks(self.table, self.factors)

    def _content(self) -> dict[str, Any]:
        return {"rates": self.table}

    def _plots(self) -> dict[str, Writer]:
        from itemfair.report.plots.simulation import pages

        writers: dict[str, Writer] = {}
        for measure in _PLOTTED:
            for page, _ in enumerate(pages(self.table.filter(measure=measure), self.factors), 1):
                name = f"{measure}.png" if page == 1 else f"{measure}-{page}.png"
                writers[name] = partial(write_image, partial(self.plot, measure, page=page), "png")
        return writers


@dataclass(frozen=True, eq=False, repr=False)
class Plan(TaskResult):
    """The outcome of `plan`.

    Attributes
    ----------
    n_people, n_reference, n_focal : int
        The sample to plan for.
    power, error : float
        The power in fresh simulated studies of that size, and its Monte Carlo error.
    table : polars.DataFrame
        A row for each size that was tried.
    """

    KIND = "plan"
    FILES = ("trials.csv", "results.json")

    n_reference: int
    n_focal: int
    power: float
    error: float
    table: pl.DataFrame

    @property
    def n_people(self) -> int:
        return self.n_reference + self.n_focal

    def blocks(self, spell: Spelling) -> list[Block]:
        return simulation.plan_blocks(self.table, self.n_focal, self.settings)

    def _content(self) -> dict[str, Any]:
        answer = ("n_people", "n_reference", "n_focal", "power", "error")
        return {name: getattr(self, name) for name in answer} | {"trials": self.table}


@dataclass(frozen=True, eq=False, repr=False)
class ValidationResult(TaskResult):
    """The outcome of `validate`: a row a cell, method and measure in `table`."""

    KIND = "validate"
    FILES = ("validation.csv", "results.json")

    table: pl.DataFrame

    def blocks(self, spell: Spelling) -> list[Block]:
        return validation.blocks(self.table)

    def _content(self) -> dict[str, Any]:
        return {"grid": self.table}


@dataclass(frozen=True, eq=False, repr=False)
class ReplicationResult(TaskResult):
    """The outcome of `replicate`: the paper's three tables, and its `contrasts`."""

    KIND = "replication"
    TABLES = StudyTables._fields
    FILES = (*(f"{name}.csv" for name in TABLES), "results.json", "replication.png")

    table1: pl.DataFrame
    table2: pl.DataFrame
    table3: pl.DataFrame
    contrasts: pl.DataFrame

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        """Hits and false positives in all 24 conditions, beside the paper's, on any `ax`."""
        from itemfair.report.plots.replication import plot_replication

        return plot_replication(StudyTables(**self._content()), self.settings["replications"], ax)

    def blocks(self, spell: Spelling) -> list[Block]:
        return replication.blocks(StudyTables(**self._content()), self.settings)

    def _content(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.TABLES}

    def _plots(self) -> dict[str, Writer]:
        return {self.FILES[-1]: partial(write_image, self.plot, "png")}
