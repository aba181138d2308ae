"""Each safeguard of the default, on data that make the test go wrong without it."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import reload
from scipy.special import expit

import itemfair
from itemfair.data.study import SurveyDesign
from itemfair.simulation.worlds import WORLDS
from itemfair.stats.gaps import mean_gaps


def z_of(table, part="uniform"):
    return (table[part] / table[f"{part}_se"]).to_numpy()


def mean_square(tables):
    """About 1 where every item is fair."""
    return np.mean(
        [z_of(table, part) ** 2 for table in tables for part in ("uniform", "nonuniform")]
    )


def world(name, seed, **changes):
    return replace(WORLDS[name], **changes).draw(np.random.default_rng(seed))


def answers_to(logits, rng, **columns):
    frame = pl.from_numpy(
        1 * (rng.logistic(size=logits.shape) < logits), [f"Q{j}" for j in range(logits.shape[1])]
    )
    focal = columns.pop("focal")
    return frame.with_columns(group=np.where(focal, "focal", "reference"), **columns)


@pytest.mark.parametrize("name", ["partial-credit", "asymptotes"])
def test_curves_of_another_shape_do_not_pass_for_dif(name):
    studies = (world(name, seed, n_people=20_000, n_items=12, gap=1.2) for seed in range(2))
    assert mean_square([itemfair.dif(study).table for study in studies]) < 1.5


def test_steps_of_an_item_may_differ_in_shape():
    rng = np.random.default_rng(12)
    focal = np.arange(30_000) % 2 == 1
    distances = rng.normal(1.2 * (focal - 0.5))[:, None] - np.linspace(-1, 1, 10)
    slopes = np.resize([0.2, 2.5], 10)
    first = rng.logistic(size=distances.shape) < slopes * distances + 1
    second = first & (rng.logistic(size=distances.shape) < slopes[::-1] * distances)
    frame = pl.from_numpy(1 * first + second, [f"Q{j}" for j in range(10)])
    frame = frame.with_columns(group=np.where(focal, "focal", "reference"))
    result = itemfair.dif(reload(frame, covariates=None))
    assert mean_square([result.table]) < 1.8
    assert result.groups["mean", "sd"].row(1) == pytest.approx((1.2, 1), abs=0.2)
    assert not result.remarks


def test_a_fair_adaptive_test_has_no_flag_and_no_dependent_items():
    results = [itemfair.dif(world("adaptive", seed)) for seed in range(4)]
    assert mean_square([each.table for each in results]) < 1.3
    assert sum(each.table["flagged"].any() for each in results) <= 1
    assert not any(each.remarks for each in results)


def test_testlets_are_found_though_they_pull_the_trait_their_way():
    result = itemfair.dif(world("testlets", 0, n_people=12_000, n_items=16))
    pairs = next(each for each in result.notices if each.code == "dependent_items").values["pairs"]
    blocks = [tuple((int(item[1:]) - 1) // 4 for item in pair) for pair in pairs]
    assert blocks.count((0, 0)) == 6
    assert all(one == other for one, other in blocks)
    assert mean_square([result.table]) < 1.8


def test_exact_copies_of_an_item_do_not_become_the_trait():
    frame = itemfair.simulate(2_000, 10, impact=0.8, covariates=1, seed=1).to_frame()
    result = itemfair.dif(reload(frame.with_columns(Q2="Q1", Q3="Q1")))
    assert "Q1 and Q2, Q1 and Q3, Q2 and Q3." in result.remarks[0]
    assert result.table["p"].min() > 0.005


def test_a_skewed_focal_group_does_not_pass_for_dif():
    rng = np.random.default_rng(2)
    focal = np.arange(30_000) % 2 == 1
    ability = np.where(
        focal, (rng.gamma(2, size=30_000) - 2) / 2**0.5 - 0.5, rng.normal(size=30_000)
    )
    logits = 1.5 * (ability[:, None] - np.linspace(-1.6, 1.6, 12))
    study = reload(answers_to(logits, rng, focal=focal), covariates=None)
    assert mean_square([itemfair.dif(study).table]) < 1.8


def test_a_skew_that_both_groups_have_does_not_pass_for_dif():
    studies = (itemfair.simulate(30_000, 8, impact=1, skew=2, covariates=0, seed=s) for s in (1, 2))
    assert mean_square([itemfair.dif(study).table for study in studies]) < 1.6


def test_bent_curves_that_have_moved_far_leave_the_link_and_the_fair_items_alone():
    rng = np.random.default_rng(3)
    focal, biased = np.arange(30_000) % 2 == 1, np.arange(12) % 3 > 0
    ability = rng.normal(size=(30_000, 1)) + 1.3 * np.outer(focal - 0.0, biased)
    chances = 0.2 + 0.7 * expit(2.5 * (ability - np.linspace(-0.5, 1.3, 12)))
    frame = answers_to(np.log(chances / (1 - chances)), rng, focal=focal)
    result = itemfair.dif(reload(frame, covariates=None), anchors="Q0,Q3,Q6,Q9")
    assert abs(result.groups["mean"][1]) < 3 * result.groups["mean_se"][1]
    assert mean_square([result.table.filter("anchor")]) < 2.5


def test_a_group_that_is_all_right_on_an_easy_item_is_not_flagged_by_a_collapsed_error():
    frame = itemfair.simulate(
        n_reference=2_000, n_focal=25, n_items=12, covariates=1, seed=4
    ).to_frame()
    easy = (frame["group"] == "focal").to_numpy() | (np.random.default_rng(4).random(2_025) < 0.96)
    row = itemfair.dif(reload(frame.with_columns(Q1=1 * easy))).table.row(0, named=True)
    assert row["p"] > 0.1
    assert row["action"] == "undecided"


def test_schools_that_teach_some_items_widen_the_errors():
    rng = np.random.default_rng(5)
    school = np.arange(3_000) // 50
    logits = 1.3 * rng.normal(size=(3_000, 1)) + rng.normal(0, 0.6, (60, 20))[school]
    frame = answers_to(logits, rng, focal=school % 2 == 1, school=school)
    table = itemfair.dif(reload(frame, covariates=None, cluster="school")).table
    between_schools = 0.6 * np.sqrt(4 / 60)
    assert between_schools < table["uniform_se"].mean() < 1.3 * between_schools


def test_weights_that_leave_few_people_in_effect_leave_the_priors_their_say():
    frame = itemfair.simulate(3_000, 8, covariates=1, seed=6).to_frame()
    weights = np.where(np.arange(3_000) < 150, 1, 1e-9)
    few, weighted = reload(frame.head(150)), reload(frame.with_columns(w=weights), weights="w")
    one, other = (itemfair.dif(study).table["uniform"] for study in (few, weighted))
    assert (one - other).abs().median() < 0.01


def confounded(seed, *, on_group, on_ability, act=lambda x: x, n_people=6_000, impact=1.0):
    """A covariate acts on the first three of twelve items. A second one acts on ability only."""
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(2, n_people))
    focal = rng.logistic(size=n_people) < on_group * act(x)
    ability = (
        on_ability * act(x) + 0.3 * y + 0.7 * rng.normal(size=n_people) + impact * (focal - 0.5)
    )
    logits = 1.3 * ability[:, None] + np.outer(act(x), np.arange(12) < 3)
    return answers_to(logits, rng, focal=focal, x=x, xy=y)


def false_bias(frame, load=None, **options):
    return abs(z_of(itemfair.analyze(reload(frame, **load or {}), **options).table)[:3].mean())


def test_what_predicts_ability_is_in_the_model_though_the_groups_are_alike_in_it():
    assert false_bias(confounded(7, on_group=0, on_ability=0.7)) < 1.5


def test_what_predicts_the_group_is_in_the_model_where_weights_leave_it():
    assert false_bias(confounded(8, on_group=0.5, on_ability=0), balance="adjustment") < 1.5


def test_a_covariate_may_act_through_its_square():
    frame = confounded(9, on_group=0, on_ability=0.7, act=lambda x: (x**2 - 1).clip(max=3))
    assert false_bias(frame) < 1.5


def test_a_variable_that_is_only_matched_exactly_is_in_the_model():
    frame = confounded(10, on_group=0, on_ability=0.7, act=np.sign)
    frame = frame.with_columns(track=pl.col("x").sign()).drop("x")
    assert false_bias(frame, exact="track") < 1.5


def test_the_long_tail_of_a_covariate_such_as_income_does_not_bend_the_model():
    frame = confounded(7, on_group=0, on_ability=0.7, n_people=3_000)
    assert false_bias(frame.with_columns(x=(2 * pl.col("x")).exp()), {"missing": {"x": []}}) < 1.5


def test_impact_on_an_item_that_a_small_group_gets_all_right_has_an_honest_error():
    rng = np.random.default_rng(11)
    focal = np.arange(2_012) < 12
    answers = (focal | (rng.random(2_012) < 0.9)).astype(np.int8)[:, None]
    gaps = mean_gaps(answers, focal, np.ones(2_012), SurveyDesign(), counted=np.ones(1, bool))
    assert gaps.p[0] > 0.2
