"""Tail probabilities, and their adjustment for the number of items."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc, fdtrc, ndtr, ndtri, stdtr, stdtrit

from itemfair.arrays import Floats
from itemfair.errors import choose, wrong_value

ADJUSTMENTS = {"bh": "Benjamini-Hochberg", "holm": "Holm", "none": "unadjusted"}


def normal_p(z: Floats) -> Floats:
    """Two-sided p-value of a standard normal statistic."""
    return 2 * ndtr(-np.abs(z))


def chi_square_p(statistic: Floats, df: float | Floats) -> Floats:
    """Upper tail of chi-square. A likelihood ratio that rounding made negative counts as 0."""
    return chdtrc(df, np.maximum(statistic, 0))


def check_alpha(alpha: float) -> float:
    if not 0 < alpha < 1:
        raise wrong_value("alpha", alpha, "Give a level between 0 and 1, such as 0.05.")
    return alpha


def adjust_p(p: Floats, adjust: str) -> Floats:
    """Adjust p-values as R's `p.adjust` does. NaN marks an untested item and is not counted."""
    adjust = choose("adjust", adjust, ADJUSTMENTS)
    adjusted = np.array(p, dtype=np.float64)
    order = np.argsort(adjusted)[: np.count_nonzero(~np.isnan(adjusted))]
    ranked, rank = adjusted[order], np.arange(1, len(order) + 1)
    if adjust == "bh":
        ranked = np.minimum.accumulate((ranked * len(order) / rank)[::-1])[::-1]
    elif adjust == "holm":
        ranked = np.maximum.accumulate(ranked * rank[::-1])
    adjusted[order] = np.minimum(ranked, 1)
    return adjusted


def adjust_together(families: Sequence[Floats], adjust: str) -> list[Floats]:
    """Adjust several arrays of p-values as one."""
    ends = np.cumsum([len(each) for each in families])[:-1]
    return np.split(adjust_p(np.concatenate(families), adjust), ends)


def student_p(t: Floats, df: float) -> Floats:
    """Two-sided p-value on a survey design's degrees of freedom, which may be infinite."""
    return normal_p(t) if np.isinf(df) else 2 * stdtr(df, -np.abs(t))


def rao_scott_p(statistic: Floats, df: float | Floats, design_df: float) -> Floats:
    """For a chi-square already divided by its design effect: F on df and df x `design_df`."""
    if np.isinf(design_df):
        return chi_square_p(statistic, df)
    return fdtrc(df, df * design_df, np.maximum(statistic, 0) / df)


def critical_value(p: float, df: float = np.inf) -> float:
    """The statistic whose two-sided p-value is `p`."""
    return float(-(ndtri(p / 2) if np.isinf(df) else stdtrit(df, p / 2)))
