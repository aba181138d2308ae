"""RMSD: how far a group's item curve lies from the common one, over that group's abilities.

    RMSD = sqrt(sum over abilities of density x (group's curve - common curve)^2)

Scores are divided by the item's highest. The plain RMSD takes the group's curve from its posterior
expected answers, so it also grows with sampling noise and with any misfit that the groups share.
The test takes it from the group's own linked calibration, which leaves only the noise of the
parameters. That noise gives the p-value, and its mean square is subtracted from the estimate.
"""

from dataclasses import replace

import numpy as np

from itemfair.arrays import Floats, Mask
from itemfair.data.study import Study
from itemfair.detection.method import Feature, ItemTests, Method, Options, Procedure
from itemfair.detection.parametric.curve_gaps import (
    EFFECT,
    IN_STEPS,
    distribution,
    item_tests,
    procedure,
)
from itemfair.detection.parametric.gap_tails import radial_p, unit_gaps
from itemfair.detection.parametric.group_fits import GroupFits, fit_groups
from itemfair.detection.parametric.linked import Linker, ParameterGaps
from itemfair.irt.curves import expected_scores, score_gradients
from itemfair.irt.likelihood import MarginalLikelihood
from itemfair.irt.sample import as_sample


def plain_rmsd(fits: GroupFits) -> Floats:
    """Groups x items, from the calibration in which every item is equal in the groups."""
    fit, layout = fits.pooled, fits.pooled.layout
    found = np.full(layout.curve.shape, np.nan)
    if not fit.converged:
        return found
    sample = as_sample(fits.scores.responses, fits.study.groups, fits.weights)
    for group in (0, 1):
        own = replace(sample, weights=sample.weights * (sample.groups == group))
        likelihood = MarginalLikelihood(layout, own, fit.estimates)
        point = likelihood.at(fit.estimates)
        assert point is not None
        density = np.exp(point.tables.log_p[layout.first_row[layout.n_curves + group]])
        for item in np.flatnonzero(fits.estimated):
            rows = slice(*layout.first_row[layout.curve[group, item] + np.arange(2)])
            counts = np.maximum(point.sums.counts[rows], 1e-300)
            residuals = counts / counts.sum(axis=0) - np.exp(point.tables.log_p[rows])
            found[group, item] = np.sqrt(
                density @ (np.linspace(0, 1, len(counts)) @ residuals) ** 2
            )
    return found


def _mean_squares(fits: GroupFits, gaps: ParameterGaps, group: int) -> tuple[Floats, Floats]:
    """The group's squared RMSD, and the quadratic form in the gap that approximates it.

    At each ability the common curve is the mean of both, weighted by the answers expected there.
    """
    abilities, shares = distribution(gaps, group)
    means, variances = gaps.scale.means[:, None], gaps.scale.variances[:, None]
    densities = np.exp(-((abilities - means) ** 2) / (2 * variances)) / np.sqrt(variances)
    answers = fits.people[:, :, None] * densities + 1e-300
    highest = np.maximum(fits.scores.counts.any(axis=1).sum(axis=1, keepdims=True) - 1, 1)
    weights = shares * (answers[:, 1 - group] / answers.sum(axis=1) / highest) ** 2
    reference, focal = expected_scores(fits.model, gaps.parameters, abilities)
    gradients = score_gradients(fits.model, gaps.parameters.mean(axis=0), abilities)
    form = (gradients * weights[:, None]) @ gradients.mT
    return (weights * (focal - reference) ** 2).sum(axis=1), form


def _tests(linker: Linker, anchors: Mask, plain: Floats) -> ItemTests:
    gaps = linker.gaps(anchors)
    by_group = [_mean_squares(linker.fits, gaps, group) for group in (0, 1)]
    squares, forms = (np.array(part) for part in zip(*by_group, strict=True))
    p = np.full(len(anchors), np.nan)
    for item in gaps.tested:
        own = gaps.compared[item]
        units = unit_gaps(gaps.test_covariance[item][np.ix_(own, own)])
        sizes = ((units @ forms[:, item][:, own][:, :, own]) * units).sum(axis=2).max(axis=0)
        observed = squares[:, item].max() ** 0.5
        p[item] = radial_p(observed, np.abs(sizes) ** 0.5, own.sum(), gaps.df[item])
    noise = np.einsum("gjmn,jmn->gj", forms, gaps.test_covariance)
    corrected = np.sqrt(np.maximum(squares - noise, 0))
    columns = {
        f"{kind}_{group}": values[g]
        for kind, values in (("rmsd", corrected), ("plain_rmsd", plain))
        for g, group in enumerate(("reference", "focal"))
    }
    return item_tests(linker.fits, gaps, statistic=corrected.max(axis=0), p=p, columns=columns)


def _prepare(study: Study, options: Options) -> Procedure:
    linker = Linker(fit_groups(study, "rmsd", options.model))
    plain = plain_rmsd(linker.fits)
    return procedure(linker.fits, lambda anchors: _tests(linker, anchors, plain))


METHOD = Method(
    title="Root mean square deviation",
    effect=EFFECT,
    description=(
        "The items were calibrated in each group and linked on the anchors. Each item was judged "
        "by the root mean square deviation (RMSD) of a group's curve from the common curve, "
        "against its sampling distribution with the error of the link included, and the reported "
        "RMSD was corrected for sampling noise."
    ),
    prepare=_prepare,
    options=("model",),
    supports=Feature.ANY_PAIR,
    in_steps=IN_STEPS,
)
