"""What a gap in item parameters means in score points: effect, size, crossing and curves."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from itemfair.arrays import Floats, Mask
from itemfair.detection.method import Curves, ItemTests, Procedure
from itemfair.detection.parametric.gap_tails import radial_p, unit_gaps
from itemfair.detection.parametric.group_fits import GroupFits
from itemfair.detection.parametric.linked import ParameterGaps
from itemfair.detection.sizes import DELTA_CUTS, DELTA_PER_LOGIT, KEEP_LEVEL, size_classes
from itemfair.irt.curves import expected_scores, score_gradients, shift_multiples

PLOTTED = np.linspace(-3, 3, 61)
AXIS = "ability, on the reference group's scale"
EFFECT = "difference in score points"
IN_STEPS = ("effect", "effect_se", "unsigned_effect")
_STANDARD = np.linspace(-4.5, 4.5, 61)
_DENSITY = np.exp(-(_STANDARD**2) / 2) / np.exp(-(_STANDARD**2) / 2).sum()


def distribution(gaps: ParameterGaps, group: int) -> tuple[Floats, Floats]:
    """Abilities across a group's distribution, and its share at each."""
    return gaps.scale.means[group] + np.sqrt(gaps.scale.variances[group]) * _STANDARD, _DENSITY


def item_tests(
    fits: GroupFits,
    gaps: ParameterGaps,
    *,
    statistic: Floats,
    p: Floats,
    df: float | Floats = np.nan,
    columns: Mapping[str, Floats] | None = None,
) -> ItemTests:
    """A round of tests whose effect is the focal group's mean gain in expected score.

    `mean_delta` is the shift in logits, on the ETS delta scale, that would give the same mean
    absolute gap. Curves cross if a quarter or more of that gap lies on the other side.
    """
    model, parameters = fits.model, gaps.parameters
    abilities, shares = distribution(gaps, 1)
    reference, focal = expected_scores(model, parameters, abilities)
    signed, unsigned = (focal - reference) @ shares, np.abs(focal - reference) @ shares
    gradients = score_gradients(model, parameters.mean(axis=0), abilities)
    gradient = gradients @ shares
    variance = np.einsum("jm,jmn,jn->j", gradient, gaps.covariance, gradient)
    points_a_logit = gradient[:, 1:] @ shift_multiples(model, parameters.shape[2])
    mean_delta = DELTA_PER_LOGIT * unsigned / (points_a_logit + 1e-300)
    room = (DELTA_CUTS[1] - mean_delta) / DELTA_PER_LOGIT * points_a_logit
    columns = {**(columns or {}), "unsigned_effect": unsigned, "mean_delta": mean_delta}
    tests = ItemTests(
        p=p,
        statistic=statistic,
        df=df,
        effect=signed,
        effect_se=np.sqrt(np.maximum(variance, 0)),
        sizes=size_classes(mean_delta),
        notes=(),
        people=fits.people,
        curves=Curves(AXIS, PLOTTED, expected_scores(model, parameters, PLOTTED).swapaxes(0, 1)),
        crossing=np.abs(signed) < unsigned / 2,
        not_large=_errors_within(gaps, gradients, shares, room),
        columns={name: np.where(np.isnan(p), np.nan, values) for name, values in columns.items()},
    )
    return replace(tests, notes=fits.notes(tests.tested, gaps.failure))


def _errors_within(gaps: ParameterGaps, gradients: Floats, shares: Floats, room: Floats) -> Mask:
    """The items whose curves' mean absolute error is under `room`, with 95% confidence.

    The true mean absolute gap is at most the estimated one plus that of its error, so this bounds
    it whether or not the curves cross.
    """
    within = np.zeros(len(room), bool)
    for item in (item for item in gaps.tested if room[item] > 0):
        units = unit_gaps(gaps.of(item)[1])
        sizes = np.abs(units @ gradients[item, gaps.compared[item]]) @ shares
        within[item] = radial_p(room[item], sizes, units.shape[1], gaps.df[item]) < KEEP_LEVEL
    return within


def procedure(fits: GroupFits, test: Callable[[Mask], ItemTests], **settings: str) -> Procedure:
    resolved = {"model": fits.model, **settings}
    return Procedure(test=test, eligible=fits.eligible, settings=resolved, remarks=fits.remarks)
