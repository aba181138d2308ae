"""The numbers behind the pictures, against direct counts and known truth."""

import numpy as np
import polars as pl
import pytest
from report.report_cases import analysed, frame_of, study_of
from scipy.special import expit
from statsmodels.stats.proportion import proportion_confint

import itemfair
from itemfair.detection.detect import detect
from itemfair.detection.profiles import option_shares


def test_latent_curves_and_observed_means_follow_the_true_curves():
    rng = np.random.default_rng(1)
    focal = np.arange(30_000) % 2
    ability = rng.standard_normal(len(focal)) + 0.8 * (focal - 0.5)
    slopes, places = np.linspace(0.9, 1.8, 12), rng.permutation(np.linspace(-1, 1, 12))

    def expected(item, ability, group):
        logits = slopes[item] * (ability - places[item]) - 0.8 * (item == 0) * group
        return expit(logits) + (item == 1) * expit(logits - 1.5)

    chances = rng.random((12, len(focal)))
    scores = {f"Q{j}": 1 * (chances[j] < expected(j, ability, focal)) for j in range(12)}
    logits = slopes[1] * (ability - places[1])
    scores["Q1"] = 1 * (chances[1] < expit(logits)) + (chances[1] < expit(logits - 1.5))
    frame = pl.DataFrame(scores | {"group": focal})
    frame = frame.with_columns(Q2=pl.when(pl.int_range(pl.len()) % 3 > 0).then("Q2"))
    result = itemfair.dif(study_of(frame, focal=1, covariates=None))
    figures = result.comparisons[0].figures
    profiles = figures.profiles

    middle, inner = slice(2, -2), np.abs(profiles.points) < 2
    for item, group in np.ndindex(12, 2):
        truth = expected(item, profiles.points, group)
        assert profiles.lines[item, group, inner] == pytest.approx(truth[inner], abs=0.06)
        places_seen, means = (part[item, group, middle] for part in profiles.dots)
        assert means == pytest.approx(expected(item, places_seen, group), abs=0.045)
    totals, n_items = figures.totals, figures.n_summed
    truth = sum(expected(item, profiles.points, 1) for item in range(n_items))
    assert totals[1, inner] == pytest.approx(truth[inner], abs=0.15)


def test_latent_bands_part_where_the_uniform_test_says_so():
    result, tests, _ = detect(study_of(frame_of(2_000, 20, biased=8, bias=0.4)), "latent", {})
    profiles = result.figures.profiles
    low, high = profiles.bands
    room = np.maximum(low[:, 0] - high[:, 1], low[:, 1] - high[:, 0])
    curves = tests.fit.curves
    centres = (curves.centres - curves.means.mean()) / curves.unit
    apart = [np.interp(at, profiles.points, row) > 0 for at, row in zip(centres, room, strict=True)]
    assert 0 < sum(apart) < 20
    assert apart == (result.table["uniform"].abs() > 1.96 * result.table["uniform_se"]).to_list()


def test_observed_means_and_bands_are_the_counts_and_wilsons_interval():
    study = study_of(frame_of(n_items=8))
    result = itemfair.dif(study, method="mh", purify="none")
    profiles = result.comparisons[0].figures.profiles
    answers = study.responses[(study.responses.sum(axis=1) == 4) & study.is_focal, 2]
    assert profiles.lines[2, 1, 4] == pytest.approx(answers.mean())
    interval = proportion_confint(answers.sum(), len(answers), method="wilson")
    assert [limit[2, 1, 4] for limit in profiles.bands] == pytest.approx(interval)


def test_option_shares_are_weighted_and_hide_a_rare_answer():
    rng = np.random.default_rng(2)
    given = rng.choice(["one", "two", "three"], 1500).astype(object)
    given[:2] = "I am Sam", None
    frame = frame_of().with_columns(Q1=pl.Series(given.tolist()), w=rng.uniform(1, 5, 1500))
    found = option_shares(study_of(frame, key={"Q1": "two"}, weights="w"), 0)
    assert (set(found.options), found.key) == ({"one", "two", "three", "(other)"}, ("two",))
    focal = frame.filter(group="focal").drop_nulls("Q1")
    share = focal.filter(Q1="three")["w"].sum() / focal["w"].sum()
    assert found.shares[1, found.options.index("three")] == pytest.approx(share)
    assert found.shares.sum(axis=1) == pytest.approx(1)


def test_propensity_histograms_are_numpys():
    study, design = analysed().study, analysed().matching.design
    edges, shares = design.balance.histograms
    scores, weights = design.propensity[study.is_focal], design.overlap_weights[study.is_focal]
    for stage, each in zip(shares, (np.ones(len(scores)), weights), strict=True):
        assert stage[1] == pytest.approx(np.histogram(scores, edges, weights=each / each.sum())[0])
