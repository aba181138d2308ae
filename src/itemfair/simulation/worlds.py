"""Fair tests that no item response model of this package describes.

Each world has 40% focal people, three covariates and no biased item. The answers are drawn with
NumPy alone, so that a fault in the model cannot be in the data too.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import expit

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.study import Covariate
from itemfair.simulation.population import People, SimulatedStudy, as_study

FOCAL_SHARE = 0.4
TESTLET_SDS = (1.0, 0.8, 0.3, 0.0)
TRIVIAL_SD = 0.08
ADAPTIVE_LENGTH = 12

Generator = np.random.Generator


@dataclass(frozen=True)
class Sitting:
    """People's abilities and the items' slopes and difficulties, in SDs."""

    abilities: Floats
    is_focal: Mask
    slopes: Floats
    difficulties: Floats
    rng: Generator

    @property
    def logits(self) -> Floats:
        return self.slopes * (self.abilities[:, None] - self.difficulties)

    def answers(self, chances: Floats) -> Ints:
        return 1 * (self.rng.random(chances.shape) < chances)


def plain(sitting: Sitting) -> Ints:
    return sitting.answers(expit(sitting.logits))


def partial_credit(sitting: Sitting) -> Ints:
    """Four scores an item from the generalised partial credit model, with steps in any order."""
    steps = np.array([-0.8, 0, 0.8]) + sitting.rng.normal(0, 0.5, (len(sitting.slopes), 3))
    rises = sitting.logits[:, :, None] - sitting.slopes[:, None] * steps
    utilities = np.pad(rises.cumsum(axis=2), ((0, 0), (0, 0), (1, 0)))
    return (utilities + sitting.rng.gumbel(size=utilities.shape)).argmax(axis=2)


def asymptotes(sitting: Sitting) -> Ints:
    ceilings = sitting.rng.uniform(0.82, 1, len(sitting.slopes))
    return sitting.answers(0.15 + (ceilings - 0.15) * expit(1.5 * sitting.logits))


def asymmetric(sitting: Sitting) -> Ints:
    powers = np.exp(sitting.rng.uniform(-1.2, 1.2, len(sitting.slopes)))
    return sitting.answers(expit(sitting.logits) ** powers)


def adaptive(sitting: Sitting) -> Ints:
    """Each next item is one near the person's posterior mean so far."""
    logits, grid = sitting.logits, np.linspace(-4, 4, 33)
    chances = expit(sitting.slopes[:, None] * (grid - sitting.difficulties[:, None]))
    answers, people = np.full(logits.shape, -1), np.arange(len(logits))
    beliefs = np.tile(np.exp(-(grid**2) / 2), (len(logits), 1))
    for _ in range(ADAPTIVE_LENGTH):
        aims = beliefs @ grid / beliefs.sum(axis=1) + sitting.rng.normal(0, 0.3, len(logits))
        distances = np.abs(aims[:, None] - sitting.difficulties)
        items = np.where(answers < 0, distances, np.inf).argmin(axis=1)
        right = answers[people, items] = sitting.answers(expit(logits[people, items]))
        beliefs *= np.where(right[:, None], chances[items], 1 - chances[items])
    return answers


def testlets(sitting: Sitting) -> Ints:
    """Each quarter of the items shares a further trait, on which the groups are alike."""
    own = sitting.rng.normal(size=(len(sitting.abilities), 4)) * TESTLET_SDS
    shared = own.repeat(len(sitting.slopes) // 4, axis=1)
    return sitting.answers(expit(sitting.logits + sitting.slopes * shared))


def trivial(sitting: Sitting) -> Ints:
    gaps = sitting.rng.normal(0, TRIVIAL_SD, len(sitting.slopes))
    return sitting.answers(expit(sitting.logits + np.outer(sitting.is_focal, gaps)))


@dataclass(frozen=True)
class World:
    """The focal group is lower by `gap` SDs, on top of what the covariates do."""

    draw_answers: Callable[[Sitting], Ints]
    n_people: int
    gap: float
    n_items: int = 24

    def draw(self, rng: Generator) -> SimulatedStudy:
        values = rng.normal(size=(self.n_people, 3))
        background = values.sum(axis=1) / np.sqrt(3)
        propensity = expit(np.log(FOCAL_SHARE / (1 - FOCAL_SHARE)) - 0.3 * background)
        is_focal = rng.random(self.n_people) < propensity
        ability = 0.4 * background + rng.normal(0, np.sqrt(0.84), self.n_people)
        ability += FOCAL_SHARE * self.gap
        slopes = rng.permutation(np.linspace(0.7, 2, self.n_items))
        difficulties = rng.permutation(np.linspace(-1.6, 1.6, self.n_items))
        sitting = Sitting(ability - self.gap * is_focal, is_focal, slopes, difficulties, rng)
        answers = self.draw_answers(sitting).astype(np.int8)
        covariates = tuple(Covariate(f"x{k + 1}", values[:, k], None) for k in range(3))
        people = People(covariates, values, propensity, is_focal, ability, -self.gap)
        truth = {"kind": "clean", "biased": False, "slope": slopes, "difficulty": difficulties}
        return as_study(people, answers, answers.max(axis=0).clip(1), pl.DataFrame(truth))


WORLDS = {
    "plain": World(plain, 6_000, 0.7),
    "partial-credit": World(partial_credit, 6_000, 0.8, 12),
    "partial-credit-40000": World(partial_credit, 40_000, 0.8, 12),
    "asymptotes": World(asymptotes, 6_000, 0.8),
    "asymptotes-40000": World(asymptotes, 40_000, 0.8),
    "asymmetric": World(asymmetric, 40_000, 1.0),
    "adaptive": World(adaptive, 4_000, 0.5, 40),
    "testlets": World(testlets, 40_000, 0.8),
    "trivial": World(trivial, 100_000, 0.5),
}
