"""What the methods that match on an observed score have in common."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import TypeVar

import numpy as np
import polars as pl

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.names import people, select_one
from itemfair.data.people.covariates import refuse_codes
from itemfair.data.study import Study
from itemfair.detection.method import ItemTests, Options, Procedure
from itemfair.detection.observed.counts import (
    CountTable,
    band_starts,
    check_size,
    count_by_anchor_score,
    count_by_stratum,
)
from itemfair.detection.observed.inflation import absorbed_shares, inflation_in_tables
from itemfair.detection.observed.matching_score import MatchingScore, count_with_design, has_design
from itemfair.detection.observed.reliability import (
    LEAST_RELIABILITY,
    reliability_to_keep,
    table_reliability,
)
from itemfair.errors import InputError
from itemfair.messages import Notice, info, opt, warning
from itemfair.stats.survey import degrees_of_freedom

SMALL_GROUP = 100
_MOST_BANDS = 100
_LEAST_MATCHED = 0.8

T = TypeVar("T")


def observed_score_procedure(
    study: Study,
    options: Options,
    test: Callable[[CountTable], ItemTests],
    *,
    stratified: bool,
    leaks: bool = True,
) -> Procedure:
    """Run `test` on the table by anchor score, or by the column that `options.score` names.

    A `stratified` test compares people within strata only, so a fine score is cut into bands. A
    gap in ability `leaks` into a test of uniform DIF.
    """
    whole, obstacles, eligible = screen(study)
    remarks = describe_design(study)
    if (answers := whole.sum(axis=(1, 2)).astype(int)).min() < study.n_people:
        text = (
            f"Each item was tested on those who answered it, from {answers.min():,} to "
            f"{people(answers.max())}, and no blank was scored as wrong."
        )
        remarks.append(info("answers_used", text, fewest=answers.min(), most=answers.max()))
    if options.score is not None:
        table, more = _count_by_column(study, options.score, stratified)
        return Procedure(
            test=lambda _: explain(test(table), obstacles),
            eligible=np.zeros_like(eligible),
            settings={"score": table.axis},
            remarks=more + remarks,
        )
    check_score(eligible, f"Name more items, or a column to match on with {opt('score=')}.")
    complete = (answers[eligible] == study.n_people).all()
    if complete and study.booklets is None and not has_design(study):
        count = remembered(partial(count_by_anchor_score, study))
        reliability: Callable[[CountTable, Mask], float] = table_reliability
        by_booklet: Callable[[CountTable], list[tuple[Ints, CountTable]]] = _as_one_booklet
    else:
        by_score = whole.sum(axis=1)
        means = by_score @ np.arange(whole.shape[2]) / np.maximum(by_score.sum(axis=1), 1)
        score = MatchingScore(study, eligible, means)
        count, reliability = remembered(score.count), score.reliability
        by_booklet = score.by_booklet
        remarks += score.remarks
    booklets = by_booklet(count(eligible))
    strength = remembered(lambda anchors: reliability(count(anchors), anchors))
    least = reliability_to_keep(strength(eligible))

    def on_anchors(anchors: Mask) -> ItemTests:
        table, weak = count(anchors), _too_weak(strength(anchors))
        table = replace(table, absorbed=absorbed_shares(by_booklet(table), len(anchors)))
        return explain(test(table), [obstacle or weak for obstacle in obstacles])

    if leaks:
        inflation = inflation_in_tables(booklets, eligible, options.level)
        remarks += inflation.notices(f"the default, {opt('method', 'latent')}")
    # Booklets make strata thin, and every change of anchors deals their people out anew.
    restless = stratified and len(booklets) > 1
    return Procedure(
        test=on_anchors,
        eligible=eligible,
        usable=lambda anchors: strength(anchors) >= least,
        restless=restless,
        remarks=remarks,
    )


def remembered(compute: Callable[[Mask], T]) -> Callable[[Mask], T]:
    """Keep the last result, as purification asks about a set of anchors and then tests on it."""
    by_bytes = lru_cache(1)(lambda key: compute(np.frombuffer(key, bool).copy()))
    return lambda anchors: by_bytes(anchors.tobytes())


def _as_one_booklet(table: CountTable) -> list[tuple[Ints, CountTable]]:
    return [(np.arange(len(table.counts)), table)]


def _too_weak(reliability: float) -> str:
    if reliability >= LEAST_RELIABILITY:
        return ""
    return (
        "the anchors are too few or too unreliable to match on, as their score has a reliability "
        f"under {LEAST_RELIABILITY}"
    )


def screen(study: Study) -> tuple[Floats, list[str], Mask]:
    """People by item, group and score; each item's obstacle; and the items fit for a score."""
    whole = count_by_stratum(study, np.zeros(study.n_people, np.int8), 1)[:, 0]
    obstacles = [item_obstacle(study, counts) for counts in whole]
    return whole, obstacles, study.in_score & np.array([not obstacle for obstacle in obstacles])


