"""Put simulated pupils into schools, as a cluster sample with unequal weights."""

from dataclasses import replace

import numpy as np

from itemfair.data.study import SurveyDesign
from itemfair.simulation.population import Items, People

_SEGREGATION = 1.0
_ABILITY_SD = 0.4
_ITEM_SD = 0.3
_N_TRAITS = 8
_LOG_WEIGHT_SDS = {"school": 0.4, "pupil": 0.2, "background": 0.2}


def in_schools(
    people: People, items: Items, n_schools: int, rng: np.random.Generator
) -> tuple[People, Items]:
    """Focal pupils gather in some schools. What a school does to answers is unrelated to that."""
    n_people = len(people.is_focal)
    schools = np.empty(n_people, dtype=np.int64)
    for side in (people.is_focal, ~people.is_focal):
        appeal = np.exp(_SEGREGATION / np.sqrt(2) * rng.standard_normal(n_schools))
        schools[side] = rng.choice(n_schools, int(side.sum()), p=appeal / appeal.sum())
    level, weight, *traits = rng.standard_normal((2 + _N_TRAITS, n_schools))[:, schools]
    sources = np.array([weight, rng.standard_normal(n_people), people.influences[:, 0]])
    design = SurveyDesign(np.exp(list(_LOG_WEIGHT_SDS.values()) @ sources), clusters=schools)
    loadings = rng.normal(0, _ITEM_SD / np.sqrt(_N_TRAITS), (_N_TRAITS, len(items.slopes)))
    return (
        replace(
            people,
            ability=people.ability + _ABILITY_SD * level,
            influences=np.column_stack([people.influences, *traits]),
            design=design,
        ),
        replace(items, direct_effects=np.vstack([items.direct_effects, loadings])),
    )
