"""Mantel-Haenszel and logistic regression, against difR, statsmodels and worked tables."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from detection.dif_cases import row, simulated, study_of, study_of_strata
from numpy.testing import assert_allclose

import itemfair
from itemfair.detection.observed.counts import count_by_anchor_score
from itemfair.detection.sizes import ets_sizes

METHODS = ["mh", "logistic"]


@pytest.mark.parametrize(
    ("name", "items", "group"), [("verbal", "S*", "Gender"), ("msatb", "Item*", "gender")]
)
@pytest.mark.parametrize(("purify", "tag"), [("none", ""), ("iterative", "_purified")])
def test_agrees_with_difr(shared, name, items, group, purify, tag):
    study = itemfair.load(shared / f"data/{name}.csv", items=items, group=group, focal=1)
    expected = pl.read_csv(shared / f"expected/{name}_observed.csv")
    mh, logistic = (itemfair.dif(study, method=m, purify=purify).table for m in METHODS)
    floored = mh["statistic"] == 0
    assert_allclose(
        mh["statistic"].filter(~floored), expected[f"mh{tag}_chi2"].filter(~floored), atol=1e-6
    )
    assert (expected[f"mh{tag}_chi2"].filter(floored) < 0.1).all()
    assert_allclose(mh["odds_ratio"], expected[f"mh{tag}_alpha"], atol=1e-6)
    assert_allclose(logistic["statistic"], expected[f"logistic{tag}_chi2"], atol=1e-6)
    if purify == "none":
        assert_allclose(mh["log_odds_ratio_se"] ** 2, expected["mh_var_log_alpha"], atol=1e-6)
        # difR's largest R-squared, 1 - exp(loglik)^(2 / n), becomes 1 where exp underflows.
        right = study.responses.mean(axis=0)
        null = study.n_people * (right * np.log(right) + (1 - right) * np.log1p(-right))
        largest = np.where(np.exp(null) > 0, 1, -np.expm1(2 * null / study.n_people))
        assert_allclose(logistic["delta_r2"] * largest, expected["logistic_delta_r2"], atol=1e-6)


def test_agrees_with_statsmodels_on_fixed_anchors():
    import statsmodels.api as sm

    study = simulated(biased=12, favours="both", slope_ratio=0.5, impact=-0.5)
    mh, logistic = (row(itemfair.dif(study, method=m, anchors="Q5:Q12")) for m in METHODS)
    answer, focal = study.responses[:, 0], study.groups
    score = study.responses[:, 4:].sum(axis=1) + answer
    cells = np.zeros((2, 2, 10))
    np.add.at(cells, (focal, 1 - answer, score), 1)
    pooled = sm.stats.StratifiedTable(cells[:, :, cells.sum(axis=(0, 1)) > 1])
    assert mh["effect"] == pytest.approx(-2.35 * pooled.logodds_pooled)
    assert mh["effect_se"] == pytest.approx(2.35 * pooled.logodds_pooled_se)
    assert mh["statistic"] == pytest.approx(pooled.test_null_odds(correction=True).statistic)

    design = np.column_stack([np.ones(len(score)), score, focal, score * focal])
    fits = [sm.Logit(answer, design[:, :k]).fit(disp=0) for k in (2, 3, 4)]
    assert logistic["uniform_statistic"] == pytest.approx(2 * (fits[1].llf - fits[0].llf))
    assert logistic["nonuniform_statistic"] == pytest.approx(2 * (fits[2].llf - fits[1].llf))
    assert logistic["effect"] == pytest.approx(fits[1].params[2])
    assert logistic["effect_se"] == pytest.approx(fits[1].bse[2], rel=1e-4)
    assert logistic["slope_gap"] == pytest.approx(fits[2].params[3])


def test_the_count_table_holds_ordinal_scores_and_no_blanks():
    rng = np.random.default_rng(0)
    responses = rng.integers(-1, 3, (1000, 12)).astype(np.int8)
    study = replace(simulated(), responses=responses, max_scores=np.full(12, 2))
    anchors = np.arange(12) % 3 > 0
    counts = count_by_anchor_score(study, anchors).counts
    expected = np.zeros_like(counts)
    for person, item in zip(*np.nonzero(responses >= 0), strict=True):
        score = responses[person, anchors | (np.arange(12) == item)].clip(0).sum()
        expected[item, score, study.groups[person], responses[person, item]] += 1
    assert_allclose(counts, expected)


def test_one_small_stratum_is_class_a_with_a_note():
    found = row(itemfair.dif(study_of_strata((7, 3, 5, 5)), method="mh", score="level"))
    assert found["effect"] == pytest.approx(-1.99, abs=0.005)
    assert (found["size"], found["ets_class"], found["flagged"]) == ("A", "A", False)
    assert "small sample" in found["note"]


def test_people_with_a_blank_score_are_left_out_and_counted():
    study = study_of_strata((30, 10, 20, 20), (15, 5, 0, 0))
    level = study.column("level").replace(1, None)
    result = itemfair.dif(
        study_of(study.responses, study.is_focal, level=level), method="mh", score="level"
    )
    assert row(result)["odds_ratio"] == pytest.approx(3)
    assert (row(result)["n_reference"], row(result)["n_focal"]) == (40, 40)
    assert "20 people" in result.remarks[0]


def test_an_infinite_odds_ratio_is_labelled_and_one_group_strata_change_nothing():
    plain, padded = (
        row(itemfair.dif(study_of_strata((12, 0, 8, 4), *extra), method="mh", score="level"))
        for extra in ([], [(0, 0, 0, 0), (2, 1, 0, 0), (0, 0, 1, 1), (1, 0, 0, 0)])
    )
    assert plain["effect"] == -np.inf
    assert "infinite" in plain["note"]
    assert all(plain[key] == padded[key] for key in ("effect", "statistic", "p", "size", "note"))


@pytest.mark.parametrize("method", METHODS)
def test_separation_does_not_clear_an_item(method):
    study = simulated(200, 40)
    responses = study.responses.copy()
    responses[:, 0] = study.is_focal | (np.random.default_rng(0).random(240) < 0.6)
    result = itemfair.dif(study_of(responses, study.is_focal), method=method)
    found = row(result)
    assert (found["flagged"], found["favours"], found["effect"]) == (True, "F", np.inf)
    assert found["size"].startswith("C")
    assert "separation" in found["note"]
    assert "infinite" in [text.get_text().strip() for text in result.plot().axes[0].texts]


def test_ets_classes_need_significance_beyond_one_for_c():
    delta, se = np.array([0.9, -1.2, 1.6, -1.6]), np.array([0.1, 0.1, 0.37, 0.36])
    assert ets_sizes(delta, se) == ["A", "B-", "B+", "C-"]


def test_crossing_curves_are_flagged_and_favour_neither_group():
    study = study_of_strata((100, 300, 200, 200), (200, 200, 200, 200), (300, 100, 200, 200))
    joint, uniform = (
        row(itemfair.dif(study, method="logistic", score="level", test=test))
        for test in ("joint", "uniform")
    )
    assert (joint["flagged"], joint["favours"], joint["df"]) == (True, None, 2)
    assert (uniform["flagged"], uniform["df"]) == (False, 1)


@pytest.mark.parametrize("method", METHODS)
def test_a_continuous_score_uses_everyone(method):
    study = simulated(1500, 1500, biased=2, bias=1.0, impact=-0.5)
    scored = study_of(study.responses, study.is_focal, ability=study.abilities)
    result = itemfair.dif(scored, method=method, score="ability", alpha=0.001)
    assert result.table["flagged"].to_list() == study.truth["biased"].to_list()
    assert any("bands" in remark for remark in result.remarks) == (method == "mh")
    assert result.comparisons[0].figures.profiles.axis == "ability"


@pytest.mark.parametrize("method", METHODS)
def test_swapping_the_groups_turns_the_effects_round(method):
    study = simulated(biased=3)
    one, other = (
        itemfair.dif(study_of(study.responses, focal), method=method).table
        for focal in (study.is_focal, ~study.is_focal)
    )
    assert_allclose(one["p"], other["p"], atol=1e-8)
    assert_allclose(one["effect"], -other["effect"], atol=1e-8)


def test_iterative_logit_removes_one_item_a_round():
    result = itemfair.dif(
        simulated(biased=3, bias=1.0), method="logistic", purify="iterative-logit"
    )
    anchors = result.history.group_by("round", maintain_order=True).agg(pl.sum("anchor"))["anchor"]
    assert anchors.to_list()[:4] == [12, 11, 10, 9]


@pytest.mark.parametrize("method", METHODS)
def test_a_pretest_item_is_tested_and_changes_no_other(method):
    study = simulated(biased=2)
    with_it = itemfair.dif(replace(study, pretest=("Q12",)), method=method).table
    without = itemfair.dif(study_of(study.responses[:, :11], study.is_focal), method=method).table
    assert_allclose(with_it["p"][:11], without["p"], atol=1e-8)
    assert with_it["p"][11] is not None


@pytest.mark.parametrize("n_items", [10, 20])
def test_the_delta_plot_says_when_a_test_is_too_short_for_it(n_items):
    result = itemfair.dif(simulated(n_items=n_items), method="delta")
    assert ("not thereby fair" in " ".join(result.remarks)) == (n_items == 10)
