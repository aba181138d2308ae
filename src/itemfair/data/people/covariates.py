"""Deciding whether a background column is a measure or a set of categories."""

from collections.abc import Callable

import numpy as np

from itemfair.arrays import Floats
from itemfair.data.checks.labels import check_measure_labels
from itemfair.data.checks.measures import refuse_wild
from itemfair.data.checks.strays import stray_measures
from itemfair.data.counts import describe_covariate
from itemfair.data.names import listing, people, select
from itemfair.data.reading.codes import Code, Declared, show
from itemfair.data.reading.column import Column
from itemfair.data.study import Covariate, Study
from itemfair.errors import InputError, or_as_is
from itemfair.messages import Notice, info, opt

MAX_LEVELS = 500
_FEW_LEVELS = 20


def read_covariate(
    read: Callable[..., Column], name: str, *, categorical: bool, is_real: bool
) -> tuple[Covariate, list[Notice]]:
    """The covariate, and how it was treated. If its values are all real, none is doubted."""
    column = read(name)
    n_known = len(column.numbers) - int(column.is_blank.sum())
    if not n_known:
        raise InputError(
            f"{name} is blank for everyone.", f"Leave it out of {opt('covariates=')}.", name
        )
    is_text = 2 * column.is_word.sum() > n_known
    if categorical or column.about.categorical or is_text or _is_labelled(column):
        covariate, notices = _categories(read(name, as_labels=True), n_known, is_real)
    else:
        covariate, notices = _measure(column, is_real)
    return covariate, [describe_covariate(name, covariate.values, covariate.levels), *notices]


def _is_labelled(column: Column) -> bool:
    """Whether every value has a label. A scale with labels at its ends is still a measure."""
    labelled = [value for value in column.about.labels if not isinstance(value, str)]
    return bool(labelled and np.isin(column.numbers[~np.isnan(column.numbers)], labelled).all())


def _categories(column: Column, n_known: int, is_real: bool) -> tuple[Covariate, list[Notice]]:
    tally = column.tally()
    n_levels = len(tally.values)
    if n_levels > MAX_LEVELS or (n_levels > max(_FEW_LEVELS, n_known / 3) and not is_real):
        raise InputError(
            f"{column.name} has {n_levels:,} different labels among {people(n_known)}, such as "
            f"{listing(map(show, tally.values[::-1]), 3)}, so it looks like an ID, a date or "
            "numbers with a unit.",
            f"Leave it out of {opt('covariates=')}, or give it as plain numbers or fewer "
            "categories." + f" {or_as_is(column.name)}" * (n_levels <= MAX_LEVELS),
            column.name,
        )
    levels = [column.label(value) for value in tally.values]
    if len(set(levels)) < n_levels:
        levels = [
            f"{show(value)} {level}" for value, level in zip(tally.values, levels, strict=True)
        ]
    covariate = Covariate(column.name, tally.spread(range(n_levels), np.nan, float), tuple(levels))
    merged = listing(f"{old!r} as {new!r}" for old, new in column.respelt.items())
    text = f"In {column.name}, spellings were merged: {merged}."
    return covariate, [info("covariate_spellings", text, column=column.name)] * bool(merged)


def refuse_codes(study: Study, name: str, values: Floats) -> None:
    """Hold a measure that is named only after loading to the same check as a covariate."""
    columns = [*study.source.columns.columns, *study.items]
    columns += [name for n in study.notices for name in n.values.get("parted", ())]
    missing = Declared.parse("missing", study.source.options.get("missing"), columns)
    as_is = select("as_is", study.source.options.get("as_is"), columns)
    _measure(Column(name, values), name in as_is or missing.by_column.get(name) == [])


def _measure(column: Column, is_real: bool) -> tuple[Covariate, list[Notice]]:
    name, has_comma = column.name, any("," in word for word in column.words)
    values = column.only_numbers(
        f"Correct it, declare it with {opt('missing', {name: [...]})}, or name the column in "
        f"{opt('categorical=')}." + f" For decimals, say {opt('decimal', ',')}." * has_comma
    )
    if is_real:
        return Covariate(name, values), []
    check_measure_labels(column)
    sure, doubtful = stray_measures(values)
    if sure:
        codes = sure | doubtful
        shown = sorted(map(int, codes))
        others = column.without([Code.parse(code) for code in codes]).numbers
        raise InputError(
            f"{name} has {_with_counts(codes)}, apart from its other values ({_range(others)}).",
            f"Declare missing codes with {opt('missing', {name: shown})}. {or_as_is(name)}",
            {name: shown},
        )
    refuse_wild(name, values)
    text = f"{name} has {_with_counts(doubtful)}, taken as real; "
    text += f"declare missing codes with {opt('missing=')}."
    notice = info("covariate_codes", text, column=name, possible_codes=list(doubtful))
    return Covariate(name, values), [notice] * bool(doubtful)


def _range(values: np.ndarray) -> str:
    return f"from {np.nanmin(values):.6g} to {np.nanmax(values):.6g}"


def _with_counts(codes: dict[float, int]) -> str:
    return listing(f"{show(code)} ({people(count)})" for code, count in sorted(codes.items()))
