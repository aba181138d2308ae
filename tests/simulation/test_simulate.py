import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.stats import skew

import itemfair
from itemfair import InputError, simulate


def test_a_seed_fixes_the_study():
    one, again, other = (simulate(200, seed=seed).to_frame() for seed in (1, 1, 2))
    assert one.equals(again)
    assert not one.equals(other)


def test_sizes_shares_and_directions_are_as_asked():
    study = simulate(
        n_reference=300, n_focal=70, n_items=40, biased=0.2, favours="both", confounded=3, seed=1
    )
    assert np.bincount(study.groups).tolist() == [300, 70]
    assert dict(study.truth["kind"].value_counts().rows()) == {
        "biased": 8,
        "confounded": 3,
        "clean": 29,
    }
    assert sorted(np.sign(study.truth.filter("biased")["bias_effect"])) == [-1] * 4 + [1] * 4


def test_answers_follow_the_stated_model():
    study = simulate(60_000, 4, biased=1, slope_ratio=0.7, confounded=1, impact=0.4, seed=2)
    z = sum(each.values for each in study.covariates) / 3
    g, ability, one = study.is_focal * 1.0, study.abilities, np.ones(60_000)

    def check(fit, expected):
        assert np.abs((fit.params - expected) / fit.bse).max() < 4

    check(sm.Logit(g, np.column_stack([one, z])).fit(disp=0), [-0.75, 0.8])
    check(sm.OLS(ability, np.column_stack([one, z, g])).fit(), [0, 0.5, 0.4])
    design = np.column_stack([one, ability, g, g * ability, z])
    for answers, item in zip(study.responses.T, study.truth.iter_rows(named=True), strict=True):
        a, b, focal_a = item["slope"], item["difficulty"], item["slope"] * item["slope_ratio"]
        shift, direct = a * b - focal_a * (b + item["shift"]), 0.6 * (item["kind"] == "confounded")
        check(sm.Logit(answers, design).fit(disp=0), [-a * b, a, shift, focal_a - a, direct])


def test_the_true_effects_add_up_to_the_balanced_gap():
    study = simulate(150_000, 5, biased=2, impact=0.5, guessing=0.2, covariates=1, seed=3)
    weights, answers = itemfair.match(study, balance="overlap").weights, study.responses
    means = [np.average(answers[s], 0, weights[s]) for s in (study.is_focal, ~study.is_focal)]
    total = study.truth.select(pl.col("bias_effect") + pl.col("impact_effect")).to_series()
    np.testing.assert_allclose(means[0] - means[1], total, atol=0.01)


def test_guessing_and_skew_show_in_the_data():
    study = simulate(40_000, 10, guessing=0.3, skew=-1.5, covariates=0, seed=4)
    assert skew(study.abilities) == pytest.approx(-1.5, abs=0.1)
    assert study.responses[study.abilities < -4].mean() == pytest.approx(0.33, abs=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"biased": 20, "confounded": 6}, "26 items"),
        ({"biased": 2.5}, "biased is 2.5"),
        ({"n_people": 500, "n_focal": 100}, "either n_people"),
        ({"guessing": 1}, "guessing is 1"),
        ({"confounded": 2, "covariates": 0}, "need covariates"),
        ({"n_people": 10**9}, "2 billion"),
    ],
)
def test_impossible_designs_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        simulate(**options)
