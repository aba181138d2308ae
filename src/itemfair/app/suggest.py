"""Guesses from a file's columns, which the user takes or leaves, and short names for choices."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby

from itemfair.app.fields import PRESETS
from itemfair.data.names import select
from itemfair.data.people.design import find_design
from itemfair.data.reading.preview import ColumnPreview
from itemfair.errors import InputError
from itemfair.report.plots.figures import short

_MOST_ANSWERS, _FEWEST_ITEMS, _MOST_SUGGESTIONS = 16, 4, 4


def item_sets(columns: Mapping[str, ColumnPreview]) -> dict[str, list[str]]:
    """Columns of few values that share a numbered name, or adjoin and share their lowest value."""
    few = {name for name, column in columns.items() if 0 < len(column.counts) <= _MOST_ANSWERS}
    by_stem: dict[str, list[str]] = {}
    for name in columns:
        if name in few and (stem := re.match(r"(\D+)\d", name)):
            by_stem.setdefault(stem[1], []).append(name)
    runs = _runs(list(columns), lambda name: name in few and next(iter(columns[name].counts)))
    numbered = {name for names in by_stem.values() for name in names}
    # A run of numbered items often ends in a 0/1 group column, which is no item.
    runs = [
        both if 2 * len(both := [name for name in run if name in numbered]) > len(run) else run
        for run in runs
    ]
    titles = {tuple(like): f"{short(like[0])} and similar names" for like in by_stem.values()}
    titles |= {tuple(run): f"{short(run[0])} to {short(run[-1])}" for run in runs}
    largest = sorted(titles, key=len, reverse=True)[:_MOST_SUGGESTIONS]
    return {titles[names]: list(names) for names in largest if len(names) >= _FEWEST_ITEMS}


def design_preset(columns: Sequence[str]) -> str | None:
    """The preset whose columns are all in the file."""
    for preset in PRESETS:
        with suppress(InputError):
            find_design(columns, {"replicates": preset})
            return preset
    return None


def as_ranges(names: Sequence[str], columns: Sequence[str]) -> list[str]:
    """`names` with neighbours as ranges such as Q1:Q25, if the library reads those the same."""
    terms = []
    for run in _runs(columns, set(names).__contains__):
        terms += [f"{run[0]}:{run[-1]}"] if len(run) > 2 else run
    with suppress(InputError):
        if select("items", terms, columns) == list(names):
            return terms
    return list(names)


def _runs(columns: Sequence[str], key: Callable[[str], object]) -> list[list[str]]:
    return [list(run) for value, run in groupby(columns, key) if value]
