"""No result depends on how tied people are allocated, or on how the data are written down."""

from itertools import permutations

import numpy as np
import polars as pl
import pytest
from helpers import assert_same_numbers, reload, shuffled
from scipy.spatial.distance import cdist

import itemfair
from itemfair.matching.mahalanobis import mahalanobis_sets
from itemfair.matching.ties import merge_near_ties, pool_ties

WITH_SETS = ["full", "pair", "mahalanobis", "strata"]
METHODS = [*WITH_SETS, "overlap", "adjustment"]
ANCHORS = [f"Q{number}" for number in range(1, 7)]


@pytest.fixture(scope="module")
def frame():
    """Two counts and a category, so that scores tie and neighbours are equidistant."""
    return (
        itemfair.simulate(500, 8, covariates=3, seed=1)
        .to_frame()
        .with_columns(
            pl.col("x1", "x2").round(),
            x3=pl.col("x3").round().sign().replace_strict({-1.0: "a", 0.0: "b", 1.0: "c"}),
            row=np.arange(500),
        )
    )


def in_other_units(frame):
    return frame.with_columns(
        x1=pl.col("x1") + 1,
        x2=2027.3 - pl.col("x2") / 7,
        x3=pl.col("x3").replace({"a": "z", "b": "m", "c": "k"}),
    )


def rewritten(frame):
    """Other units, names and orders of the covariates, an unused column, and another row order."""
    changed = in_other_units(frame).rename({"x1": "x9"}).with_columns(id=-pl.col("row"))
    return shuffled(changed.select(reversed(changed.columns)))


def by_row(frame, values):
    return values[np.argsort(frame["row"].to_numpy())]


def partition(labels):
    _, first, places = np.unique(labels, return_index=True, return_inverse=True)
    return np.where(labels < 0, -1, first[places]).tolist()


@pytest.mark.parametrize(
    ("procedure", "balance"),
    [*(("latent", each) for each in METHODS), *(("wu2017", each) for each in WITH_SETS)],
)
def test_units_unused_columns_and_row_order_change_no_result(frame, procedure, balance):
    one, other = (
        itemfair.analyze(reload(each), procedure=procedure, balance=balance).table
        for each in (frame, rewritten(frame))
    )
    assert_same_numbers(one, other)


def test_category_labels_do_not_choose_the_products_that_the_latent_test_holds():
    frame = itemfair.simulate(2_000, 8, covariates=2, categorical=True, seed=1).to_frame()
    labels = sorted(frame["x1"].unique())
    corner = pl.all_horizontal(pl.col("x1", "x2") == labels[-1], pl.col("group") == "focal")
    frame = frame.filter(~corner | (pl.int_range(pl.len()) % 5 == 0))
    renamed = frame.with_columns(pl.col("x1", "x2").replace(labels, labels[::-1]))
    assert_same_numbers(
        *(itemfair.analyze(reload(each), balance="overlap").table for each in (frame, renamed))
    )


@pytest.mark.parametrize("balance", WITH_SETS)
def test_another_item_or_focal_group_changes_no_test_of_the_paper(frame, balance):
    def table(study):
        result = itemfair.analyze(study, procedure="wu2017", balance=balance, anchors=ANCHORS)
        return result.table.filter(pl.col("item") != "Q0")["item", "uniform_p", "nonuniform_p"]

    longer = frame.with_columns(Q0=np.random.default_rng(0).integers(2, size=500))
    assert_same_numbers(table(reload(frame)), table(reload(longer, focal="reference")))


@pytest.mark.parametrize("weights", [None, "weight"])
@pytest.mark.parametrize(
    "options",
    [{"max_reference": 4, "max_focal": 2}, {"exact": "x3"}, *({"balance": m} for m in METHODS)],
    ids=str,
)
def test_weights_and_sets_ignore_how_the_data_are_written(frame, options, weights):
    frame = frame.with_columns(weight=np.random.default_rng(1).uniform(1, 3, 500))
    changed, longer = rewritten(frame), frame.with_columns(Q0=pl.col("row") % 2)
    one, other, third = (
        itemfair.match(reload(each, weights=weights), **options)
        for each in (frame, changed, longer)
    )
    np.testing.assert_allclose(by_row(changed, other.weights), one.weights, atol=1e-8)
    np.testing.assert_allclose(third.weights, one.weights, atol=1e-8)
    if one.sets is not None:
        recoded = itemfair.match(reload(in_other_units(frame), weights=weights), **options)
        assert partition(recoded.sets) == partition(one.sets)


@pytest.mark.parametrize("balance", ["full", "pair", "mahalanobis"])
def test_groups_of_equal_size_may_be_renamed(frame, balance):
    equal = frame.filter(pl.int_range(pl.len()).over("group") < 150)
    renamed = equal.with_columns(pl.col("group").replace({"reference": "a"}))
    one, other = (itemfair.match(reload(each), balance=balance) for each in (equal, renamed))
    np.testing.assert_allclose(one.weights, other.weights, atol=1e-9)


