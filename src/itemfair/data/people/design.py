"""Sampling weights, strata, clusters and replicate weights, from their columns."""

import re
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.data.counts import count_units, describe_weights
from itemfair.data.names import counted, fold, people, select, select_one
from itemfair.data.people.replicates import (
    FACTORS,
    check_scheme,
    has_two_a_zone,
    read_replicates,
    relative_changes,
)
from itemfair.data.reading.codes import show
from itemfair.data.reading.column import Column
from itemfair.data.study import SurveyDesign
from itemfair.errors import InputError, choose
from itemfair.messages import Notice, info, opt

_PISA_REPLICATE = re.compile(r"w_fst(r|urwt)\d+")
_PISA_FAY = 0.5
_MAX_ZONES = 250

Reader = Callable[[str], Column]


@dataclass(frozen=True)
class DesignColumns:
    """The columns that declare a design. `zones` is the jackknife zone and the school within it."""

    weights: str | None
    strata: str | None
    cluster: str | None
    replicates: Sequence[str] = ()
    zones: Sequence[str] = ()
    method: str = ""
    fay: float = 0.0


def find_design(columns: Sequence[str], options: Mapping[str, Any]) -> DesignColumns:
    """`options` are those of `load`."""

    def find(option: str, name: str | None) -> str | None:
        return None if name is None else select_one(option, name, columns)

    replicates, method, fay = map(options.get, ("replicates", "replicate_method", "fay"))
    weights, strata, cluster = (find(k, options.get(k)) for k in ("weights", "strata", "cluster"))
    found = DesignColumns(weights, strata, cluster)
    preset = fold(replicates) if isinstance(replicates, str) else ""
    if (replicates is None or preset in ("timss", "pisa")) and (method, fay) != (None, None):
        raise InputError(
            f"{opt('fay' if method is None else 'replicate_method')} goes with columns named in "
            f"{opt('replicates=')}.",
            "Leave it out.",
        )
    if replicates is None:
        return found
    if preset == "timss":
        zones = select("replicates", ["JKZONE", "JKREP"], columns)
        return replace(found, weights=found.weights or find("weights", "TOTWGT"), zones=zones)
    if preset == "pisa":
        names = [name for name in columns if _PISA_REPLICATE.fullmatch(fold(name))]
    else:
        names = [
            name for name in select("replicates", replicates, columns) if name != found.weights
        ]
    if len(names) < 2:
        usual = " PISA calls them W_FSTR1 or W_FSTURWT1 and so on." if preset == "pisa" else ""
        raise InputError(
            f"{opt('replicates', replicates)} finds {counted(len(names), 'column')} of replicate "
            f"weights.{usual}",
            "Name them all.",
        )
    if (method, fay) == (None, None) and all(
        _PISA_REPLICATE.fullmatch(fold(name)) for name in names
    ):
        fay = _PISA_FAY
        found = replace(found, weights=found.weights or find("weights", "W_FSTUWT"))
    if found.weights is None:
        raise InputError(
            "Replicate weights need the full-sample weight too.", f"Name it with {opt('weights=')}."
        )
    if (method, fay) == (None, None):
        raise InputError(
            f"Nothing says how {names[0]} and the other replicates were made.",
            f"Give {opt('replicate_method=')} ({', '.join(FACTORS)}) or {opt('fay=')}.",
        )
    method = choose("replicate_method", method or "brr", FACTORS)
    if fay is not None and (method != "brr" or not 0 <= fay < 1):
        raise InputError(
            f"{opt('fay', fay)} must be at least 0 and below 1.",
            f"Give it only with {opt('replicate_method', 'brr')}.",
            fay,
        )
    return replace(found, replicates=names, method=method, fay=fay or 0.0)


def read_weights(column: Column) -> Floats:
    weights = column.only_numbers("Correct it: a weight is a number of 0 or more.")
    if (lowest := float(np.fmin.reduce(weights, initial=0))) < 0:
        raise InputError(
            f"{column.name} has a negative weight, {show(lowest)}, for "
            f"{people((weights < 0).sum())}.",
            f"Correct it, or declare a code with {opt('missing', {column.name: [...]})}.",
            lowest,
        )
    return weights


def number_units(column: Column) -> Ints:
    """Number strata, clusters or booklets from 0, in the order of their labels."""
    index = column.tally().index
    if n_blank := (index < 0).sum():
        raise InputError(
            f"{column.name} is blank for {people(n_blank)}.",
            f"Fill it in, or leave them out with {opt('where', f'{column.name} != blank')}.",
            column.name,
        )
    return index


