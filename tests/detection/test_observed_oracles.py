"""The observed-score methods against frozen R output, statsmodels and published values."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from detection.dif_cases import row, study_of_strata
from numpy.testing import assert_allclose
from scipy.special import ndtri

import itemfair

R = json.loads((Path(__file__).parents[1] / "oracles/observed.json").read_text())
FRAME = pl.DataFrame(R["data"])
ITEMS = FRAME.select("^Q.*$").to_numpy()


@cache
def study(design=None):
    frame, options = FRAME, {}
    if design == "linearised":
        options = {"weights": "weight", "strata": "stratum", "cluster": "school"}
    elif design == "fay":
        factors = np.array(R["fay_factors"])[FRAME["school"].to_numpy() - 1]
        weights = factors * FRAME["weight"].to_numpy()[:, None]
        frame = frame.with_columns(**{f"rep{k}": column for k, column in enumerate(weights.T)})
        options = {"weights": "weight", "replicates": "rep*", "fay": 0.5}
    return itemfair.load(frame, items="Q*", group="focal", focal=1, **options)


def unpurified(loaded, method):
    return itemfair.dif(loaded, method=method, purify="none")


# R refits every replicate, and itemfair applies the replicates to the linearised estimate.
@pytest.mark.parametrize(("design", "tolerance"), [("linearised", 1e-3), ("fay", 0.02)])
def test_regressions_agree_with_svyglm_and_svyolr(design, tolerance):
    result = unpurified(study(design), "logistic")
    for item, name, column in (
        ("Q1", "binary", "effect"),
        ("Q2", "ordinal", "effect"),
        ("Q3", "slope", "slope_gap"),
    ):
        estimate, se = R[design][name]
        assert row(result, item)[column] == pytest.approx(estimate, abs=1e-5)
        assert row(result, item)[f"{column}_se"] == pytest.approx(se, rel=tolerance)


def test_the_design_based_p_is_near_that_of_the_working_likelihood_ratio():
    result = unpurified(study("linearised"), "logistic")
    # R takes the design effect at the larger model, so compare on the scale of z.
    z = ndtri(np.array([row(result)["uniform_p"], R["working_lrt_p"]]) / 2)
    assert z[0] == pytest.approx(z[1], rel=0.1)
    assert "20 degrees of freedom" in " ".join(result.remarks)


@pytest.mark.parametrize("design", ["linearised", "fay"])
def test_the_odds_ratio_agrees_with_replicate_estimates(design):
    found, (estimate, se) = row(unpurified(study(design), "mh")), R["log_odds_ratio"]
    assert np.log(found["odds_ratio"]) == pytest.approx(estimate)
    assert found["log_odds_ratio_se"] == pytest.approx(se, rel=0.02)
    assert found["statistic"] ** 0.5 == pytest.approx(abs(estimate) / se, rel=0.1)  # score, Wald


def test_gmh_agrees_with_mantelhaen_test_for_two_groups_and_three():
    three = itemfair.load(FRAME, items="Q*", group="origin", reference=0, focal=[1, 2])
    several = unpurified(three, "gmh")
    for table, name in ((unpurified(study(), "gmh").table, "gmh"), (several.omnibus, "gmh_three")):
        assert_allclose(table.select("statistic", "df").to_numpy().T, R[name], atol=1e-7)
    assert (table["n_reference"] + table["n_focal"] == FRAME.height).all()
    assert several[2].table["df"].to_list() == R["gmh"][1]
    assert "omnibus" in str(several)


def test_sibtest_agrees_with_mirt():
    table = unpurified(study(), "sibtest").table
    assert_allclose(-table["effect"], R["sibtest"]["beta"], atol=1e-8)
    assert_allclose(table["effect_se"], R["sibtest"]["se"], atol=1e-8)


def test_crossing_sibtest_agrees_with_mirt_where_its_rounding_moves_no_score():
    table = unpurified(study(), "crossing-sibtest").table
    same = table.select((pl.col("crossing_score") % 1 < 0.5).fill_null(True)).to_series().to_numpy()
    assert same.sum() >= 5
    assert table.filter(same)["crossing_score"].count() >= 1
    for column, name in (
        ("statistic", "statistic"),
        ("crossing_beta", "beta"),
        ("p", "p"),
    ):
        assert_allclose(table[column].filter(same), np.array(R["crossing"][name])[same], atol=1e-7)
    assert table.filter(item="Q3").select("flagged", "favours").row(0) == (True, None)


def test_mantels_test_and_the_mean_difference_by_hand():
    found = row(unpurified(study(), "mh"), "Q2")
    item, focal, total = ITEMS[:, 1], FRAME["focal"].to_numpy() == 1, ITEMS.sum(axis=1)
    excess = variance = difference = matched = 0
    for score in np.unique(total):
        y, f = item[total == score], focal[total == score]
        if f.any() and not f.all():
            excess += y[f].sum() - f.sum() * y.mean()
            variance += f.sum() * (~f).sum() * y.var(ddof=1) / len(y)
            difference += f.sum() * (y[f].mean() - y[~f].mean())
            matched += f.sum()
    sd = np.sqrt(sum(item[g].var() * g.sum() for g in (focal, ~focal)) / (len(item) - 2))
    assert found["statistic"] == pytest.approx(excess**2 / variance)
    assert found["mean_difference"] == pytest.approx(difference / matched)
    assert found["effect"] == pytest.approx(difference / matched / sd)


def test_cumulative_logit_agrees_with_statsmodels():
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    total, focal = ITEMS.sum(axis=1), FRAME["focal"].to_numpy()
    terms = np.column_stack([total, focal, total * focal])
    fits = [OrderedModel(ITEMS[:, 1], terms[:, :k], distr="logit") for k in (1, 2, 3)]
    fits = [model.fit(method="bfgs", disp=0, gtol=1e-7) for model in fits]
    found = row(unpurified(study(), "logistic"), "Q2")
    assert found["statistic"] == pytest.approx(2 * (fits[2].llf - fits[0].llf), abs=1e-4)
    assert found["effect"] == pytest.approx(fits[1].params[1], abs=1e-4)
    assert found["effect_se"] == pytest.approx(fits[1].bse[1], rel=1e-3)


@pytest.mark.parametrize("thin", [[], [(2, 1, 1, 2), (1, 3, 2, 1)]])
def test_breslow_day_agrees_with_statsmodels(thin):
    from statsmodels.stats.contingency_tables import StratifiedTable

    strata = [(30, 70, 45, 40), (60, 50, 40, 45), (80, 20, 30, 25), *thin]
    expected = StratifiedTable([np.reshape(s, (2, 2)) for s in strata]).test_equal_odds(adjust=True)
    found = row(itemfair.dif(study_of_strata(*strata), method="breslow-day", score="level"))
    assert found["unpooled_statistic"] == pytest.approx(expected.statistic)
    assert (found["df"], found["flagged"], found["favours"]) == (2, True, None)
    if not thin:
        assert found["p"] == pytest.approx(expected.pvalue)


def test_the_delta_plot_measures_from_the_major_axis():
    binary = [0, 2, 4, 5, 6, 7]
    loaded = itemfair.load(FRAME, items=[f"Q{j + 1}" for j in binary], group="focal", focal=1)
    deltas = np.array(
        [13 - 4 * ndtri(loaded.responses[loaded.groups == g].mean(0)) for g in (0, 1)]
    )
    (xx, xy), (_, yy) = np.cov(deltas)
    slope = (yy - xx + np.sqrt((yy - xx) ** 2 + 4 * xy**2)) / (2 * xy)
    x, y = deltas - deltas.mean(axis=1, keepdims=True)
    assert_allclose(
        unpurified(loaded, "delta").table["effect"], (slope * x - y) / np.hypot(slope, 1)
    )


@pytest.mark.parametrize(
    ("name", "items", "group"), [("verbal", "S*", "Gender"), ("msatb", "Item*", "gender")]
)
def test_std_agrees_with_difr(shared, name, items, group):
    loaded = itemfair.load(shared / f"data/{name}.csv", items=items, group=group, focal=1)
    expected = pl.read_csv(shared / f"expected/{name}_observed.csv")["std_p_dif"]
    assert_allclose(unpurified(loaded, "std").table["effect"], expected, atol=1e-8)


@pytest.mark.parametrize(
    ("method", "published"), [("mh", 12.4456), ("logistic", 14.7603), ("sibtest", 12.7130)]
)
def test_the_published_values_of_msatb(shared, method, published):
    """The value for SIBTEST is that of mirt 1.46.1, which does not give the published 14.1465."""
    loaded = itemfair.load(shared / "data/msatb.csv", items="Item*", group="gender", focal=1)
    assert row(unpurified(loaded, method), "Item49")["statistic"] == pytest.approx(
        published, abs=1e-4
    )


def test_the_published_values_of_promis_anxiety(shared):
    loaded = itemfair.load(shared / "data/promis_anxiety.csv", items="R*", group="gender", focal=1)
    result = unpurified(loaded, "logistic")
    found = [row(result, item)["statistic"] for item in ("R6", "R7", "R19", "R20")]
    assert_allclose(found, [13.8917, 9.3795, 9.0748, 10.6796], atol=2e-4)
    assert result.table["converged"].all()