@pytest.mark.parametrize("balance", ["pair", "mahalanobis"])
def test_tied_people_share_the_weight_of_their_pairs(frame, balance):
    result = itemfair.match(reload(frame), balance=balance)
    people = frame.with_columns(weight=result.weights, paired=result.sets >= 0)
    share = pl.col("paired").mean().over("group", "x1", "x2", "x3")
    np.testing.assert_allclose(people["weight"], people.select(share / 2).to_series())
    assert set(np.bincount(result.sets[result.sets >= 0])) == {2}


def test_where_every_tie_holds_both_groups_the_paper_conditions_on_the_covariates():
    frame = itemfair.simulate(900, 6, covariates=2, categorical=True, seed=2).to_frame()
    study = reload(frame.with_columns(cell=pl.concat_str("x1", "x2")))
    matched, exact = (
        itemfair.analyze(study, procedure="wu2017", **options).table["item", "bias_b2", "bias_p"]
        for options in ({"max_reference": 4, "max_focal": 2}, {"sets": "cell"})
    )
    assert_same_numbers(matched, exact)


def test_a_tie_joins_its_nearest_partner_and_chains_nothing():
    scores = np.array([0, 0, 0, 3, 3, 4, 4, 4, 9.0])
    is_focal = np.array([1, 1, 0, 0, 0, 1, 1, 0, 0], dtype=bool)
    sets = np.array([0, 1, 0, 1, 2, 2, 3, 3, -1])
    strata = pool_ties(sets, np.unique(scores, return_inverse=True)[1], is_focal, scores)
    assert strata.tolist() == [0, 0, 0, 1, 1, 1, 1, 1, -1]


def test_values_on_either_side_of_a_rounding_boundary_tie():
    merged = merge_near_ties(np.array([0.25 + 1e-15, 0.1, 0.25 - 1e-15]), 1e-12)
    assert merged[0] == merged[2] != merged[1]


def test_people_beyond_doubt_about_their_group_get_no_overlap_weight(frame):
    apart = (pl.col("group") == "reference") & (pl.col("row") < 60)
    changed = frame.with_columns(x3=pl.when(apart).then(pl.lit("d")).otherwise("x3"))
    result = itemfair.match(reload(changed), balance="overlap")
    assert ((result.weights == 0) == (changed["x3"] == "d").to_numpy()).all()


def test_neighbours_that_only_a_sign_tells_apart_are_treated_alike():
    frame = pl.DataFrame(
        {"group": ["focal"] * 3 + ["reference"] * 4, "x1": [0, 0, 0, -1, -1, 1, 1]}
    ).with_columns(Q1=np.arange(7) % 2, Q2=np.arange(7) // 4)
    weights = itemfair.match(reload(frame), balance="mahalanobis").weights
    np.testing.assert_allclose(weights[3:], 3 / 8)


def test_mahalanobis_pairs_on_one_covariate_do_not_cross():
    study = itemfair.simulate(400, 4, covariates=1, seed=3)
    result = itemfair.match(study, balance="mahalanobis")
    order = np.argsort(result.propensity)
    order = order[result.sets[order] >= 0]
    sets, is_focal = result.sets[order], study.is_focal[order]
    assert sets[is_focal].tolist() == sets[~is_focal].tolist()


@pytest.mark.parametrize("caliper", [0.15, np.inf])
def test_mahalanobis_pairs_are_most_then_nearest_then_nearest_in_propensity(caliper):
    rng, is_focal = np.random.default_rng(4), np.arange(10) < 4
    choices = np.array(list(permutations(range(4, 10), 4)))
    for _ in range(60):
        x = rng.integers(4, size=(10, 2)) * 1.0
        scores = 1 / (1 + np.exp(1 - x @ [0.37, 0.21]))
        within = np.vstack([x[side] - x[side].mean(axis=0) for side in (is_focal, ~is_focal)])
        distances = cdist(x, x, "mahalanobis", VI=np.linalg.inv(np.cov(within.T, ddof=0)))
        gaps = np.abs(scores[:, None] - scores)
        costs = np.array([-np.ones_like(gaps), distances, gaps**2]) * (gaps <= caliper)
        best = min(costs[:, np.arange(4), choices].sum(axis=2).round(8).T.tolist())
        sets = mahalanobis_sets(x, scores, is_focal, None, caliper)[0]
        together = np.triu((sets[:, None] == sets) & (sets >= 0), 1)
        assert costs[:, together].sum(axis=1) == pytest.approx(best, abs=1e-7)


def test_counting_attempts_from_zero_changes_nothing_in_mathexam(shared):
    frame = pl.read_csv(shared / "data" / "mathexam14w.csv")
    options = {"items": "quad:lagrange", "covariates": "tests,gender,study,semester,attempt"}
    one, other = (
        itemfair.analyze(reload(each, focal=2, **options), procedure="wu2017").table
        for each in (frame, frame.with_columns(pl.col("attempt") - 1))
    )
    assert_same_numbers(one, other)
