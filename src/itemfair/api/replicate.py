"""`itemfair.replicate`: run a published simulation again."""

import os
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from itemfair.errors import InputError, check_count, choose
from itemfair.execution import Execution, ExecutionKeywords, Failure, run_tasks
from itemfair.report.text.replication import as_text
from itemfair.simulation.miller_oshima import Replication, replicate_once
from itemfair.simulation.miller_oshima_tables import StudyTables, summarise
from itemfair.storage.files import csv_writer, results_writer
from itemfair.storage.folder import write_folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAPERS = ("miller-oshima",)
MAX_REPLICATIONS = 20_000
_TABLES = ("table1", "table2", "table3", "contrasts")
FILES = (*(f"{name}.csv" for name in _TABLES), "results.json", "replication.png")


@dataclass(frozen=True, eq=False, repr=False)
class ReplicationResult(StudyTables):
    """The outcome of `replicate`: `.table1`, `.table2`, `.table3` and `.contrasts`.

    The tables leave out the replications in `.failures`.
    """

    failures: tuple[Failure, ...] = ()

    def plot(self) -> "Figure":
        """Hits and false positives in all 24 conditions, beside the paper's."""
        from itemfair.report.plots.replication import plot_replication

        return plot_replication(self)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the tables as CSV and in results.json, and the plot, to `folder`."""
        tables = {name: getattr(self, name) for name in _TABLES}
        settings = {"paper": PAPERS[0], "replications": self.replications, "seed": self.seed}
        failures = [str(failure) for failure in self.failures]
        writers = (
            *map(csv_writer, tables.values()),
            results_writer("replication", None, settings, {**tables, "failures": failures}),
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
    **execution: Unpack[ExecutionKeywords],
) -> ReplicationResult:
    """Run the baseline and 24 conditions of "miller-oshima", with new items in each replication.

    The result depends on `seed` and not on `execution`, whose options are those of `run`.
    """
    choose("The paper to replicate", paper, PAPERS)
    if check_count("replications", replications, 1) > MAX_REPLICATIONS:
        raise InputError(f"replications is {replications!r}. Give 1 to {MAX_REPLICATIONS:,}.")
    seed = check_count("seed", seed, 0)
    failures: list[Failure] = []
    outcomes = run_tasks(
        _replicate,
        [(seed, number) for number in range(replications)],
        Execution(**execution),
        name=lambda task: f"replication {task[1] + 1}",
        failures=failures,
    )
    finished = [Replication(*map(np.array, arrays)) for _, arrays in outcomes]
    return ReplicationResult(**vars(summarise(finished, seed)), failures=tuple(failures))


def _replicate(task: tuple[int, int]) -> list[Any]:
    seed, number = task
    found = replicate_once(np.random.SeedSequence(seed, spawn_key=(number,)))
    return [found.baseline.tolist(), found.counts.tolist()]
