"""The groups' difference in each item's mean score, by weighted least squares."""

from dataclasses import dataclass, replace

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.study import SurveyDesign
from itemfair.stats.pvalues import student_p
from itemfair.stats.survey import SumCovariance, degrees_of_freedom

_BLOCK = 4_096


@dataclass(frozen=True, eq=False)
class MeanGaps:
    """Focal minus reference, in score points; NaN for an item that one group did not answer.

    `contributions` holds each person's share in the error of the sum over the counted items.
    """

    estimates: Floats
    standard_errors: Floats
    covariance: Floats
    item_sds: Floats
    contributions: Floats
    df: float

    @property
    def p(self) -> Floats:
        return student_p(self.estimates / self.standard_errors, self.df)

    def summed(self, bundles: Mask) -> "MeanGaps":
        """The gaps in the sums that the rows of `bundles` mark; NaN for a sum of no item."""
        covariance = bundles @ self.covariance @ bundles.T
        variances = np.where(bundles.any(axis=1), np.diag(covariance), np.nan)
        return replace(
            self,
            estimates=np.where(bundles, self.estimates, 0).sum(axis=1) + 0 * variances,
            standard_errors=np.sqrt(np.maximum(variances, 1e-300)),
            covariance=covariance,
            item_sds=np.where(bundles, self.item_sds, 0).sum(axis=1),
        )

    def total(self, items: Mask) -> tuple[float, float]:
        """The gap in the sum of `items`, and its standard error."""
        variance = self.covariance[np.ix_(items, items)].sum()
        return float(self.estimates[items].sum()), float(np.sqrt(max(variance, 0)))


def mean_gaps(
    responses: Ints,
    is_focal: Mask,
    weights: Floats,
    design: SurveyDesign,
    *,
    counted: Mask,
    background: Floats | None = None,
    points: Floats | None = None,
) -> MeanGaps:
    """Regress each item, among those who answered it, on the group and the `background`.

    `points`, items x scores, is what the scores are worth. Errors are sandwich errors under the
    design.
    """
    n_people, n_items = responses.shape
    gains = None if points is None else points - points[:, :1]
    is_plain = gains is None or (gains == np.arange(gains.shape[1])).all()

    def earned(block: slice) -> Floats | Ints:
        """Above the item's lowest, which no gap depends on."""
        scores = np.maximum(responses[block], 0)
        return scores if gains is None or is_plain else gains[np.arange(n_items), scores]

    x = np.column_stack(
        [np.ones(n_people), is_focal, *([] if background is None else background.T)]
    )
    blocks = [slice(start, start + _BLOCK) for start in range(0, n_people, _BLOCK)]
    width = x.shape[1]
    products, moments = np.zeros((n_items, width * width)), np.zeros((n_items, width))
    for block in blocks:
        weighted = x[block] * weights[block, None]
        squares = (weighted[:, :, None] * x[block, None, :]).reshape(-1, width * width)
        products += (responses[block] >= 0).T @ squares
        moments += earned(block).T @ weighted
    products = products.reshape(n_items, width, width)
    inverses = np.linalg.pinv(products, rtol=1e-10, hermitian=True)
    coefficients = (inverses @ moments[:, :, None])[:, :, 0]

    sums, contributions = SumCovariance(design, n_people, n_items), np.zeros(n_people)
    leverages, residual_squares = np.zeros((2, n_items))
    for block in blocks:
        given = responses[block] >= 0
        residuals = given * (earned(block) - x[block] @ coefficients.T)
        influences = given * (x[block] @ inverses[:, 1].T) * weights[block, None]
        leverages += np.einsum("ij,ij->j", influences, influences)
        residual_squares += weights[block] @ residuals**2
        influences *= residuals
        sums.add(np.arange(*block.indices(n_people)), influences)
        contributions[block] = influences @ counted

    covariance = sums.covariance()
    totals, focal_totals = products[:, 0, 0], products[:, 0, 1]
    with np.errstate(divide="ignore", invalid="ignore"):
        variances = residual_squares / totals
        # A small group that is all right or all wrong would otherwise seem to add no error.
        floor = np.maximum(variances * leverages / np.diag(sums.independent), 1)
        errors = np.sqrt(np.diag(covariance) * floor)
    compared = (focal_totals > 0) & (focal_totals < totals * (1 - 1e-12))
    return MeanGaps(
        estimates=np.where(compared, coefficients[:, 1], np.nan),
        standard_errors=np.where(compared & (variances > 1e-12), errors, np.nan),
        covariance=covariance,
        item_sds=np.sqrt(variances),
        contributions=contributions,
        df=degrees_of_freedom(design),
    )
