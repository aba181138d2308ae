"""Raju's exact areas between two groups' item curves, over all abilities.

With g the reference difficulty less the focal one, and u the same gap in 1 / slope:

    signed    g
    unsigned  |g| + 2 |u| log(1 + exp(-|g / u|)), which is |g| where the slopes are equal

A lower asymptote c multiplies both by 1 - c. A graded item sums them over its thresholds.
"""

from dataclasses import replace

import numpy as np

from itemfair.arrays import Floats, Mask
from itemfair.data.study import Study
from itemfair.detection.method import Feature, ItemTests, Method, Options, Procedure
from itemfair.detection.parametric.curve_gaps import IN_STEPS, item_tests, procedure
from itemfair.detection.parametric.gap_tails import radial_p, unit_gaps
from itemfair.detection.parametric.group_fits import fit_groups
from itemfair.detection.parametric.linked import Linker, ParameterGaps
from itemfair.detection.parametric.null_covariance import null_covariances
from itemfair.irt.models import GUESSING, SLOPE
from itemfair.stats.pvalues import student_p

MODELS = ("rasch", "2pl", "3pl", "graded")
INDICES = ("ua", "sa")
_COLUMNS = ("sa", "sa_se", "sa_p", "ua", "ua_p")
_OPPOSITE = (
    "its slopes have opposite signs, so the area is infinite, but the method lord can test it"
)


def unsigned_area(gaps: Floats) -> Floats:
    """From (..., 1 + thresholds) gaps: u, then g for each threshold."""
    u, g = np.abs(gaps[..., :1]), np.abs(gaps[..., 1:])
    ratio = np.divide(g, u, out=np.full(g.shape, np.inf), where=u > 1e-100)
    return (g + 2 * u * np.log1p(np.exp(-ratio))).sum(axis=-1)


def _areas(gaps: ParameterGaps, item: int, null: Floats, model: str) -> tuple[float, ...]:
    """The item's `_COLUMNS`.

    u and g are exact linear functions of the gap in slope and intercepts, which gives their
    covariance. The unsigned area is not normal without DIF, so its tail is integrated.
    """
    parameters, compared = gaps.parameters[:, item], gaps.compared[item]
    slopes, intercepts = parameters[:, SLOPE], parameters[:, 1:][:, compared[1:]]
    linear = np.eye(1 + intercepts.shape[1]) / np.abs(slopes).mean()
    linear[1:, 0] = -(intercepts / slopes[:, None]).mean(axis=0) / np.abs(slopes).mean()
    linear[0, 0] = 1 / slopes.prod()
    if model == "rasch":
        linear = linear[:, 1:]
    elif model == "3pl":
        linear *= 1 - parameters[0, GUESSING]
    gap, covariance = gaps.of(item)
    to_signed = linear[1:].sum(axis=0)
    signed, se = to_signed @ gap, np.sqrt(to_signed @ covariance @ to_signed)
    unsigned = float(unsigned_area(linear @ gap))
    sizes = unsigned_area(unit_gaps(null) @ linear.T)
    signed_p = float(student_p(signed / np.sqrt(to_signed @ null @ to_signed), gaps.df[item]))
    return signed, se, signed_p, unsigned, radial_p(unsigned, sizes, len(gap), gaps.df[item])


def _tests(linker: Linker, anchors: Mask, index: str) -> ItemTests:
    gaps = linker.gaps(anchors)
    found, failure = np.full((len(anchors), len(_COLUMNS)), np.nan), list(gaps.failure)
    for item, null in null_covariances(linker.fits, gaps).items():
        if gaps.parameters[:, item, SLOPE].prod() > 0:
            found[item] = _areas(gaps, item, null, linker.fits.model)
        else:
            failure[item] = _OPPOSITE
    columns = dict(zip(_COLUMNS, found.T, strict=True))
    se, gaps = columns.pop("sa_se"), replace(gaps, failure=failure)
    tests = item_tests(
        linker.fits, gaps, statistic=columns[index], p=columns[f"{index}_p"], columns=columns
    )
    # The area spans all abilities, so it can take its sign from where hardly anyone is.
    assert tests.crossing is not None
    crossing = tests.crossing | (columns["sa"] * tests.effect < 0)
    return replace(tests, effect=columns["sa"], effect_se=se, crossing=crossing)


def _prepare(study: Study, options: Options) -> Procedure:
    index = options.choice("index", INDICES[0], INDICES)
    linker = Linker(fit_groups(study, "raju", options.model, models=MODELS))
    return procedure(linker.fits, lambda anchors: _tests(linker, anchors, index), index=index)


METHOD = Method(
    title="Raju's areas",
    effect="signed area",
    description=(
        "The items were calibrated in each group and linked on the anchors, and each item was "
        "judged by the exact area between its two curves (Raju, 1988), against that area's "
        "sampling distribution with the error of the link included."
    ),
    references=(
        "Raju, N. S. (1988). The area between two item characteristic curves. *Psychometrika, 53*, "
        "495-502.",
    ),
    prepare=_prepare,
    options=("model", "index"),
    supports=Feature.ANY_PAIR,
    in_steps=(*IN_STEPS, "sa", "ua"),
)
