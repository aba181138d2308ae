"""A simulation study: any methods on every cell of a crossed design."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from itemfair.batch.methods import Analysis, flags, single_results
from itemfair.batch.spec import Options, StudySpec, design_cells
from itemfair.data.names import counted
from itemfair.errors import InputError, choose
from itemfair.execution import Execution, Failure, run_tasks
from itemfair.report.blocks import as_html
from itemfair.report.formats.terminal import as_text
from itemfair.report.text import simulation as words
from itemfair.simulation.crossed import MEASURES, check_size, describe, draw, identify
from itemfair.simulation.population import SimulatedStudy
from itemfair.simulation.rates import rates, shares
from itemfair.storage.files import csv_writer, results_writer
from itemfair.storage.folder import Writer, write_folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLOTTED = ("false_flags", "confounded_flagged", "power")
FILES = ("rates.csv", "results.json", *(f"{measure}.png" for measure in PLOTTED))
MAX_STUDIES = 20_000_000
_BLOCK = 10
"""Replications in a task: enough to outweigh sending it, and few enough to lose little."""


@dataclass(frozen=True, eq=False, repr=False)
class SimulationResult:
    """`table` has a row for each cell, method and measure. Its `error` is the Monte Carlo error.

    `factors` are the columns that differ between cells.
    """

    table: pl.DataFrame
    factors: tuple[str, ...]
    settings: Mapping[str, Any]
    failures: tuple[Failure, ...]

    def plot(self, measure: str = "power", *, page: int = 1) -> "Figure":
        """A line a method. A design with many panels has several pages."""
        from itemfair.report.plots.simulation import pages, plot_rates

        measure = choose("measure", measure, self.table["measure"].unique(maintain_order=True))
        parts = pages(self.table.filter(measure=measure), self.factors)
        if not 1 <= page <= len(parts):
            raise InputError(f"page is {page}. Give 1 to {len(parts)}.")
        return plot_rates(parts[page - 1], self.factors)

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write rates.csv, results.json and the plots of false flags and power."""
        from itemfair.report.plots.simulation import pages, plot_rates, write_png

        content = {"rates": self.table, "failures": [str(each) for each in self.failures]}
        writers: dict[str, Writer] = {
            FILES[0]: csv_writer(self.table),
            FILES[1]: results_writer("simulate", None, self.settings, content),
        }
        for measure in PLOTTED:
            for page, part in enumerate(pages(self.table.filter(measure=measure), self.factors), 1):
                name = f"{measure}.png" if page == 1 else f"{measure}-{page}.png"
                writers[name] = partial(write_png, partial(plot_rates, part, self.factors))
        return write_folder(folder, writers)

    def __repr__(self) -> str:
        return as_text(words.blocks(self.table, self.factors))

    def _repr_html_(self) -> str:
        return as_html(words.blocks(self.table, self.factors))


def run_study(spec: StudySpec, execution: Execution) -> SimulationResult:
    cells, methods = _cells(spec), spec.methods
    if (n_studies := len(cells) * spec.replications) > MAX_STUDIES:
        raise InputError(f"That is {n_studies:,} simulated studies. The limit is {MAX_STUDIES:,}.")
    try_out(cells, methods, spec.seed)
    found, failures = measure_cells(cells, methods, range(spec.replications), spec.seed, execution)
    names = dict.fromkeys(name for cell in cells for name in cell)
    columns = {name: [cell.get(name) for cell in cells] for name in names}
    levels = [pl.Series(name, column, strict=False) for name, column in columns.items()]
    table = pl.DataFrame([*(each.gather(found["cell"]) for each in levels), *found.drop("cell")])
    factors = tuple(each.name for each in levels if each.n_unique() > 1)
    return SimulationResult(table, factors, spec.model_dump(exclude={"out"}), tuple(failures))


