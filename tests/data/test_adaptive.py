"""The check of items where each person was given only some of them."""

import numpy as np
import pytest
from adaptive_cases import IS_FOCAL, adaptive_answers
from detection.dif_cases import study_of

import itemfair
from itemfair.data.checks.adaptive import is_adaptive


def weak(answers):
    notices = study_of(answers, IS_FOCAL).notices
    return [item for notice in notices if notice.code == "weak_items" for item in notice.items]


def booklet_answers(q20_slope=1.0):
    rng = np.random.default_rng(0)
    slopes = 1.3 * np.where(np.arange(40) == 19, q20_slope, 1)
    answers = (rng.logistic(size=(4000, 40)) < slopes * rng.normal(size=(4000, 1))).astype(float)
    answers[(np.arange(4000)[:, None] + np.arange(40) // 10) % 4 < 2] = np.nan
    return answers


DESIGNS = {"adaptive": lambda **given: adaptive_answers(0, **given), "booklets": booklet_answers}


@pytest.mark.parametrize("design", DESIGNS)
def test_only_an_item_that_measures_nothing_is_noted(design):
    answers = DESIGNS[design]()
    assert is_adaptive(np.nan_to_num(answers, nan=-1).astype(np.int8)) == (design == "adaptive")
    assert weak(answers) == []
    assert weak(DESIGNS[design](q20_slope=0)) == ["Q20"]


@pytest.mark.parametrize("design", DESIGNS)
def test_a_reversed_item_is_refused(design):
    with pytest.raises(itemfair.InputError, match="run against") as caught:
        weak(DESIGNS[design](q20_slope=-1))
    assert caught.value.value == ["Q20"]


def test_routed_ordinal_items_and_a_constant_one_are_judged_too():
    rng = np.random.default_rng(0)
    latent = 1.5 * rng.normal(size=(4000, 1)) + rng.logistic(size=(4000, 17))
    answers = np.digitize(latent, [-1.5, 0, 1.5]).astype(float)
    answers[:, 10], answers[:, 11] = rng.integers(0, 4, 4000), 1
    route = np.digitize(answers[:, :5].sum(axis=1), [6, 10])
    answers[:, 5:][route[:, None] != np.arange(12) // 4] = np.nan
    assert weak(answers) == ["Q11"]


@pytest.mark.parametrize("n_people", [10, 30, 100])
def test_chance_makes_no_small_sample_adaptive(n_people):
    rng = np.random.default_rng(0)
    for _ in range(10):
        answers = rng.choice(np.int8([-1, 0, 1]), (n_people, 30), p=[0.7, 0.15, 0.15])
        assert not is_adaptive(answers)
