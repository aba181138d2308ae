"""The observed-score methods against difR's frozen output on simulated data: see oracles/difr.R."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import itemfair

R = json.loads((Path(__file__).parents[1] / "oracles/difr.json").read_text())
OPTIONS = {
    "none": {"purify": "none"},
    "iterative": {"purify": "iterative"},
    "holm": {"purify": "iterative", "adjust": "holm"},
    "anchors": {"anchors": "Q7:Q12"},
    "score": {"score": "outside"},
}
both_data_sets = pytest.mark.parametrize("name", ["small", "large"])


def answers(name):
    return np.array([list(map(int, person)) for person in R[name]["data"]["answers"]])


@cache
def study(name):
    items = {f"Q{j + 1}": column for j, column in enumerate(answers(name).T)}
    frame = pl.DataFrame(R[name]["data"]).drop("answers").with_columns(**items)
    focal = [1, 2] if name == "three" else 1
    return itemfair.load(frame, items="Q*", group="group", reference=0, focal=focal)


def run(name, method, way="none", **options):
    return itemfair.dif(study(name), method=method, **OPTIONS[way], **options)


def numbers(expected):
    """difR gives nothing for an anchor that was named, and that becomes NaN."""
    return {key: np.array(values, dtype=float) for key, values in expected.items()}


def assert_close(found, expected, atol=1e-9, where=True):
    found, expected = np.asarray(found), np.asarray(expected)
    compared = np.broadcast_to(where, expected.shape)
    assert compared.any()
    assert_allclose(found[compared], expected[compared], rtol=0, atol=atol, equal_nan=False)


def assert_same_flags(table, expected):
    assert table.filter("flagged")["item"].to_list() == [f"Q{j:.0f}" for j in expected["flagged"]]


def assert_same_rounds(result, expected):
    rounds = result.history.group_by("round", maintain_order=True).agg("suspect")["suspect"]
    assert rounds.to_list() == expected["suspects"].astype(bool).tolist()
    assert result.table["anchor"].to_list() == (expected["suspects"][-1] == 0).tolist()


@both_data_sets
def test_purification_changes_the_suspects_in_these_data(name):
    for runs in (R[name]["mh"], R[name]["logistic"]["joint"], R["three"]["gmh"]):
        first, *_, last = runs["iterative"]["suspects"]
        assert first != last
        assert sum(last) >= 3


@both_data_sets
@pytest.mark.parametrize("way", OPTIONS)
def test_mantel_haenszel(name, way):
    result, expected = run(name, "mh", way), numbers(R[name]["mh"][way])
    table, tested = result.table, ~np.isnan(expected["statistic"])
    assert_close(table["odds_ratio"], expected["odds_ratio"], where=tested)
    assert_close(table["effect"], -2.35 * np.log(expected["odds_ratio"]), where=tested)
    assert_close(table["effect_se"], 2.35 * expected["log_variance"] ** 0.5, where=tested)
    same = tested & ~floored(name, table, way)
    assert_close(table["statistic"], expected["statistic"], where=same)
    assert_close(table["p"], expected["p"], where=same)
    if way == "anchors":  # itemfair tests them too, so it adjusts for more tests
        return
    assert_same_flags(table, expected)
    # Benjamini-Hochberg can pass a floored item's p down to those with smaller ones.
    unaffected = expected["p_adjusted"] < expected["p"][~same].min(initial=np.inf)
    assert_close(table["p_adjusted"], expected["p_adjusted"], where=unaffected)
    if "suspects" in expected:
        assert_same_rounds(result, expected)


def floored(name, table, way):
    """Check that the chi-square is 0 just where the correction of 0.5 exceeds the departure."""
    items, focal = answers(name), np.array(R[name]["data"]["group"])
    anchors = table["anchor"].to_numpy()
    departures = []
    for item, is_anchor in zip(items.T, anchors, strict=True):
        score = items[:, anchors].sum(axis=1) + item * (not is_anchor)
        if way == "score":
            score = np.array(R[name]["data"]["outside"])
        means = np.bincount(score, item) / np.bincount(score).clip(1)
        departures.append(focal @ (item - means[score]))
    within = np.abs(departures) < 0.5
    assert (table["statistic"] == 0).to_list() == within.tolist()
    return within


def test_difr_does_not_floor_the_continuity_correction():
    unfloored = [
        np.array(R[name]["mh"][way]["statistic"])[floored(name, run(name, "mh", way).table, way)]
        for name in ("small", "large")
        for way in ("none", "iterative")
    ]
    assert 0 < np.concatenate(unfloored).min() <= np.concatenate(unfloored).max() < 0.005


def underflows(name):
    """Where difR takes the largest possible R-squared as 1, and what that really is."""
    items = answers(name)
    right = items.mean(axis=0)
    null = right * np.log(right) + (1 - right) * np.log1p(-right)
    return np.exp(len(items) * null) == 0, -np.expm1(2 * null)


@both_data_sets
@pytest.mark.parametrize("way", ["none", "iterative"])
@pytest.mark.parametrize("test", ["joint", "uniform", "nonuniform"])
def test_logistic_regression(name, way, test):
    result = run(name, "logistic", way, test=test)
    table, expected = result.table, numbers(R[name]["logistic"][test][way])
    for column in ("statistic", "p", "p_adjusted"):
        assert_close(table[column], expected[column], atol=1e-8)
    assert_same_flags(table, expected)
    if way == "iterative":
        assert_same_rounds(result, expected)

    term = "effect" if test == "uniform" else "slope_gap"
    assert_close(table[term], expected["coefficient"], atol=1e-6)
    # glm takes its errors from the iteration before the last.
    assert_allclose(table[f"{term}_se"], expected["se"], rtol=5e-4)

    cox_snell, largest = underflows(name)
    assert cox_snell.any() == (name == "large")
    assert_close(table["delta_r2"] * np.where(cox_snell, largest, 1), expected["delta_r2"])


@both_data_sets
@pytest.mark.parametrize("way", ["anchors", "score"])
def test_logistic_regression_on_a_given_score(name, way):
    table, expected = run(name, "logistic", way).table, numbers(R[name]["logistic"][way])
    tested = ~np.isnan(expected["statistic"])
    assert_close(table["statistic"], expected["statistic"], atol=1e-8, where=tested)
    assert table["statistic"].null_count() == 0


@both_data_sets
@pytest.mark.parametrize("way", ["none", "anchors", "score"])
def test_standardisation(name, way):
    assert_close(run(name, "std", way).table["effect"], R[name]["std"][way])


@pytest.mark.parametrize("way", ["none", "iterative"])
def test_generalised_mantel_haenszel_on_three_groups(way):
    table, expected = run("three", "gmh", way).omnibus, numbers(R["three"]["gmh"][way])
    for column in ("statistic", "p", "p_adjusted"):
        assert_close(table[column], expected[column])
    assert_same_flags(table, expected)
    if way == "iterative":
        assert table["anchor"].to_list() == (expected["suspects"][-1] == 0).tolist()


@both_data_sets
def test_breslow_day_unpooled_is_difrs_less_tarones_correction(name):
    table, expected = run(name, "breslow-day").table, numbers(R[name]["breslow_day"])
    rounding = 5e-5  # difR keeps four decimals
    assert expected["tarone"].max() > 100 * rounding
    assert_close(table["unpooled_statistic"], expected["statistic"] - expected["tarone"], rounding)


def beside_an_empty_score(name, table):
    """Items for which SIBTEST uses a score next to one that a group lacks. mirt puts 0 there."""
    items, group = answers(name), R[name]["data"]["group"]
    anchors, found = table["anchor"].to_numpy(), []
    for item, is_anchor in zip(items.T, anchors, strict=True):
        score = items[:, anchors].sum(axis=1) - item * is_anchor
        counts = np.zeros((score.max() + 1, 2, 2))
        np.add.at(counts, (score, group, item), 1)
        fewest = counts.sum(axis=2).min(axis=1)
        used = (fewest >= 6) & counts.all(axis=(1, 2))
        found.append((used[1:-1] & (fewest[:-2] * fewest[2:] == 0)).any())
    return np.array(found)


@both_data_sets
@pytest.mark.parametrize("way", ["none", "anchors"])
def test_sibtest_has_the_opposite_sign_and_differs_only_beside_an_empty_score(name, way):
    table, expected = run(name, "sibtest", way).table, numbers(R[name]["sibtest"][way])
    same = ~beside_an_empty_score(name, table)
    assert same.mean() >= 0.75
    assert_close(table["effect_se"], expected["se"])
    assert_close(-table["effect"], expected["beta"], where=same)
    for column in ("statistic", "p"):
        assert_close(table[column], expected[column], where=same)
    gaps = np.abs(table["effect"].to_numpy() + expected["beta"])[~same]
    assert ((gaps > 1e-6) & (gaps < 0.002)).all()


@both_data_sets
def test_crossing_sibtest_where_mirts_rounding_moves_no_score(name):
    table, expected = run(name, "crossing-sibtest").table, numbers(R[name]["crossing"])
    unmoved = [x is None or float(f"{x:.1g}") // 1 == x // 1 for x in table["crossing_score"]]
    same = unmoved & ~beside_an_empty_score(name, table)
    assert same.mean() > 0.5
    assert name == "small" or (expected["df"][same] == 2).sum() >= 3
    assert_close(table["crossing_beta"], expected["beta"], where=same)
    for column in ("statistic", "df", "p"):
        assert_close(table[column], expected[column], where=same)


@both_data_sets
def test_delta_plot(name):
    table, expected = run(name, "delta").table, R[name]["delta"]
    assert_close(table["delta_reference"], expected["reference"])
    assert_close(table["delta_focal"], expected["focal"])
    assert_close(table["effect"], expected["distance"])
