"""`itemfair.replicate`: run a published simulation again."""

import os
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from itemfair.errors import InputError, check_count, choose
from itemfair.execution import Progress, run_tasks
from itemfair.report.files import csv_writer, results_writer
from itemfair.report.folder import write_folder
from itemfair.report.replication import as_text
from itemfair.simulation.miller_oshima import replicate_once
from itemfair.simulation.miller_oshima_tables import StudyTables, summarise

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAPERS = ("miller-oshima",)
MAX_REPLICATIONS = 20_000
_TABLES = ("table1", "table2", "table3", "contrasts")
FILES = (*(f"{name}.csv" for name in _TABLES), "results.json", "replication.png")


class ReplicationResult(StudyTables):
    """The outcome of `replicate`: `.table1`, `.table2`, `.table3` and `.contrasts`."""

    def plot(self) -> "Figure":
        """Hits and false positives in all 24 conditions, beside the paper's."""
        from itemfair.report.replication_plot import plot_replication

        return plot_replication(self)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the tables as CSV and in results.json, and the plot, to `folder`."""
        tables = {name: getattr(self, name) for name in _TABLES}
        settings = {"paper": PAPERS[0], "replications": self.replications, "seed": self.seed}
        writers = (
            *map(csv_writer, tables.values()),
            results_writer("replication", None, settings, tables),
            lambda path: self.plot().savefig(path, dpi=110),
        )
        return write_folder(folder, dict(zip(FILES, writers, strict=True)))

    def __repr__(self) -> str:
        return as_text(self)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


def replicate(
    paper: str,
    *,
    replications: int = 100,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress | None = None,
) -> ReplicationResult:
    """Run the baseline and 24 conditions of "miller-oshima", with new items in each replication.

    The result depends on `seed` and not on `workers`, which by default is every core.
    """
    choose("The paper to replicate", paper, PAPERS)
    if check_count("replications", replications, 1) > MAX_REPLICATIONS:
        raise InputError(f"replications is {replications!r}. Give 1 to {MAX_REPLICATIONS:,}.")
    seeds = np.random.SeedSequence(check_count("seed", seed, 0)).spawn(replications)
    outcomes = run_tasks(replicate_once, seeds, workers=workers, progress=progress)
    return ReplicationResult(**vars(summarise(outcomes, seed)))
