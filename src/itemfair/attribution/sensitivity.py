"""How strong an unmeasured confounder would have to be to explain a finding away."""

import numpy as np

from itemfair.arrays import Floats
from itemfair.stats.pvalues import critical_value


def e_values(log_odds: Floats, se: Floats) -> tuple[Floats, Floats]:
    """The E-value RR + sqrt(RR (RR - 1)) of the estimate, and of its 95% limit nearer to 0.

    A right answer is a common outcome, so the risk ratio RR is taken as the root of the odds ratio
    (VanderWeele and Ding 2017). A confounder must be tied to both the group and the answer by a
    risk ratio of the E-value, beyond the measured covariates, to account for the effect.
    """
    size = np.where(np.isnan(se), np.nan, np.abs(log_odds))
    ratios = np.exp(np.minimum([size, np.maximum(size - critical_value(0.05) * se, 0)], 200) / 2)
    estimate, limit = ratios + np.sqrt(ratios * (ratios - 1))
    return estimate, limit
