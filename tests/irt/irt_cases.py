"""Simulated tests, and a slow, plain likelihood that shares no code with the engine."""

import numpy as np
from scipy.special import expit, logsumexp, softmax

GRID = np.linspace(-9, 9, 721)


def draw(n_people, n_scores, *, seed=0, slope=1.3, guessing=0.0, ability=None):
    """Answers to graded items with the given numbers of scores."""
    rng = np.random.default_rng(seed)
    ability = rng.normal(size=n_people) if ability is None else ability
    columns = []
    for k in n_scores:
        logits = slope * rng.lognormal(0, 0.25) * (ability - rng.normal(0, 0.7))
        cuts = np.linspace(-1.5, 1.5, k - 1) if k > 2 else [0]
        scores = np.searchsorted(cuts, logits + rng.logistic(size=n_people))
        columns.append(np.maximum(scores, rng.random(n_people) < guessing))
    return np.column_stack(columns).astype(np.int8)


def blanked(answers, share, *, seed=0):
    return np.where(np.random.default_rng(seed).random(answers.shape) < share, -1, answers)


def chances(model, item, abilities):
    """Scores x abilities, for an item given as slope, intercepts and perhaps guessing."""
    slope, *rest = item[~np.isnan(item)]
    if model == "3pl":
        right = rest[1] + (1 - rest[1]) * expit(slope * abilities + rest[0])
        return np.array([1 - right, right])
    if model == "gpcm":
        return softmax([k * slope * abilities + d for k, d in enumerate([0, *rest])], axis=0)
    at_least = [expit(slope * abilities + d) for d in [np.inf, *rest, -np.inf]]
    return -np.diff(at_least, axis=0)


def log_joint(model, items, answers, *, mean=0.0, variance=1.0, grid=GRID):
    """People x grid points."""
    prior = -0.5 * (grid - mean) ** 2 / variance
    joint = np.tile(prior - logsumexp(prior), (len(answers), 1))
    for item, column in zip(items, answers.T, strict=True):
        log_p = np.log(np.maximum(chances(model, item, grid), 1e-300))
        joint[column >= 0] += log_p[column[column >= 0]]
    return joint


def person_logliks(model, items, answers, **distribution):
    return logsumexp(log_joint(model, items, answers, **distribution), axis=1)
