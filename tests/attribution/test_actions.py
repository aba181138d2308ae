"""Size, the three actions, the test of what balancing changed, camps and the groups' means."""

import numpy as np
import polars as pl
import pytest
from helpers import reload
from scipy.special import expit

import itemfair
from itemfair import InputError


def with_gaps(gaps, n_people, seed, *, tilts=0.0, mean=0.0, sd=1.0):
    """Items of slope 1.3 whose logits differ by `gaps` + `tilts` x ability for the focal half."""
    rng = np.random.default_rng(seed)
    focal = np.arange(n_people) % 2 == 1
    ability = np.where(focal, rng.normal(mean, sd, n_people), rng.normal(size=n_people))[:, None]
    logits = (
        1.3 * ability
        + np.linspace(-0.8, 0.8, len(gaps))
        + focal[:, None] * (gaps + tilts * ability)
    )
    frame = pl.from_numpy(
        1 * (rng.random(logits.shape) < expit(logits)), [f"Q{j + 1}" for j in range(len(gaps))]
    )
    return frame.with_columns(
        group=np.where(focal, "focal", "reference"), x=rng.normal(size=n_people)
    )


@pytest.fixture(scope="module")
def large():
    gaps, tilts = np.zeros((2, 12))
    gaps[:2], tilts[5] = (0.14, 0.5), 0.5
    return reload(with_gaps(gaps, 30_000, 1, tilts=tilts))


def test_a_real_but_small_difference_is_no_bias_and_stays_in_the_total(large):
    result = itemfair.analyze(large)
    table = result.table
    assert table.filter(action="review")["item"].to_list() == ["Q2", "Q6"]
    assert table["action", "size", "anchor"].row(0) == ("keep", "A", True)
    assert table["bias_p_adjusted"][0] < 0.05
    assert "too little" in result.sentences["Q1"]
    assert table["bias_rms"].gather([0, 1, 5]).to_numpy() == pytest.approx(
        [0.14, 0.5, 0.4], abs=0.08
    )
    assert result.test_level.bias.estimate == pytest.approx(table["bias_effect"].sum())


def test_no_negligible_size_gives_the_bare_test(large):
    default, bare = (itemfair.dif(large, negligible=size).table for size in (None, 0))
    assert bare["p"].to_list() == default["p"].to_list()
    assert (bare["flagged"] == (bare["p_adjusted"] < 0.05)).all()
    assert (default["flagged"][0], bare["action"][0]) == (False, "review")


def test_small_differences_on_every_item_put_no_anchor_in_doubt():
    study = reload(with_gaps(np.linspace(-0.13, 0.13, 8), 38_000, 2))
    result = itemfair.dif(study)
    assert (result.table["p"] < 0.05).sum() >= 4
    assert set(result.table["action"]) == {"keep"}
    assert not result.anchors_in_doubt


@pytest.mark.parametrize("size", [-0.1, float("nan"), "big", True])
def test_a_size_that_is_none_is_refused(large, size):
    with pytest.raises(InputError, match="negligible"):
        itemfair.analyze(large, negligible=size)


def test_methods_without_a_rule_on_size_refuse_one(large):
    with pytest.raises(InputError, match="negligible"):
        itemfair.dif(large, method="mh", negligible=0.2)
    with pytest.raises(InputError, match="negligible"):
        itemfair.analyze(large, procedure="wu2017", negligible=0.2)


@pytest.mark.parametrize("procedure", ["latent", "wu2017"])
def test_an_item_with_almost_no_data_is_not_cleared(procedure):
    frame = with_gaps(np.zeros(10), 4_000, 3)
    sparse = frame.with_columns(Q1=pl.when(pl.int_range(pl.len()) < 40).then("Q1"), Q11=1)
    result = itemfair.analyze(reload(sparse), procedure=procedure, adjust="bh")
    assert result.table["action"].gather([0, 10]).to_list() == ["undecided"] * 2
    assert (result.table["action"] == "keep").sum() >= 8
    assert result.sentences["Q1"].startswith(("Q1 is undecided", "Q1 could not be tested"))


def test_a_large_bias_is_almost_never_kept_even_where_it_is_not_found():
    gaps = 0.64 * (np.arange(12) < 2)
    studies = (reload(with_gaps(gaps, 300, seed)) for seed in range(25))
    actions = pl.concat(itemfair.dif(study).table["action"][:2] for study in studies)
    assert (actions == "undecided").sum() > 10
    assert (actions == "keep").sum() <= 1


def test_hidden_bias_needs_a_change_and_not_two_tests_either_side_of_the_level():
    frame = with_gaps(0.3 * (np.arange(10) < 2), 2_000, 4)
    table = itemfair.analyze(reload(frame), adjust="none", negligible=0).table
    for seed in range(12):
        noise = reload(frame.with_columns(x=np.random.default_rng(seed).normal(size=2_000)))
        alpha = table["dif_p"].min() * 0.9
        found = itemfair.analyze(noise, adjust="none", negligible=0, alpha=alpha).table
        assert "hidden_bias" not in found["verdict"]
        if "biased" in found["verdict"]:
            return
    pytest.fail("no bias test came out stronger than the test of DIF")


