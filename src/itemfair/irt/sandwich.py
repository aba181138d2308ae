"""The covariance of item parameters in a complex sample, by linearisation."""

from collections.abc import Sequence

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.data.study import SurveyDesign
from itemfair.irt.fit import Fit
from itemfair.irt.likelihood import MarginalLikelihood
from itemfair.irt.sample import as_sample
from itemfair.stats.survey import SumCovariance


def is_complex(design: SurveyDesign) -> bool:
    """Whether the design says more than each person's weight."""
    parts = (design.strata, design.clusters, design.replicate_weights)
    return any(part is not None for part in parts)


def design_covariance(
    fits: Sequence[tuple[Fit, Ints]],
    responses: Ints,
    design: SurveyDesign,
    groups: Ints | None = None,
) -> Floats:
    """The joint covariance of several fits' parameters, one fit after another.

    Each fit comes with the rows of `responses` that gave it. Fits to different people are not
    independent if those people share clusters. A person adds the inverse information times the
    weighted gradient of their log-likelihood to the error, and the design says how such sums vary.
    """
    starts = np.cumsum([0, *(fit.n_parameters for fit, _ in fits)])
    gradients = SumCovariance(design, len(responses), starts[-1])
    bread = np.zeros((starts[-1], starts[-1]))
    for (fit, rows), start, stop in zip(fits, starts, starts[1:], strict=False):
        assert fit.inverse_information is not None, "the fit was made with se=True"
        bread[start:stop, start:stop] = fit.inverse_information
        members = None if groups is None else groups[rows]
        weights = None if design.weights is None else design.weights[rows]
        sample = as_sample(responses[rows], members, weights)
        likelihood = MarginalLikelihood(fit.layout, sample, fit.estimates)
        tables = fit.layout.tabulate(fit.estimates, fit.nodes)
        for people, positions, scores in likelihood.person_scores(tables):
            gradients.add(rows[people], scores, start + positions)
    unknown, bread = np.isnan(bread.diagonal()), np.nan_to_num(bread)
    return np.where(unknown | unknown[:, None], np.nan, bread @ gradients.covariance() @ bread)
