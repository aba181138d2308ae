"""Data that break the assumptions of the latent test in ways that real tests do."""

import numpy as np
import polars as pl
import pytest
from helpers import assert_same_numbers, reload, shuffled

import itemfair
from itemfair import InputError

EXPLAINED = "DIF, but no bias once the groups are balanced"
UNCONFIRMED = "DIF that the balanced comparison neither confirms as bias nor explains"


def with_copies(seed, n_people=4_000):
    """Q2 and Q3 repeat Q1 nineteen times in twenty. No item is biased."""
    frame = itemfair.simulate(n_people, 16, impact=0.8, covariates=2, seed=seed).to_frame()
    slips = np.random.default_rng(seed).random((2, n_people)) < 0.05
    return frame.with_columns(
        Q2=frame["Q1"].to_numpy() ^ slips[0], Q3=frame["Q1"].to_numpy() ^ slips[1]
    )


def test_near_copies_of_an_item_are_named_and_not_called_biased():
    results = [itemfair.analyze(reload(with_copies(seed, 2_000))) for seed in range(6)]
    for pair in ("Q1 and Q2", "Q1 and Q3", "Q2 and Q3"):
        assert all(pair in result.remarks[0] for result in results)
    z = np.array([(each.table["uniform"] / each.table["uniform_se"])[:3] for each in results])
    assert abs(z.mean()) < 0.8
    assert 0.5 < z.std() < 1.5


def test_dependent_items_give_the_same_result_in_any_order():
    frame = with_copies(0, 1_000)
    mixed = shuffled(frame).select(reversed(frame.columns))
    assert_same_numbers(itemfair.dif(reload(frame)).table, itemfair.dif(reload(mixed)).table)


def test_two_unrelated_scales_are_called_so():
    one, other = (itemfair.simulate(3_000, 12, seed=seed).to_frame() for seed in (1, 2))
    frame = one.hstack(other.select(pl.col("^Q.*$").name.suffix("b")))
    as_one = reload(frame, scales={"all": "Q*"})
    assert "do not seem to measure one trait" in " ".join(itemfair.dif(as_one).remarks)


def test_covariates_that_act_through_their_product_are_no_bias():
    rng = np.random.default_rng(3)
    x = rng.normal(size=(6_000, 3))
    product = x[:, 0] * x[:, 1]
    is_focal = rng.logistic(size=6_000) < 0.7 * product
    logits = rng.normal(size=(6_000, 1)) + np.outer(product, np.arange(12) < 2)
    answers = (rng.logistic(size=(6_000, 12)) < logits) * 1
    columns = {f"Q{j}": answers[:, j] for j in range(12)} | {f"x{k}": x[:, k] for k in range(3)}
    frame = pl.DataFrame(columns).with_columns(group=np.where(is_focal, "focal", "reference"))
    assert itemfair.analyze(reload(frame)).table["note"][:2].to_list() == [EXPLAINED] * 2


def test_dif_is_not_explained_away_by_mere_loss_of_power():
    notes = pl.concat(
        itemfair.analyze(itemfair.simulate(822, biased=5, selection=1.5, seed=seed)).table["note"]
        for seed in range(15)
    )
    assert (notes == UNCONFIRMED).sum() > 3 * (notes == EXPLAINED).sum() + 3


def test_chance_differences_in_single_values_of_a_rating_are_no_imbalance():
    frame = itemfair.simulate(
        n_reference=720, n_focal=100, n_items=3, covariates=0, seed=0
    ).to_frame()
    unbalanced = 0
    for seed in range(10):
        ratings = np.random.default_rng(seed).integers(1, 6, size=(9, 820))
        rated = frame.with_columns(**{f"x{k}": column for k, column in enumerate(ratings)})
        unbalanced += bool(itemfair.match(reload(rated)).problems)
    assert unbalanced <= 1


def in_schools(seed, n_focal_schools):
    frame = itemfair.simulate(1_500, 12, covariates=1, seed=seed).to_frame()
    draws = np.random.default_rng(seed).integers([[30], [n_focal_schools]], size=(2, 1_500))
    school = np.where(frame["group"] == "focal", 100 + draws[1], draws[0])
    return reload(frame.with_columns(school=school), cluster="school")


@pytest.mark.parametrize("method", ["latent", "mh"])
def test_a_group_in_three_schools_keeps_the_error_rate(method):
    results = [itemfair.dif(in_schools(seed, 3), method=method) for seed in range(25)]
    assert (pl.concat(result.table["p"] for result in results) < 0.05).mean() < 0.07
    assert "in effect in 3.0 clusters" in results[0].remarks[0]


def test_a_group_in_one_school_is_refused():
    with pytest.raises(InputError, match="Group focal lies almost wholly in one cluster"):
        itemfair.analyze(in_schools(0, 1))


@pytest.mark.parametrize("label", ["1.{}", "9000000000000000{:03}"])
def test_labels_that_are_equal_as_numbers_stay_apart(label):
    frame = itemfair.simulate(600, 5, covariates=1, seed=4).to_frame()
    labelled = frame.with_columns(unit=pl.Series([label.format(k // 4 + 1) for k in range(600)]))
    assert itemfair.match(reload(labelled), sets="unit").sets.max() == 149
    assert reload(labelled, cluster="unit").design.clusters.max() == 149


def test_a_large_sample_may_have_scores_that_almost_nobody_has(monkeypatch):
    monkeypatch.setattr("itemfair.detection.latent.sample._PILOT_GROUP", 300)
    frame = itemfair.simulate(8_000, 8, covariates=1, seed=5).to_frame()
    row = pl.int_range(pl.len())
    rare = frame.with_columns(
        Q1=(row > 1) * 1, Q2=pl.when(row < 2).then(1).otherwise(2 * pl.col("Q2"))
    )
    assert itemfair.analyze(reload(rare)).table["bias_p"].null_count() == 0


def test_anchors_are_not_blamed_when_a_group_is_too_small_to_test():
    study = itemfair.simulate(n_reference=300, n_focal=6, covariates=1, seed=6)
    assert set(itemfair.analyze(study, anchors="Q1:Q5").table["verdict"]) == {"unbalanced"}


def test_a_group_that_can_only_guess_is_not_cleared_by_a_wide_error():
    found = []
    for seed in range(4):
        study = itemfair.simulate(4_000, 20, guessing=0.25, covariates=1, seed=seed)
        rng = np.random.default_rng(seed)
        knows = ~study.is_focal & (rng.logistic(size=4_000) < 1.5 * (study.abilities - 1.8))
        frame = study.to_frame().with_columns(Q1=(knows | (rng.random(4_000) < 0.25)) * 1)
        found.append(itemfair.dif(reload(frame)).table["flagged", "favours"].row(0))
    assert found == [(True, "reference")] * 4