def _cells(spec: StudySpec) -> list[Options]:
    for condition in spec.conditions:
        if both := sorted(condition.keys() & spec.design.keys()):
            raise InputError(f"Both [design] and a condition set {both[0]}. Keep one.")
    cells: list[Options] = []
    for condition in spec.conditions or [{}]:
        cells += design_cells(condition | spec.design)
        check_size(len(cells))
    if len(set(map(identify, cells))) < len(cells):
        raise InputError("Two conditions give the same cell. Remove one.")
    return cells


def try_out(cells: Sequence[Options], methods: Sequence[Analysis], seed: int) -> None:
    """Refuse at once a cell that cannot be drawn, or a method that works on no cell."""
    unproven: dict[str, InputError | None] = dict.fromkeys(method.name for method in methods)
    for cell in cells:
        try:
            study = draw(cell, seed, 0)
        except InputError as error:
            raise InputError(f"With {describe(cell)}: {error}") from error
        for method in (method for method in methods if method.name in unproven):
            try:
                _decide(method, study)
                del unproven[method.name]
            except InputError as error:
                unproven[method.name] = error
    for name, refusal in unproven.items():
        raise InputError(f"{name}: {refusal}")


def measure_cells(
    cells: Sequence[Options],
    methods: Sequence[Analysis],
    runs: range,
    seed: int,
    execution: Execution,
) -> tuple[pl.DataFrame, list[Failure]]:
    """Rates by `cell` (its place in `cells`), method and measure, and what they leave out."""
    calls = [asdict(method) for method in methods]
    blocks = [runs[start : start + _BLOCK] for start in range(0, len(runs), _BLOCK)]
    tasks = [(cell, calls, seed, block.start, block.stop) for cell in cells for block in blocks]
    places = {id(cell): place for place, cell in enumerate(cells)}
    failures: list[Failure] = []
    refusals: Counter[tuple[int, str]] = Counter()
    reasons: dict[tuple[int, str], str] = {}

    def name(task: tuple[Any, ...]) -> str:
        return f"{describe(task[0])}, replications {task[3] + 1} to {task[4]}"

    def values() -> Iterator[tuple[int, str, str, float]]:
        outcomes = run_tasks(_replicate, tasks, execution, name=name, failures=failures)
        for (cell, *_), (measured, refused) in outcomes:
            place = places[id(cell)]
            for method, reason in refused:
                refusals[place, method] += 1
                reasons.setdefault((place, method), reason)
            for method, measure, found in measured:
                yield from ((place, method, measure, value) for value in found)

    table = rates(values(), ["cell", "method"])
    for (place, method), count in refusals.items():
        task = f"{describe(cells[place])}, {method}, {counted(count, 'replication')}"
        failures.append(Failure(reasons[place, method], task, is_input=True))
    return table, failures


def _replicate(task: tuple[Any, ...]) -> tuple[list[Any], list[Any]]:
    """Each measure in each replication of a block, and the methods that refused a study."""
    cell, calls, seed, start, stop = task
    rows: dict[str, list[Any]] = {"method": [], "run": [], "kind": [], "flagged": []}
    refused = []
    for run in range(start, stop):
        study = draw(cell, seed, run)
        for method in (Analysis(**call) for call in calls):
            try:
                rows["flagged"] += _decide(method, study)
            except InputError as error:
                refused.append((method.name, str(error)))
                continue
            rows["kind"] += study.truth["kind"].to_list()
            rows["method"] += [method.name] * len(study.items)
            rows["run"] += [run] * len(study.items)
    schema = dict(zip(rows, (pl.String, pl.Int64, pl.String, pl.Boolean), strict=True))
    found = shares(pl.DataFrame(rows, schema), ["method"], MEASURES)
    return found.group_by("method", "measure", maintain_order=True).agg("value").rows(), refused


def _decide(method: Analysis, study: SimulatedStudy) -> list[bool | None]:
    result, *others = single_results(method.apply(study))
    if others:
        raise InputError('Name several methods as a list: method = ["mh", "logistic"].')
    return flags(result.table).to_list()
