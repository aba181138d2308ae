"""Expected item scores, and their gradients, for any array of item parameters.

Parameters have the shape (..., width) of `Fit.parameters`, padded with NaN past an item's highest
score. An item whose slope is NaN gives NaN.
"""

import numpy as np

from itemfair.arrays import Floats
from itemfair.irt.models import GUESSING, INTERCEPT, SLOPE, tabulate


def shift_multiples(model: str, width: int) -> Floats:
    """How far each parameter after the slope moves when the item's logit moves by one."""
    if model == "gpcm":
        return np.arange(1.0, width)
    return np.array([1.0, 0.0]) if model == "3pl" else np.ones(width - 1)


def expected_scores(model: str, parameters: Floats, abilities: Floats) -> Floats:
    """Shape (..., abilities)."""
    if model == "gpcm":
        return np.arange(parameters.shape[-1]) @ _partial_credit(parameters, abilities)
    if model == "3pl":
        guessing = parameters[..., GUESSING, None]
        return guessing + (1 - guessing) * _at_least(parameters, INTERCEPT, abilities)
    scores = _at_least(parameters, INTERCEPT, abilities)
    for score in range(2, parameters.shape[-1]):
        scores += np.nan_to_num(_at_least(parameters, score, abilities))
    return scores


def score_gradients(model: str, parameters: Floats, abilities: Floats) -> Floats:
    """Of `expected_scores` by the parameters: shape (..., width, abilities), 0 where padded."""
    width = parameters.shape[-1]
    gradients = np.empty((*parameters.shape, len(abilities)))
    if model == "gpcm":
        chances, scores = _partial_credit(parameters, abilities), np.arange(width)
        gradients[:] = chances * (scores[:, None] - (scores @ chances)[..., None, :])
    elif model == "3pl":
        skill = _at_least(parameters, INTERCEPT, abilities)
        gradients[..., INTERCEPT, :] = (1 - parameters[..., GUESSING, None]) * skill * (1 - skill)
        gradients[..., GUESSING, :] = 1 - skill
    else:
        for score in range(1, width):
            chance = _at_least(parameters, score, abilities)
            spread = chance * (1 - chance)
            gradients[..., score, :] = np.nan_to_num(spread) if score > 1 else spread
    gradients[..., SLOPE, :] = abilities * (shift_multiples(model, width) @ gradients[..., 1:, :])
    return gradients


def item_information(model: str, parameters: Floats, abilities: Floats, shares: Floats) -> Floats:
    """Items x width x width: one answer's information, from people of known `abilities`."""
    n_scores = 2 if model == "3pl" else parameters.shape[1]
    observed = np.isfinite(parameters[:, :n_scores])
    first_row = n_scores * np.arange(len(parameters) + 1)
    log_p = np.zeros((first_row[-1], len(abilities)))
    scores = np.zeros((first_row[-1], parameters.shape[1], len(abilities)))
    tabulate(model, np.nan_to_num(parameters), observed, first_row, abilities, log_p, scores)
    by_row = (scores * (np.exp(log_p) * shares)[:, None]) @ scores.mT
    return np.add.reduceat(by_row, first_row[:-1])


def _at_least(parameters: Floats, score: int, abilities: Floats) -> Floats:
    halves = np.array([abilities, np.ones(len(abilities))]) / 2
    return 0.5 + 0.5 * np.tanh(parameters[..., [SLOPE, score]] @ halves)


def _partial_credit(parameters: Floats, abilities: Floats) -> Floats:
    """The chance of each score: shape (..., scores, abilities)."""
    intercepts = np.nan_to_num(parameters, nan=-np.inf)
    intercepts[..., 0] = 0
    slopes = parameters[..., :1] * np.arange(parameters.shape[-1])
    logits = slopes[..., None] * abilities + intercepts[..., None]
    odds = np.exp(logits - logits.max(axis=-2, keepdims=True))
    return odds / odds.sum(axis=-2, keepdims=True)
