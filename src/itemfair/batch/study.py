"""A simulation study: any methods on every cell of a crossed design."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import polars as pl

from itemfair.api.results.simulation import SimulationResult
from itemfair.batch.methods import Analysis
from itemfair.batch.spec import StudySpec, Values, design_cells
from itemfair.data.names import counted
from itemfair.errors import InputError, opt
from itemfair.execution import Execution, Failure, run_tasks
from itemfair.simulation.crossed import MEASURES, check_size, describe, draw, identify
from itemfair.simulation.population import SimulatedStudy
from itemfair.simulation.rates import rates, shares

MAX_STUDIES = 20_000_000
_BLOCK = 10
"""Replications in a task: enough to outweigh sending it, and few enough to lose little."""


def run_study(spec: StudySpec, execution: Execution) -> SimulationResult:
    cells, methods = _cells(spec), spec.methods
    if (n_studies := len(cells) * spec.replications) > MAX_STUDIES:
        raise InputError(f"That is {n_studies:,} studies.", f"Run at most {MAX_STUDIES:,}.")
    try_out(cells, methods, spec.seed)
    found, failures = measure_cells(cells, methods, range(spec.replications), spec.seed, execution)
    names = dict.fromkeys(name for cell in cells for name in cell)
    columns = {name: [cell.get(name) for cell in cells] for name in names}
    levels = [pl.Series(name, column, strict=False) for name, column in columns.items()]
    table = pl.DataFrame([*(each.gather(found["cell"]) for each in levels), *found.drop("cell")])
    settings = spec.model_dump(exclude={"out"})
    return SimulationResult(table, settings=settings, failures=tuple(failures))


def _cells(spec: StudySpec) -> list[Values]:
    for condition in spec.conditions:
        if both := sorted(condition.keys() & spec.design.keys()):
            raise InputError(f"Both [design] and a condition set {both[0]}.", "Keep one.")
    cells: list[Values] = []
    for condition in spec.conditions or [{}]:
        cells += design_cells(condition | spec.design)
        check_size(len(cells))
    if len(set(map(identify, cells))) < len(cells):
        raise InputError("Two conditions give the same cell.", "Remove one.")
    return cells


def try_out(cells: Sequence[Values], methods: Sequence[Analysis], seed: int) -> None:
    """Refuse at once a cell that cannot be drawn, or a method that works on no cell."""
    unproven: dict[str, InputError | None] = dict.fromkeys(method.name for method in methods)
    for cell in cells:
        try:
            study = draw(cell, seed, 0)
        except InputError as error:
            raise InputError(f"With {describe(cell)}: {error.problem}", error.remedy) from error
        for method in (method for method in methods if method.name in unproven):
            try:
                _decide(method, study)
                del unproven[method.name]
            except InputError as error:
                unproven[method.name] = error
    for name, refusal in unproven.items():
        assert refusal is not None
        # In Python's words, since these are options of the method and not of the command.
        raise InputError(
            f"{name}: {refusal.problem}", refusal.remedy, refusal.value, refusal.option
        )


def measure_cells(
    cells: Sequence[Values],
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
    result, *others = method.apply(study).comparisons
    if others:
        raise InputError(
            f"{opt('method')} names several in one text.", 'Write a list: ["mh", "logistic"].'
        )
    return result.decisions["flagged"].to_list()
