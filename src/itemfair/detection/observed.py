"""What the methods that match on an observed score have in common."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from itemfair.arrays import Floats, Mask
from itemfair.data.names import people, select_one
from itemfair.data.study import Study
from itemfair.detection.counts import (
    CountTable,
    band_starts,
    count_by_anchor_score,
    count_by_stratum,
)
from itemfair.detection.inflation import expected_inflation
from itemfair.detection.method import ItemTests, Options, Procedure
from itemfair.errors import InputError

SMALL_GROUP = 100
_MOST_BANDS = 100
_LEAST_MATCHED = 0.8


def observed_score_procedure(
    study: Study, options: Options, test: Callable[[CountTable], ItemTests], *, stratified: bool
) -> Procedure:
    """Run `test` on the table by anchor score, or by the column that `options.score` names.

    A `stratified` test compares people within strata only, so a fine score is cut into bands.
    """
    whole = count_by_stratum(study, np.zeros(study.n_people, np.int8), 1)[:, 0]
    obstacles = [item_obstacle(study, counts) for counts in whole]
    eligible = study.in_score & np.array([not obstacle for obstacle in obstacles])

    def explained(table: CountTable) -> ItemTests:
        tests = test(table)
        small = tests.tested & (tests.people.min(axis=1) < SMALL_GROUP)
        caution = f"small sample: a group has fewer than {SMALL_GROUP} people"
        notes = [
            obstacle or "; ".join(filter(None, [note, caution * bool(few)]))
            for obstacle, note, few in zip(obstacles, tests.notes, small, strict=True)
        ]
        return replace(tests, notes=notes)

    if options.score is not None:
        table, remarks = _count_by_column(study, options.score, stratified)
        return Procedure(
            test=lambda _: explained(table),
            eligible=np.zeros_like(eligible),
            settings={"score": table.axis},
            remarks=remarks,
        )
    if eligible.sum() < 2:
        raise InputError(
            "A matching score needs at least two items on which answers differ, and there are "
            f"{eligible.sum()}. Name more items, or a column to match on with score=."
        )

    def on_anchors(anchors: Mask) -> ItemTests:
        return explained(count_by_anchor_score(study, anchors))

    inflation = expected_inflation(study, alpha=options.level)
    warning = inflation.warning("the default, method='latent'")
    return Procedure(test=on_anchors, eligible=eligible, remarks=[warning])


def item_obstacle(study: Study, counts: Floats) -> str:
    """Why an item with these counts of group x score cannot be tested on any score."""
    if not counts.sum(axis=1).all():
        return f"nobody in group {study.labels[counts.sum(axis=1).argmin()]} answered it"
    given = np.flatnonzero(counts.sum(axis=0))
    return "everyone has the same score on it" if len(given) == 1 else ""


def _count_by_column(study: Study, name: str, stratified: bool) -> tuple[CountTable, list[str]]:
    name = select_one("score", name, [*study.source.columns.columns, *study.items])
    scores = _numbers(study, name)
    known = np.isfinite(scores)
    if len(np.unique(study.groups[known])) < len(study.labels):
        raise InputError(f"score: {name} is blank for a whole group. Name another column.")
    levels, ranks, sizes = np.unique(scores[known], return_inverse=True, return_counts=True)
    ranges = [scores[known & (study.groups == group)] for group in range(len(study.labels))]
    if max(each.min() for each in ranges) > min(each.max() for each in ranges):
        raise InputError(f"score: the groups do not overlap on {name}. Name another column.")
    remarks = []
    if not known.all():
        remarks.append(f"Left out for a blank {name}: {people(int((~known).sum()))}.")

    by_group = np.array([np.bincount(ranks, study.groups[known] == g) for g in (0, 1)])
    matched = by_group[:, by_group.all(axis=0)].sum(axis=1) / by_group.sum(axis=1)
    if stratified and matched.max() < _LEAST_MATCHED:
        n_bands = int(np.clip(by_group.sum(axis=1).min() // 5, 5, _MOST_BANDS))
        starts = band_starts(sizes, n_bands)
        remarks.append(
            f"{name} has {len(levels):,} values, too many to match on exactly, so people were "
            f"matched within {len(starts)} bands of about equal size."
        )
        levels = np.add.reduceat(levels * sizes, starts) / np.add.reduceat(sizes, starts)
        ranks = np.searchsorted(starts, ranks, side="right") - 1
    strata = np.full(study.n_people, -1)
    strata[known] = ranks
    return CountTable(count_by_stratum(study, strata, len(levels)), levels, name), remarks


def _numbers(study: Study, name: str) -> Floats:
    """A covariate has its missing codes removed already; another column is taken as it stands."""
    if name == study.group:
        raise InputError(f"score: {name} holds the groups. Name a column that measures ability.")
    for covariate in study.covariates:
        if covariate.name == name and covariate.levels is None:
            return covariate.values
    column = study.column(name)
    numbers = column.cast(pl.Float64, strict=False)
    text = column.filter(numbers.is_null() & column.is_not_null())
    if len(text):
        raise InputError(f"score: {name} holds {text[0]!r}. Name a column of numbers.")
    return numbers.to_numpy()
