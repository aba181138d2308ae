"""Item response models as tables of log probabilities and their derivatives at ability nodes.

An item's parameters are one row: the slope, then the intercept of each score above 0, then, for
the 3PL, the lower asymptote. With x_k = slope * ability + intercept_k:

- Rasch, 2PL, graded: P(score >= k) = logistic(x_k).
- 3PL: P(1) = guessing + (1 - guessing) * logistic(x_1).
- Generalised partial credit: P(k) is proportional to exp(k * slope * ability + intercept_k).
"""

import math
from dataclasses import dataclass

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.compiled import kernel

MODELS = ("rasch", "2pl", "3pl", "graded", "gpcm")
ORDINAL_MODELS = ("graded", "gpcm")
SLOPE, INTERCEPT, GUESSING = 0, 1, 2
FLEXIBLE = "flexible"
"""The family of `irt.flexible`, for tests of DIF and never for scores."""


@dataclass(frozen=True)
class Priors:
    """Priors in the style of BILOG: a normal log slope and a beta lower asymptote.

    Slopes are in the logit metric, so a prior centred on a = 1 with D = 1.7 has
    `slope_median=1.7`. The mode is taken on the scale of the log slope.
    """

    slope_median: float = 1.0
    log_slope_sd: float = 0.5
    guessing: tuple[float, float] = (5.0, 17.0)

    def terms(self, model: str, items: Floats, free: Mask) -> tuple[float, Floats, Floats]:
        """The log prior, its gradient, and a positive curvature for each parameter."""
        gradient, curvature = np.zeros_like(items), np.zeros_like(items)
        chosen = free[:, SLOPE]
        slope = items[chosen, SLOPE]
        z = np.log(slope / self.slope_median) / self.log_slope_sd
        value = -0.5 * z @ z
        gradient[chosen, SLOPE] = -z / (self.log_slope_sd * slope)
        curvature[chosen, SLOPE] = (self.log_slope_sd * slope) ** -2
        if model == "3pl":
            chosen = free[:, GUESSING]
            chance = items[chosen, GUESSING]
            right, wrong = self.guessing[0] - 1, self.guessing[1] - 1
            value += np.sum(right * np.log(chance) + wrong * np.log1p(-chance))
            gradient[chosen, GUESSING] = right / chance - wrong / (1 - chance)
            curvature[chosen, GUESSING] = right / chance**2 + wrong / (1 - chance) ** 2
        return float(value), gradient, curvature


WEAK_PRIORS = Priors(slope_median=1.3, log_slope_sd=1.0)


def tabulate(
    model: str,
    parameters: Floats,
    observed: Mask,
    first_row: Ints,
    nodes: Floats,
    log_p: Floats,
    scores: Floats,
) -> None:
    """Fill in log probabilities (rows x nodes) and their gradients (rows x parameters x nodes).

    Item j has a row for each score, from `first_row[j]`. A score that is not `observed` has no
    intercept and its row stays zero.
    """
    kernel = {"3pl": _guessing, "gpcm": _partial_credit}.get(model, _cumulative)
    kernel(parameters, observed, first_row, nodes, log_p, scores)


@kernel(error_model="numpy")
def logistic(x: float) -> tuple[float, float, float]:
    """logistic(x), logistic(-x) and log logistic(x), none of which overflows."""
    tail = math.exp(-abs(x))
    large = 1 / (1 + tail)
    if x >= 0:
        return large, tail * large, math.log(large)
    return tail * large, large, x + math.log(large)


@kernel(error_model="numpy")
def _cumulative(
    items: Floats, observed: Mask, first_row: Ints, nodes: Floats, log_p: Floats, scores: Floats
) -> None:
    # P(k) = logistic(x_k) logistic(-x_next) (1 - exp(x_next - x_k)) has no cancellation.
    for j in range(len(observed)):
        below, is_lowest = -1, True
        for k in range(observed.shape[1]):
            if not observed[j, k]:
                continue
            if below >= 0:
                upper, lower = first_row[j] + k, first_row[j] + below
                log_gap = gap_score = 0.0
                if not is_lowest:
                    gap = items[j, below] - items[j, k]
                    log_gap = math.log(-math.expm1(-gap)) if gap > 0 else math.nan
                    gap_score = 1 / math.expm1(gap)
                for q in range(len(nodes)):
                    x = items[j, SLOPE] * nodes[q] + items[j, k]
                    p, not_p, log_of_p = logistic(x)
                    log_p[upper, q] = log_of_p
                    scores[upper, SLOPE, q] = not_p * nodes[q]
                    scores[upper, k, q] = not_p
                    log_p[lower, q] += log_of_p - x + log_gap
                    scores[lower, SLOPE, q] -= p * nodes[q]
                    scores[lower, k, q] = -p - gap_score
                    scores[lower, below, q] += gap_score
                is_lowest = False
            below = k


@kernel(error_model="numpy")
def _guessing(
    items: Floats, observed: Mask, first_row: Ints, nodes: Floats, log_p: Floats, scores: Floats
) -> None:
    for j in range(len(observed)):
        if not (observed[j, 0] and observed[j, 1]):
            continue
        wrong, right, chance = first_row[j], first_row[j] + 1, items[j, GUESSING]
        log_no_luck = math.log1p(-chance)
        for q in range(len(nodes)):
            x = items[j, SLOPE] * nodes[q] + items[j, INTERCEPT]
            p, not_p, log_of_p = logistic(x)
            p_right = max(chance + (1 - chance) * p, 1e-100)
            log_p[wrong, q] = log_no_luck + log_of_p - x
            log_p[right, q] = math.log(p_right)
            scores[wrong, INTERCEPT, q] = -p
            scores[right, INTERCEPT, q] = (1 - chance) * p * not_p / p_right
            scores[wrong, SLOPE, q] = -p * nodes[q]
            scores[right, SLOPE, q] = scores[right, INTERCEPT, q] * nodes[q]
            scores[wrong, GUESSING, q] = -1 / (1 - chance)
            scores[right, GUESSING, q] = not_p / p_right


@kernel(error_model="numpy")
def _partial_credit(
    items: Floats, observed: Mask, first_row: Ints, nodes: Floats, log_p: Floats, scores: Floats
) -> None:
    logits, p = np.empty(observed.shape[1]), np.empty(observed.shape[1])
    for j in range(len(observed)):
        given = [k for k in range(observed.shape[1]) if observed[j, k]]
        for q in range(len(nodes)):
            top, total, expected = -math.inf, 0.0, 0.0
            for k in given:
                logits[k] = k * items[j, SLOPE] * nodes[q] + (items[j, k] if k > given[0] else 0)
                top = max(top, logits[k])
            for k in given:
                p[k] = math.exp(logits[k] - top)
                total += p[k]
                expected += k * p[k]
            for k in given:
                row = first_row[j] + k
                log_p[row, q] = logits[k] - top - math.log(total)
                scores[row, SLOPE, q] = (k - expected / total) * nodes[q]
                for other in given:
                    if other > given[0]:
                        scores[row, other, q] = (other == k) - p[other] / total
