"""Adaptive tests without DIF."""

import numpy as np

IS_FOCAL = np.arange(4000) % 5 < 2


def adaptive_answers(seed, q20_slope=1.0):
    """Each person gets 12 of 40 items, each near the running estimate. The focal group is lower.

    `q20_slope` multiplies that item's slope, unknown to the test.
    """
    rng = np.random.default_rng(seed)
    slopes, difficulties = rng.uniform(0.7, 2, 40), np.linspace(-2, 2, 40)
    ability, grid = rng.normal(size=4000) - 0.5 * IS_FOCAL, np.linspace(-4, 4, 21)
    curves = 1 / (1 + np.exp(-slopes[:, None] * (grid - difficulties[:, None])))
    posterior, answers = np.tile(np.exp(-(grid**2) / 2), (4000, 1)), np.full((4000, 40), np.nan)
    for _ in range(12):
        estimate = posterior @ grid / posterior.sum(axis=1)
        distance = np.abs(estimate[:, None] - difficulties) + 0.2 * rng.random(answers.shape)
        item = np.where(np.isnan(answers), distance, np.inf).argmin(axis=1)
        logits = slopes[item] * np.where(item == 19, q20_slope, 1) * (ability - difficulties[item])
        right = rng.logistic(size=4000) < logits
        answers[np.arange(4000), item] = right
        posterior *= np.where(right[:, None], curves[item], 1 - curves[item])
    return answers