def build_design(
    found: DesignColumns, read: Reader, read_whole: Reader, as_is: Set[str]
) -> tuple[SurveyDesign, list[Notice]]:
    """The design of the people whose columns `read` gives, and notices that describe it.

    `read_whole` gives the columns of the whole sample, of which they may be a part.
    """
    notices, weights, strata, clusters = [], None, None, None
    if found.weights:
        weights = read_weights(read(found.weights))
        notices.append(describe_weights(found.weights, weights))
    if found.strata:
        strata = number_units(read(found.strata))
        notices.append(count_units("strata", found.strata, strata))
    if found.cluster:
        clusters = number_units(read(found.cluster))
        if strata is not None:
            # Surveys number their clusters afresh in each stratum.
            clusters = np.unique(strata * (clusters.max() + 1) + clusters, return_inverse=True)[1]
        if clusters.max() == 0:
            raise InputError(
                f"{found.cluster} has one value only.",
                "Name a column with several clusters.",
                found.cluster,
                "cluster",
            )
        notices.append(count_units("clusters", found.cluster, clusters))
    design = SurveyDesign(weights, strata, clusters)
    if found.zones or found.replicates:
        design, notice = _with_replicates(design, found, read, as_is)
        return design, [*notices, notice]
    if not notices:
        return design, notices
    sampled, present = _sampled_units(found, read, read_whole), design.units_by_stratum() or ()
    if strata is not None and max(sampled) == 1:
        unit = "person" if clusters is None else f"cluster of {found.cluster}"
        raise InputError(
            f"Every stratum of {found.strata} holds one {unit}, which leaves nothing to "
            "estimate an error from.",
            f"Check that {opt('strata=')} and {opt('cluster=')} are not swapped, or leave out "
            f"{opt('strata=')}.",
        )
    if clusters is not None and (n_empty := sum(sampled) - sum(present)):
        text = f"Errors also count {counted(n_empty, 'cluster')} in which nobody is left."
        notices.append(info("empty_clusters", text, count=n_empty))
    return replace(design, sampled=sampled), notices


def _sampled_units(found: DesignColumns, read: Reader, read_whole: Reader) -> tuple[int, ...]:
    """The clusters, or else the people, that the whole sample has in each stratum of the study."""
    columns = [read_whole(name) for name in (found.strata, found.cluster, found.weights) if name]
    is_sampled = ~np.any([column.is_blank for column in columns], axis=0)
    strata, places = np.zeros(is_sampled.sum(), np.int64), [0]
    if found.strata:
        whole = columns[0].tally()
        place_of = {fold(show(value)): k for k, value in enumerate(whole.values)}
        places = [place_of[fold(show(value))] for value in read(found.strata).tally().values]
        strata = whole.index[is_sampled]
    if found.cluster:
        clusters = read_whole(found.cluster).tally().index[is_sampled]
        strata = np.unique(strata * (clusters.max() + 1) + clusters) // (clusters.max() + 1)
    return tuple(np.bincount(strata)[places].tolist())


def _with_replicates(
    design: SurveyDesign, found: DesignColumns, read: Reader, as_is: Set[str]
) -> tuple[SurveyDesign, Notice]:
    assert design.weights is not None
    if found.zones:
        replicates, factor = _jackknife(design.weights, *map(read, found.zones)), 0.5
        n, df = replicates.shape[1], replicates.shape[1] // 2
        source = f"two for each {found.zones[0]} (jackknife)"
    else:
        replicates, n = read_replicates(found.replicates, read), len(found.replicates)
        changes = relative_changes(replicates, design.weights)
        factor, df = FACTORS[found.method](n, found.fay), n if found.method == "jk2" else n - 1
        method = f"Fay's method, factor {found.fay:g}" if found.fay else found.method
        if found.method == "jk2" and n > 3 and has_two_a_zone(changes):
            factor, df, method = 0.5, n // 2, "jk2, two for each zone"
        if as_is.isdisjoint([found.weights, *found.replicates]):
            check_scheme(changes, factor, found.method, found.fay, str(found.weights))
        source = f"{found.replicates[0]} to {found.replicates[-1]} ({method})"
    instead = " They take the place of strata and clusters." * bool(found.strata or found.cluster)
    text = f"Standard errors come from {n} replicate weights: {source}.{instead}"
    design = replace(design, replicate_weights=replicates, replicate_factor=factor, replicate_df=df)
    return design, info("replicates", text, count=n, factor=factor, df=df)


def _jackknife(weights: Floats, zone_column: Column, half_column: Column) -> Floats:
    """The paired jackknife of TIMSS and PIRLS since 2015.

    Each zone gives two replicates: one school's weights are doubled and the other's set to 0, and
    then the other way round. The variance is half the sum of the squared deviations.
    """
    zones, half = number_units(zone_column), half_column.numbers
    if not np.isin(half, (0, 1)).all():
        raise InputError(
            f"{half_column.name} must be 0 or 1 for everyone, but it has "
            f"{half_column.describe(half_column.tally())} or blanks.",
            "Correct it.",
            half_column.name,
            "replicates",
        )
    if not 0 < zones.max() < _MAX_ZONES:
        raise InputError(
            f"{zone_column.name} has {counted(zones.max() + 1, 'zone')}.",
            f"Give 2 to {_MAX_ZONES} for the jackknife.",
            zone_column.name,
            "replicates",
        )
    replicates = np.repeat(weights[:, None], 2 * (zones.max() + 1), axis=1)
    everyone = np.arange(len(weights))
    replicates[everyone, 2 * zones] *= 2 * half
    replicates[everyone, 2 * zones + 1] *= 2 * (1 - half)
    return replicates


def with_persons(
    design: SurveyDesign, persons: Ints, id: str, found: DesignColumns
) -> SurveyDesign:
    """A person's rows are a cluster, unless they lie in one of the design's already."""
    for column, units in ((found.strata, design.strata), (found.cluster, design.clusters)):
        if units is None or design.replicate_weights is not None:
            continue
        if n_split := len(np.unique(persons * (units.max() + 1) + units)) - persons.max() - 1:
            raise InputError(
                f"The rows of one {id} lie in different values of {column}, "
                f"{counted(n_split, 'time')}.",
                f"Give each person one. If people share a number, leave out {opt('id=')}.",
                column,
                "id",
            )
    if design.clusters is not None or design.replicate_weights is not None:
        return design
    return replace(design, clusters=persons, sampled=None)
