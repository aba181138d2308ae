"""Draw answers from logistic item curves."""

import numpy as np
from scipy.special import expit

from itemfair.arrays import Floats, Ints


def right_answer_chance(logits: Floats, guessing: float | Floats = 0.0) -> Floats:
    """The three-parameter curve c + (1 - c) / (1 + exp(-logit))."""
    return guessing + (1 - guessing) * expit(logits)


def draw_answers(chances: Floats, rng: np.random.Generator) -> Ints:
    """A 0 or 1 for every chance of a right answer."""
    return (rng.random(chances.shape) < chances).astype(np.int8)
