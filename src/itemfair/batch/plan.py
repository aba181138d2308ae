"""`itemfair.plan`: how many people it takes to detect a given bias."""

import math
from collections.abc import Mapping
from dataclasses import asdict, replace
from itertools import count
from typing import Annotated, Any, Unpack

import polars as pl

from itemfair.api.results.simulation import Plan
from itemfair.batch.methods import VERBS, Analysis
from itemfair.batch.options import check_options, without
from itemfair.batch.spec import design_cells
from itemfair.batch.study import measure_cells, try_out
from itemfair.detection.methods import METHODS
from itemfair.errors import InputError, check_count, choose, opt, wrong_value
from itemfair.execution import Execution, ExecutionKeywords, Failure
from itemfair.options import Option, options_of, public
from itemfair.simulation.planning import Trial, search

MAX_REPLICATIONS = 100_000
_PLANNED = ("n_people", "n_reference", "n_focal", "bias")


@public
def plan(
    bias: float,
    *,
    power: float = 0.8,
    focal_share: float = 0.5,
    method: str = "analyze",
    options: Annotated[Mapping[str, Any] | None, Option(kind="pairs")] = None,
    design: Annotated[Mapping[str, Any] | None, Option(kind="pairs")] = None,
    replications: int = 300,
    seed: int = 0,
    **execution: Unpack[ExecutionKeywords],
) -> Plan:
    """Find by simulation the sample size at which a biased item is flagged with chance `power`.

    Parameters
    ----------
    bias : float
        How much harder a biased item is for the focal group, in SDs of ability.
    power : float, default 0.8
        The share of biased items to be found, averaged over items as they are simulated.
    focal_share : float, default 0.5
        The share of the people who are in the focal group.
    method : str, default "analyze"
        analyze, or a method of dif such as mh.
    options : dict, optional
        Options of analyze or dif, such as alpha=0.01.
    design : dict, optional
        Options of itemfair.simulate, such as n_items=40. Two items are biased by default.
    replications : int, default 300
        Simulated studies for each refinement, and for the check of the answer.
    seed : int, default 0
        The same seed gives the same answer, with any number of workers.
    **execution
        `workers`, `scheduler` and `progress` as in `run`, and a `checkpoint` folder to resume in.

    Returns
    -------
    Plan
        With `n_people`, and the `power` that fresh studies of that size reached.

    Examples
    --------
    >>> import itemfair
    >>> found = itemfair.plan(1.0, method="mh", replications=20, workers=1)
    >>> 100 < found.n_people < 2000
    True
    """
    if not 0.2 <= power <= 0.99:
        raise wrong_value("power", power, "Give a chance from 0.2 to 0.99.")
    if not 0 < focal_share < 1:
        raise wrong_value("focal_share", focal_share, "Give a share between 0 and 1.")
    check_count("replications", replications, 10, MAX_REPLICATIONS)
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
            raise InputError("The design has no biased item.", "Give a bias, and biased=1 or more.")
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
    answer = sizes["n_reference"], sizes["n_focal"], check.power, check.error
    return Plan(*answer, table, settings=settings, failures=tuple(failures))


def _method(name: str, options: Mapping[str, Any]) -> Analysis:
    name = choose("method", name, ("analyze", *METHODS))
    verb, chosen = ("analyze", {}) if name == "analyze" else ("dif", {"method": name})
    try:
        check_options(options, without(options_of(VERBS[verb]), ["method"]))
    except InputError as error:
        raise InputError(f"{opt('options')}: {error.problem}", error.remedy) from error
    return Analysis(name, verb, {**chosen, **options})


def _design(bias: float, design: Mapping[str, Any]) -> dict[str, Any]:
    if fixed := [name for name in _PLANNED if name in design]:
        raise InputError(
            f"{opt('design')} cannot set {fixed[0]}, which belongs to the plan itself.",
            "Leave it out.",
        )
    try:
        first, *others = design_cells({"bias": float(bias), "biased": 2, **design})
    except InputError as error:
        raise InputError(f"{opt('design')}: {error.problem}", error.remedy) from error
    if others:
        raise InputError("A plan is for one design.", "Give each of its options one value.")
    return first
