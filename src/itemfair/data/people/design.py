"""Sampling weights, strata, clusters and replicate weights, from their columns."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.data.names import counted, fold, listing, people, select, select_one
from itemfair.data.reading.codes import show
from itemfair.data.reading.column import Column
from itemfair.data.study import SurveyDesign
from itemfair.errors import InputError, choose
from itemfair.messages import Notice, info, opt

_FACTORS: dict[str, Callable[[int, float], float]] = {
    "jk1": lambda n, fay: (n - 1) / n,
    "jk2": lambda n, fay: 1.0,
    "brr": lambda n, fay: 1 / (n * (1 - fay) ** 2),
    "bootstrap": lambda n, fay: 1 / (n - 1),
    "sdr": lambda n, fay: 4 / n,
}
"""What multiplies the sum of squared deviations of n replicates, as in R's survey::svrepdesign."""

_PISA_REPLICATE = re.compile(r"w_fst(r|urwt)\d+")
_PISA_FAY = 0.5
_MAX_ZONES = 250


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
            f"Give {opt('replicate_method=')} ({', '.join(_FACTORS)}) or {opt('fay=')}.",
        )
    method = choose("replicate_method", method or "brr", _FACTORS)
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


def count_units(column: str, units: Ints, noun: str, code: str) -> Notice:
    count = units.max() + 1
    return info(code, f"{column} gives {counted(count, noun, code)}.", column=column, count=count)


def build_design(
    found: DesignColumns, read: Callable[[str], Column]
) -> tuple[SurveyDesign, list[Notice]]:
    """The design of the people whose columns `read` gives, and notices that describe it."""
    notices, weights, strata, clusters = [], None, None, None
    if found.weights:
        weights = read_weights(read(found.weights))
        low, high = weights.min(), weights.max()
        text = f"Weights come from {found.weights}, and run from {low:.6g} to {high:.6g}."
        notices.append(info("weights", text, column=found.weights, low=low, high=high))
    if found.strata:
        strata = number_units(read(found.strata))
        notices.append(count_units(found.strata, strata, "stratum", "strata"))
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
        notices.append(count_units(found.cluster, clusters, "cluster", "clusters"))
    design = SurveyDesign(weights, strata, clusters)
    if weights is None or not (found.zones or found.replicates):
        if strata is not None and strata.max() == (
            len(strata) - 1 if clusters is None else clusters.max()
        ):
            unit = "person" if clusters is None else f"cluster of {found.cluster}"
            raise InputError(
                f"Every stratum of {found.strata} holds one {unit}, which leaves nothing to "
                "estimate an error from.",
                f"Check that {opt('strata=')} and {opt('cluster=')} are not swapped, or leave out "
                f"{opt('strata=')}.",
            )
        return design, notices
    if found.zones:
        replicates, factor = _jackknife(weights, *map(read, found.zones)), 0.5
        n, df = replicates.shape[1], replicates.shape[1] // 2
        source = f"two for each {found.zones[0]} (jackknife)"
    else:
        replicates, n = _replicates(weights, found, read), len(found.replicates)
        factor, df = _FACTORS[found.method](n, found.fay), n if found.method == "jk2" else n - 1
        method = f"Fay's method, factor {found.fay:g}" if found.fay else found.method
        source = f"{found.replicates[0]} to {found.replicates[-1]} ({method})"
    instead = (
        " They take the place of strata and clusters." if found.strata or found.cluster else ""
    )
    text = f"Standard errors come from {n} replicate weights: {source}.{instead}"
    notices.append(info("replicates", text, count=n, factor=factor, df=df))
    design = replace(design, replicate_weights=replicates, replicate_factor=factor, replicate_df=df)
    return design, notices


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


def _replicates(weights: Floats, found: DesignColumns, read: Callable[[str], Column]) -> Floats:
    replicates = np.empty((len(weights), len(found.replicates)))
    for k, name in enumerate(found.replicates):
        replicates[:, k] = read_weights(read(name))
    if blank := [
        name
        for name, total in zip(found.replicates, replicates.sum(axis=0), strict=True)
        if np.isnan(total)
    ]:
        raise InputError(
            f"Replicate weights are blank for some people: {listing(blank)}.",
            "Fill them in.",
            blank,
            "replicates",
        )
    ratio = np.median(replicates.mean(axis=1) / weights)
    if not 0.8 < ratio < 1.25:
        raise InputError(
            f"The replicate weights are about {ratio:.3g} times {found.weights}, so they are not "
            "replicates of it.",
            "Name the weight that they belong to, and give whole weights, not multipliers.",
            found.weights,
            "weights",
        )
    # A wrong Fay factor would silently scale every variance.
    lowered = np.median(np.quantile(replicates, 0.25, axis=1) / weights)
    if found.method == "brr" and abs(lowered - found.fay) > 0.1:
        raise InputError(
            f"Fay's factor is given as {found.fay:g}, but the replicates lower {found.weights} to "
            f"about {lowered:.2f} of itself.",
            f"Correct {opt('fay=')} or {opt('replicate_method=')}.",
        )
    return replicates