def test_the_test_of_change_holds_its_level_and_finds_what_background_hides():
    p = []
    for seed in range(8):
        study = itemfair.simulate(1_000, 12, covariates=2, selection=0, seed=seed)
        p += itemfair.analyze(study).table["change_p"].to_list()
    assert 0.35 < np.mean(p) < 0.62
    rng = np.random.default_rng(5)
    x = rng.normal(size=6_000)
    focal = rng.logistic(size=6_000) < x
    logits = 1.3 * rng.normal(size=(6_000, 1)) + np.outer(
        0.7 * (x - 0.83 * focal), np.arange(10) < 1
    )
    frame = pl.from_numpy(
        1 * (rng.logistic(size=logits.shape) < logits), [f"Q{j}" for j in range(10)]
    )
    frame = frame.with_columns(x=x, group=np.where(focal, "focal", "reference"))
    assert itemfair.analyze(reload(frame)).table["verdict", "action"].row(0) == (
        "hidden_bias",
        "review",
    )


def test_camps_are_named_with_the_result_under_each(tmp_path):
    study = reload(with_gaps(0.8 * (np.arange(8) % 2), 10_000, 6))
    result = itemfair.analyze(study)
    camps = result.camps.filter(test="bias")
    found = {
        tuple(camp.filter("member")["item"]): (
            tuple(camp.filter("flagged")["item"]),
            set(camp["favours"].drop_nulls()),
        )
        for camp in camps.partition_by("camp")
    }
    odd, even = study.items[::2], study.items[1::2]
    assert found == {odd: (even, {"focal"}), even: (odd, {"reference"})}
    assert result.anchors_in_doubt
    assert "keep" not in result.table["action"]
    assert "Q1, Q3, Q5, Q7" in " ".join(result.remarks)
    assert "The result under each camp" in (result.save(tmp_path) / "report.html").read_text()
    assert itemfair.read(tmp_path).camps.equals(result.camps)


def test_camps_give_no_hidden_bias_under_a_noise_covariate_and_no_verdict_on_a_bundle():
    for seed in range(4):
        study = reload(with_gaps(0.9 * (np.arange(10) % 2), 3_000, seed))
        result = itemfair.analyze(study, bundles={"one": "Q1", "other": "Q2"})
        assert result.table["change_p_adjusted"].min() > 0.01
        assert result.bundles["action"].to_list() != ["review"] * 2


@pytest.mark.parametrize("verb", [itemfair.dif, itemfair.analyze])
def test_nothing_is_kept_while_most_items_show_dif(verb):
    gaps = np.array([0, 0, 0, 0, -2, -1.3, 1.3, 2, 2.6])
    result = verb(reload(with_gaps(gaps, 8_000, 1)), bundles={"first": "Q1"})
    assert result.anchors_in_doubt
    assert "keep" not in result.table["action"]
    assert result.bundles["action"].to_list() == ["undecided"]
    assert abs(result.bundles["effect" if verb is itemfair.dif else "bias_effect"][0]) < 0.03


def test_the_omnibus_test_passes_over_what_is_negligible_in_every_group():
    frame = with_gaps(np.array([0.5, 1.5, *[0] * 6]), 6_000, 1)
    second = pl.when(pl.int_range(pl.len()) % 4 == 1).then(pl.lit("other")).otherwise("group")
    study = reload(frame.with_columns(group=second), focal=["focal", "other"])
    omnibus = itemfair.dif(study, negligible=1).omnibus
    assert omnibus["p_adjusted"][0] < 0.05
    assert omnibus.filter("flagged")["item"].to_list() == ["Q2"]


def test_a_camp_that_is_just_outvoted_still_keeps_the_others_from_being_cleared():
    result = itemfair.dif(reload(with_gaps(0.9 * (np.arange(11) % 2), 10_000, 7)))
    assert result.table["action"].to_list() == ["undecided", "review"] * 5 + ["undecided"]


def test_analyze_repeats_the_doubt_of_dif():
    rng = np.random.default_rng(8)
    x = rng.normal(size=8_000)
    logits = 1.3 * rng.normal(size=(8_000, 1)) + np.outer(x, np.arange(8) % 2)
    frame = pl.from_numpy(
        1 * (rng.logistic(size=logits.shape) < logits), [f"Q{j}" for j in range(8)]
    )
    study = reload(
        frame.with_columns(x=x, group=np.where(rng.logistic(size=8_000) < x, "focal", "reference"))
    )
    result = itemfair.analyze(study)
    assert itemfair.dif(study).anchors_in_doubt
    assert result.anchors_in_doubt
    assert any(remark.startswith("In the test of plain DIF") for remark in result.remarks)


def test_the_groups_means_and_sds_cover_the_truth_and_mirror_each_other():
    unit, z = np.sqrt((1 + 1.3**2) / 2), []
    for seed in range(30):
        frame = with_gaps(0.8 * (np.arange(10) < 2), 1_500, seed, mean=-0.6, sd=1.3)
        focal = itemfair.dif(reload(frame)).groups.row(1, named=True)
        assert 0 < focal["link_se"] < focal["mean_se"]
        z.append(
            [
                (focal["mean"] + 0.6 / unit) / focal["mean_se"],
                (focal["sd"] - 1.3 / unit) / focal["sd_se"],
            ]
        )
    assert np.abs(np.mean(z, axis=0)).max() < 0.5
    assert np.std(z, axis=0) == pytest.approx(0.9, abs=0.3)
    swapped = itemfair.dif(reload(frame, focal="reference")).groups
    assert swapped["mean", "mean_se"].row(1) == pytest.approx((-focal["mean"], focal["mean_se"]))
    assert swapped["sd"][0] == pytest.approx(focal["sd"])


def test_bounds_on_purification_ask_for_the_loop():
    small = reload(with_gaps(np.arange(8) < 1, 1_000, 9))
    result = itemfair.dif(small, min_anchors=4)
    assert result.settings["purify"] == "iterative"
    assert result.table.filter("flagged")["item"].to_list() == ["Q1"]
