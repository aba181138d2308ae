"""A simulation study and a sample-size plan in words and tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from itemfair.report.blocks import Block, Grid
from itemfair.simulation.crossed import describe
from itemfair.simulation.planning import FEWEST

TITLES = {
    "false_flags": "Clean items flagged",
    "any_false_flag": "Studies with any clean item flagged",
    "confounded_flagged": "Confounded items flagged (DIF, but no bias)",
    "power": "Biased items found",
    "undecided": "Items without a decision",
}
_MOST_ROWS = 60


def percent(rate: float | None, error: float | None) -> str:
    if rate is None:
        return ""
    return f"{100 * rate:.1f}" + ("" if error is None else f" ({100 * error:.1f})")


def level(value: Any) -> str:
    return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def blocks(table: pl.DataFrame, factors: Sequence[str]) -> list[Block]:
    shown: list[Block] = ["Percentages on simulated data, with Monte Carlo errors in brackets."]
    methods = table["method"].unique(maintain_order=True).to_list()
    for measure, title in TITLES.items():
        part = table.filter(measure=measure)
        if part.is_empty() or (measure == "undecided" and not part["rate"].sum()):
            continue
        cells: dict[tuple[str, ...], dict[str, str]] = {}
        for *levels, method, rate, error in part.select(*factors, "method", "rate", "error").rows():
            cells.setdefault(tuple(map(level, levels)), {})[method] = percent(rate, error)
        rows = [
            (*cell, *(texts.get(name, "") for name in methods)) for cell, texts in cells.items()
        ]
        shown += [title, Grid((*factors, *methods), rows[:_MOST_ROWS], (*factors, *methods))]
        if len(rows) > _MOST_ROWS:
            shown.append(f"The other {len(rows) - _MOST_ROWS:,} cells are in the full table.")
    return shown


def plan_blocks(trials: pl.DataFrame, n_focal: int, settings: Mapping[str, Any]) -> list[Block]:
    check, target = trials.row(-1, named=True), settings["power"]
    n_people = check["n_people"]
    answer = (
        f"Plan for {n_people:,} people: {n_people - n_focal:,} reference and {n_focal:,} focal. "
        f"In {check['replications']:,} fresh simulated studies of that size, {settings['method']} "
        f"found {check['power']:.1%} of the biased items (Monte Carlo error {check['error']:.1%}); "
        f"the target was {target:.0%}."
    )
    if check["power"] + 2 * check["error"] < target:
        answer += " That falls short, so plan for more people or use more replications."
    elif n_people == FEWEST:
        answer += " No smaller sample was tried."
    headers = ("stage", "people", "studies", "% biased found", "% clean flagged")
    rows = [
        (stage, f"{n:,}", f"{runs:,}", percent(power, error), percent(*false_flags))
        for stage, n, runs, power, error, *false_flags in trials.rows()
    ]
    design = f"The design has {describe(settings['design'])}, and the other defaults of simulate."
    return [answer, design, Grid(headers, rows, headers[1:])]
