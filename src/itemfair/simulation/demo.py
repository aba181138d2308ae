"""The simulated example: a maths test in two languages, shaped like that of Wu et al. (2017)."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.special import expit

from itemfair.data.study import Covariate
from itemfair.messages import info
from itemfair.simulation.design import draw_item_parameters
from itemfair.simulation.population import Items, People, SimulatedStudy, draw_study

SIMULATED = info("simulated", "These data are simulated. No real person took this test.")
GROUP, LABELS = "language", ("English", "French")

# Each covariate's number of answer categories, and its weight in the background.
COVARIATES = {
    "books_at_home": (5, 1.0),
    "calculator_use": (4, 0.5),
    "parent_education": (5, 1.0),
    "computer_at_home": (2, 0.5),
    "homework_time": (5, -0.7),
    "liking_maths": (4, 0.8),
    "valuing_maths": (4, 0.6),
    "self_confidence": (4, 1.0),
    "school_safety": (3, 0.5),
}

# Item numbers. Biased items are harder in French by so many SDs of ability.
_BIASED = {7: -0.5, 10: -0.6, 14: 0.6, 25: 0.5}
_NONUNIFORM, _HIDDEN, _CONFOUNDED = 16, 21, (5, 19)
_N_PEOPLE, _N_ITEMS, _IMPACT = 8_000, 25, 0.15


def demo_study(seed: int = 2017) -> SimulatedStudy:
    """`truth.planted` says what was built into each item. All items carry the same impact."""
    rng = np.random.default_rng(seed)
    traits = 0.4 * rng.standard_normal(_N_PEOPLE) + rng.standard_normal(
        (len(COVARIATES), _N_PEOPLE)
    )
    covariates, background = [], np.zeros(_N_PEOPLE)
    for (name, (n_levels, weight)), trait in zip(COVARIATES.items(), traits, strict=True):
        answers = 1.0 + np.digitize(trait, np.linspace(-2, 2, n_levels + 1)[1:-1])
        covariates.append(Covariate(name, answers))
        background += weight * (answers - answers.mean()) / answers.std()
    background /= background.std()
    propensity = expit(-0.75 + 0.8 * background)
    is_focal = rng.random(_N_PEOPLE) < propensity
    ability = 0.5 * background + np.sqrt(0.75) * rng.standard_normal(_N_PEOPLE)

    slopes, difficulties = draw_item_parameters(_N_ITEMS, rng)
    planted = np.full(_N_ITEMS, "impact only", dtype=object)
    kinds = {
        "bias": list(_BIASED),
        "non-uniform bias": [_NONUNIFORM],
        "hidden bias": [_HIDDEN],
        "confounded DIF": _CONFOUNDED,
    }
    for kind, numbers in kinds.items():
        chosen = np.subtract(numbers, 1)
        planted[chosen], slopes[chosen] = kind, 1.1
        difficulties[chosen] /= 3
    shifts = np.array([_BIASED.get(number, 0.0) for number in range(1, _N_ITEMS + 1)])
    direct = 0.9 * np.isin(planted, ["hidden bias", "confounded DIF"])
    # A bias hides when it cancels the advantage that French background brings at equal ability.
    predictors = np.column_stack([np.ones(_N_PEOPLE), ability + _IMPACT * is_focal, is_focal])
    advantage = np.linalg.lstsq(predictors, background)[0][2]
    shifts[_HIDDEN - 1] = direct[_HIDDEN - 1] * advantage / slopes[_HIDDEN - 1]

    study = draw_study(
        People(tuple(covariates), background[:, None], propensity, is_focal, ability, _IMPACT),
        Items(
            slopes,
            difficulties,
            shifts,
            np.where(planted == "non-uniform bias", 0.5, 1),
            direct[None],
            confounded=direct != 0,
        ),
        rng,
        group=GROUP,
        labels=LABELS,
    )
    return replace(
        study, truth=study.truth.insert_column(1, pl.Series("planted", planted.tolist()))
    )