def check_score(eligible: Mask, remedy: str = "Name more items.", least: int = 2) -> None:
    if eligible.sum() < least:
        raise InputError(
            f"This method needs at least {least} items on which answers differ, and there are "
            f"{eligible.sum()}.",
            remedy,
        )


def explain(tests: ItemTests, obstacles: list[str]) -> ItemTests:
    """Put each item's obstacle in place of its note, and add a caution for small groups."""
    small = tests.tested & (tests.people.min(axis=1) < SMALL_GROUP)
    caution = f"small sample: a group has fewer than {SMALL_GROUP} people"
    notes = [
        obstacle or "; ".join(filter(None, [note, caution * bool(few)]))
        for obstacle, note, few in zip(obstacles, tests.notes, small, strict=True)
    ]
    blocked = np.array([bool(obstacle) for obstacle in obstacles])
    return replace(tests, p=np.where(blocked, np.nan, tests.p), notes=notes)


def describe_design(study: Study) -> list[Notice]:
    if not has_design(study):
        return []
    df = degrees_of_freedom(study.design)
    tests = "" if np.isinf(df) else f", with F tests on its {df:,.0f} degrees of freedom"
    text = f"Standard errors and tests allow for the survey design{tests}."
    return [info("survey_design", text, df=None if np.isinf(df) else df)]


def item_obstacle(study: Study, counts: Floats) -> str:
    """Why an item with these counts of group x score cannot be tested on any score."""
    if not counts.sum(axis=1).all():
        return f"nobody in group {study.labels[counts.sum(axis=1).argmin()]} answered it"
    given = np.flatnonzero(counts.sum(axis=0))
    return "everyone has the same score on it" if len(given) == 1 else ""


def _count_by_column(study: Study, name: str, stratified: bool) -> tuple[CountTable, list[Notice]]:
    name = select_one("score", name, [*study.source.columns.columns, *study.items])
    scores = _numbers(study, name)
    known = np.isfinite(scores)
    if len(np.unique(study.groups[known])) < len(study.labels):
        raise InputError(f"{opt('score')}: {name} is blank for a whole group.", "Name another.")
    levels, ranks, sizes = np.unique(scores[known], return_inverse=True, return_counts=True)
    ranges = [scores[known & (study.groups == group)] for group in range(len(study.labels))]
    if max(each.min() for each in ranges) > min(each.max() for each in ranges):
        raise InputError(f"{opt('score')}: the groups do not overlap on {name}.", "Name another.")
    remarks = []
    if not known.all():
        text = f"Left out for a blank {name}: {people((~known).sum())}."
        remarks.append(warning("blank_scores", text, people=(~known).sum()))
    if len(levels) == 1:
        text = f"Everyone has the same {name}, so nobody was matched on ability, and a flag may "
        remarks.append(warning("constant_score", f"{text}be a mere gap between the groups."))

    groups = study.groups[known]
    by_group = np.array([np.bincount(ranks, groups == g) for g in range(len(study.labels))])
    matched = by_group[:, by_group.all(axis=0)].sum(axis=1) / by_group.sum(axis=1)
    if stratified and matched.max() < _LEAST_MATCHED:
        n_bands = int(np.clip(by_group.sum(axis=1).min() // 5, 5, _MOST_BANDS))
        starts = band_starts(sizes, n_bands)
        text = f"{name} has {len(levels):,} values, too many to match on exactly, so people were "
        text += f"matched within {len(starts)} bands of about equal size."
        remarks.append(info("score_bands", text, bands=len(starts)))
        levels = np.add.reduceat(levels * sizes, starts) / np.add.reduceat(sizes, starts)
        ranks = np.searchsorted(starts, ranks, side="right") - 1
    strata = np.full(study.n_people, -1)
    strata[known] = ranks
    if study.max_scores.max() > 1:
        check_size((len(study.items), len(levels), len(by_group), int(study.max_scores.max()) + 1))
    if has_design(study):
        return count_with_design(study, strata, levels, name), remarks
    return CountTable(count_by_stratum(study, strata, len(levels)), levels, name), remarks


def _numbers(study: Study, name: str) -> Floats:
    """Declared missing codes are blank already, and a covariate has been checked for others."""
    if name in study.group_columns:
        raise InputError(
            f"{opt('score')}: {name} holds the groups.", "Name a column that measures ability."
        )
    for covariate in study.covariates:
        if covariate.name == name and covariate.levels is None:
            return covariate.values
    column = study.column(name, "score").alias("")
    numbers = column.cast(pl.Float64, strict=False)
    text = column.filter(numbers.is_null() & column.is_not_null())
    if len(text):
        raise InputError(f"{opt('score')}: {name} holds {text[0]!r}.", "Name a column of numbers.")
    values = numbers.to_numpy()
    if np.isfinite(values).any():
        refuse_codes(study, name, np.where(np.isfinite(values), values, np.nan))
    return values
