"""`itemfair.plan`: how many people it takes to detect a given bias."""

import math
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from itemfair.batch.methods import Analysis, verb_options
from itemfair.batch.options import check_options
from itemfair.batch.spec import design_cells
from itemfair.batch.study import measure_cells, try_out
from itemfair.detection.methods import METHODS
from itemfair.errors import InputError, check_count, choose
from itemfair.execution import Execution, ExecutionKeywords, Failure
from itemfair.report.blocks import as_html
from itemfair.report.formats.terminal import as_text
from itemfair.report.text import simulation as words
from itemfair.simulation.planning import Trial, search
from itemfair.storage.files import csv_writer, results_writer
from itemfair.storage.folder import write_folder

FILES = ("trials.csv", "results.json")
MAX_REPLICATIONS = 100_000
_PLANNED = ("n_people", "n_reference", "n_focal", "bias")


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """`power` and its `error` come from fresh simulated studies of this size.

    `table` has a row for each size that was tried.
    """

    n_reference: int
    n_focal: int
    power: float
    error: float
    table: pl.DataFrame
    settings: Mapping[str, Any]
    failures: tuple[Failure, ...]

    @property
    def n_people(self) -> int:
        return self.n_reference + self.n_focal

    def save(self, folder: str | os.PathLike[str]) -> Path:
        answer = ("n_people", "n_reference", "n_focal", "power", "error")
        content = {name: getattr(self, name) for name in answer}
        content |= {"trials": self.table, "failures": [str(each) for each in self.failures]}
        writers = csv_writer(self.table), results_writer("plan", None, self.settings, content)
        return write_folder(folder, dict(zip(FILES, writers, strict=True)))

    def __repr__(self) -> str:
        return as_text(words.plan_blocks(self.table, self.n_focal, self.settings))

    def _repr_html_(self) -> str:
        return as_html(words.plan_blocks(self.table, self.n_focal, self.settings))


def plan(
    bias: float,
    *,
    power: float = 0.8,
    focal_share: float = 0.5,
    method: str = "analyze",
    options: Mapping[str, Any] | None = None,
    design: Mapping[str, Any] | None = None,
    replications: int = 300,
    seed: int = 0,
    **execution: Unpack[ExecutionKeywords],
) -> Plan:
    """Find by simulation the sample size at which a biased item is flagged with chance `power`.

    Args:
        bias: How much harder a biased item is for the focal group, in SDs of ability.
        power: The share of biased items to be found, averaged over items as `simulate` draws them.
        focal_share: The share of the people who are in the focal group.
        method: "analyze", or a method of `dif` such as "mh".
        options: Options of `analyze` or `dif`, such as {"alpha": 0.01}.
        design: Options of `simulate`, such as {"n_items": 40}. Two items are biased by default.
        replications: Simulated studies for each refinement, and for the check of the answer.
        seed: The same seed gives the same answer, with any number of workers.
        execution: `workers`, `scheduler` and `progress` as in `run`, and a `checkpoint` folder.
    """
    if not 0.2 <= power <= 0.99:
        raise InputError(f"power is {power}. Give a chance from 0.2 to 0.99.")
    if not 0 < focal_share < 1:
        raise InputError(f"focal_share is {focal_share}. Give a share between 0 and 1.")
    if check_count("replications", replications, 10) > MAX_REPLICATIONS:
        raise InputError(f"replications is {replications}. Give 10 to {MAX_REPLICATIONS:,}.")
    seed, tested = check_count("seed", seed, 0), _method(method, options or {})
    base, where = _design(bias, design or {}), Execution(**execution)

    def cell(n_people: int) -> dict[str, Any]:
        n_focal = min(max(round(n_people * focal_share), 1), n_people - 1)
        return base | {"n_reference": n_people - n_focal, "n_focal": n_focal}

    try_out([cell(max(1000, min(math.ceil(50 / focal_share), 100_000)))], [tested], seed)
    failures: list[Failure] = []
    starts, done = count(0, MAX_REPLICATIONS), count(1)

    def simulate_at(stage: str, n_people: int, n_runs: int) -> Trial:
        # No two trials share a replication, even where they have the same size.
        runs = range(start := next(starts), start + n_runs)
        found, failed = measure_cells([cell(n_people)], [tested], runs, seed, quiet)
        failures.extend(failed)
        rates = {row[0]: row[1:] for row in found.select("measure", "rate", "error").rows()}
        if "power" not in rates and not failed:
            raise InputError("The design has no biased item. Give a bias, and biased=1 or more.")
        n_done = next(done)
        where.report(n_done, n_done + (stage != "check"))
        found_power, error = rates.get("power", (0.0, 0.0))
        false_flags = rates.get("false_flags", (None, None))
        return Trial(stage, n_people, n_runs, found_power, error or 0.0, *false_flags)

    quiet = replace(where, progress=None)
    trials = search(simulate_at, power, replications)
    check, sizes = trials[-1], cell(trials[-1].n_people)
    settings = {
        "power": power,
        "focal_share": focal_share,
        "method": tested.name,
        "options": dict(options or {}),
        "design": base,
        "replications": replications,
        "seed": seed,
    }
    table = pl.DataFrame([asdict(trial) for trial in trials])
    return Plan(
        sizes["n_reference"],
        sizes["n_focal"],
        check.power,
        check.error,
        table,
        settings,
        tuple(failures),
    )


def _method(name: str, options: Mapping[str, Any]) -> Analysis:
    name = choose("method", name, ("analyze", *METHODS))
    verb, chosen = ("analyze", {}) if name == "analyze" else ("dif", {"method": name})
    try:
        check_options(options, {k: v for k, v in verb_options(verb).items() if k != "method"})
    except InputError as error:
        raise InputError(f"options: {error}") from error
    return Analysis(name, verb, {**chosen, **options})


def _design(bias: float, design: Mapping[str, Any]) -> dict[str, Any]:
    if fixed := [name for name in _PLANNED if name in design]:
        raise InputError(f"design cannot set {fixed[0]}, which belongs to the plan itself.")
    try:
        first, *others = design_cells({"bias": float(bias), "biased": 2, **design})
    except InputError as error:
        raise InputError(f"design: {error}") from error
    if others:
        raise InputError("A plan is for one design. Give each of its options one value.")
    return first
