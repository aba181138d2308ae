"""Deciding whether a background column is a measure or a set of categories."""

from typing import Any

import numpy as np

from itemfair.arrays import Floats
from itemfair.data.checks.strays import stray_measures
from itemfair.data.names import listing, people
from itemfair.data.reading.codes import Code, Declared, show
from itemfair.data.reading.column import Column
from itemfair.data.study import Covariate, Study
from itemfair.errors import InputError
from itemfair.messages import Notice, info, opt

MAX_LEVELS = 500
_FEW_LEVELS = 20


def read_covariate(
    column: Column, *, categorical: bool, has_no_codes: bool
) -> tuple[Covariate, Notice]:
    """The covariate, and how it was treated."""
    n_blank, n_words = int(column.is_blank.sum()), int(column.is_word.sum())
    n_known = len(column.numbers) - n_blank
    if not n_known:
        raise InputError(
            f"{column.name} is blank for everyone.",
            f"Leave it out of {opt('covariates=')}.",
            column.name,
        )
    if categorical or column.about.categorical or 2 * n_words > n_known or _is_labelled(column):
        covariate, text, facts = _categories(column, n_known)
    else:
        covariate, text, facts = _measure(column, has_no_codes)
    if n_blank:
        text += f" It is blank for {people(n_blank)}, who stay in with a missing indicator."
    facts = {"column": column.name, "blank": n_blank, **facts}
    return covariate, info("covariate", f"Covariate {column.name} is {text}", (), **facts)


def _is_labelled(column: Column) -> bool:
    """Whether every value has a label. A scale with labels at its ends is still a measure."""
    labelled = [value for value in column.about.labels if not isinstance(value, str)]
    return bool(labelled and np.isin(column.numbers[~np.isnan(column.numbers)], labelled).all())


def _categories(column: Column, n_known: int) -> tuple[Covariate, str, dict[str, Any]]:
    tally = column.tally()
    n_levels = len(tally.values)
    if n_levels > MAX_LEVELS or n_levels > max(_FEW_LEVELS, n_known / 3):
        raise InputError(
            f"{column.name} has {n_levels:,} different labels among {people(n_known)}, such as "
            f"{listing(map(show, tally.values), 3)}, so it looks like an ID, a date or numbers "
            "with a unit.",
            f"Leave it out of {opt('covariates=')}, or give it as plain numbers or fewer "
            "categories.",
            column.name,
        )
    levels = [column.label(value) for value in tally.values]
    if len(set(levels)) < n_levels:
        levels = [
            f"{show(value)} {level}" for value, level in zip(tally.values, levels, strict=True)
        ]
    text = f"categorical: {column.describe(tally)}."
    if column.respelt:
        merged = listing(f"{old!r} as {new!r}" for old, new in column.respelt.items())
        text += f" Spellings were merged: {merged}."
    covariate = Covariate(column.name, tally.spread(range(n_levels), np.nan, float), tuple(levels))
    return covariate, text, {"levels": dict(zip(levels, tally.counts, strict=True))}


def refuse_codes(study: Study, name: str, values: Floats) -> None:
    """Hold a measure that is named only after loading to the same check as a covariate."""
    columns = [*study.source.columns.columns, *study.items]
    missing = Declared.parse("missing", study.source.options.get("missing"), columns)
    _measure(Column(name, values), missing.by_column.get(name) == [])


def _measure(column: Column, has_no_codes: bool) -> tuple[Covariate, str, dict[str, Any]]:
    name = column.name
    values = column.only_numbers(
        f"Correct it, declare it with {opt('missing', {name: [...]})}, or name the column in "
        f"{opt('categorical=')}."
    )
    sure, doubtful = ({}, {}) if has_no_codes else stray_measures(values)
    if sure:
        codes = sure | doubtful
        shown = sorted(map(int, codes))
        others = column.without([Code.parse(code) for code in codes]).numbers
        raise InputError(
            f"{name} has {_with_counts(codes)}, apart from its other values ({_range(others)}).",
            f"Declare missing codes with {opt('missing', {name: shown})}. If they are real, say "
            f"{opt('missing', {name: []})}.",
            {name: shown},
        )
    text = f"numeric, {_range(values)}."
    if doubtful:
        text += f" It has {_with_counts(doubtful)}, taken as real; "
        text += f"declare missing codes with {opt('missing=')}."
    facts = {"low": np.nanmin(values), "high": np.nanmax(values), "possible_codes": list(doubtful)}
    return Covariate(name, values), text, facts


def _range(values: np.ndarray) -> str:
    return f"from {np.nanmin(values):.6g} to {np.nanmax(values):.6g}"


def _with_counts(codes: dict[float, int]) -> str:
    return listing(f"{show(code)} ({people(count)})" for code, count in sorted(codes.items()))
