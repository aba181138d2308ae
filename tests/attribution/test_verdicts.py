"""What holds for the verdicts of both procedures."""

import numpy as np
import polars as pl
import pytest
from helpers import assert_same_numbers, reload, shuffled
from scipy.stats import false_discovery_control

import itemfair
from itemfair import InputError
from itemfair.attribution.sensitivity import e_values
from itemfair.simulation.demo import demo_study

both = pytest.mark.parametrize("procedure", ["latent", "wu2017"])


@pytest.fixture(scope="module")
def frame():
    study = itemfair.simulate(
        1_500, 12, biased=2, bias=1, impact=0.3, covariates=2, categorical=True, seed=1
    )
    return study.to_frame()


@both
def test_row_order_item_order_and_item_names_change_nothing(frame, procedure):
    expected = itemfair.analyze(reload(frame), procedure=procedure).table
    mixed = shuffled(frame).select(reversed(frame.columns)).rename(lambda c: c.replace("Q", "Q_"))
    table = itemfair.analyze(reload(mixed), procedure=procedure).table
    assert_same_numbers(table.with_columns(pl.col("item").str.replace("_", "")), expected)


@both
def test_swapping_the_groups_flips_the_signs_only(frame, procedure):
    one, other = (
        itemfair.analyze(reload(frame, focal=label), procedure=procedure).table
        for label in ("focal", "reference")
    )
    same = ["item", "verdict", "favours", "dif_p", "bias_p", "impact_p"]
    assert_same_numbers(one[same], other[same])
    effects = ["bias_effect", "impact_effect", "raw_effect"]
    np.testing.assert_allclose(one[effects], -other[effects].to_numpy(), atol=1e-6)
    assert one["verdict"].is_in(["biased"]).sum() >= 1


@both
def test_impact_is_tested_on_unbiased_items_only_and_adjusted_among_them(frame, procedure):
    result = itemfair.analyze(reload(frame), procedure=procedure, adjust="bh")
    table = result.table
    biased = table["bias_p_adjusted"] < 0.05
    assert (table["verdict"].is_in(["biased", "hidden_bias"]) == biased).all()
    assert (table["impact_p"].is_null() == biased).all()
    assert (table["impact_effect"].is_null() == biased).all()
    fair = table.filter(~biased)
    np.testing.assert_allclose(fair["impact_p_adjusted"], false_discovery_control(fair["impact_p"]))
    assert ((fair["verdict"] == "impact") == (fair["impact_p_adjusted"] < 0.05)).all()
    assert result.summary["items"].sum() == 12


@both
def test_a_raw_p_below_the_level_is_no_finding_in_table_or_sentence(frame, procedure):
    first = itemfair.analyze(reload(frame), procedure=procedure, adjust="holm")
    row = first.table.filter(pl.col("bias_p_adjusted") > 0.05).sort("bias_p").row(0, named=True)
    alpha = min((row["bias_p"] + row["bias_p_adjusted"]) / 2, 0.9)
    result = itemfair.analyze(
        reload(frame), procedure=procedure, adjust="holm", alpha=alpha, anchors=first.anchors
    )
    again = result.table.filter(item=row["item"]).row(0, named=True)
    assert again["bias_p"] < alpha < again["bias_p_adjusted"]
    assert again["verdict"] in ("impact", "no_impact")
    assert "is biased" not in result.sentences[row["item"]]


@both
def test_an_item_that_everyone_gets_right_is_untestable_and_the_rest_stand(frame, procedure):
    table = itemfair.analyze(reload(frame.with_columns(Q13=1)), procedure=procedure).table
    assert table["verdict", "bias_p", "size"].row(12) == ("untestable", None, None)
    assert "same score" in table["note"][12]
    assert table["bias_p"].null_count() == 1


@both
def test_an_item_never_given_to_one_group_is_untestable(frame, procedure):
    changed = frame.with_columns(Q13=pl.when(pl.col("group") == "reference").then("Q1"))
    table = itemfair.analyze(reload(changed), procedure=procedure).table
    assert table["verdict", "anchor"].row(12) == ("untestable", False)
    assert "nobody in group focal" in table["note"][12]


@both
def test_a_focal_group_that_is_all_right_is_not_cleared(procedure):
    frame = itemfair.simulate(n_reference=600, n_focal=40, covariates=1, seed=2).to_frame()
    sixty = np.random.default_rng(0).random(640) < 0.6
    changed = frame.with_columns(Q1=((pl.col("group") == "focal") | sixty).cast(pl.Int8))
    row = itemfair.analyze(reload(changed), procedure=procedure).table.row(0, named=True)
    assert (row["verdict"], row["favours"]) == ("biased", "focal")
    assert 0.2 < row["bias_effect"] < 0.6
    assert "separation" in row["note"]


@both
def test_without_overlap_nothing_is_attributed(frame, procedure):
    rng = np.random.default_rng(0)
    changed = frame.with_columns(x3=(pl.col("group") == "focal") * 2 + rng.random(1_500))
    result = itemfair.analyze(reload(changed), procedure=procedure)
    assert set(result.table["verdict"]) == {"unbalanced"}
    assert result.table["favours"].null_count() == 12
    assert "do not overlap: x3" in result.table["note"][0]
    assert result.test_level is None


@both
def test_a_remaining_difference_gives_unbalanced_with_the_covariate_and_a_remedy(procedure):
    study = itemfair.simulate(1_500, 8, covariates=1, selection=2, seed=3)
    table = itemfair.analyze(study, procedure=procedure, max_reference=2, max_focal=1).table
    assert set(table["verdict"]) == {"unbalanced"}
    assert "on x1 (+" in table["note"][0]
    assert "Try" in table["note"][0]


@both
def test_a_tiny_group_gives_unbalanced(procedure):
    study = itemfair.simulate(n_reference=300, n_focal=15, covariates=1, seed=4)
    table = itemfair.analyze(study, procedure=procedure).table
    assert set(table["verdict"]) == {"unbalanced"}
    assert "effective size of group focal" in table["note"][0]


@both
def test_a_caliper_that_matches_nobody_gives_unbalanced(procedure):
    result = itemfair.analyze(itemfair.simulate(200, 6, seed=5), procedure=procedure, caliper=0)
    assert set(result.table["verdict"]) == {"unbalanced"}
    assert "unbalanced" in str(result)


@both
def test_without_covariates_it_points_to_dif(frame, procedure):
    with pytest.raises(InputError, match=r"impossible.*dif"):
        itemfair.analyze(reload(frame, covariates=None), procedure=procedure)


@pytest.mark.parametrize("seed", [2017, 1, 2])
def test_the_demo_shows_what_was_planted(seed):
    study = demo_study(seed)
    table = itemfair.analyze(study).table.with_columns(study.truth["planted"])
    verdicts = dict(table.group_by("planted").agg(pl.col("verdict").unique().sort()).rows())
    assert verdicts["bias"] == verdicts["non-uniform bias"] == ["biased"]
    assert verdicts["hidden bias"] == ["hidden_bias"]
    assert "impact" in verdicts["impact only"]
    confounded = table.filter(planted="confounded DIF")
    assert confounded["note"].str.contains("DIF, but no bias").all()


def test_e_values_follow_the_published_formula():
    # A risk ratio of 3.9 with a lower limit of 1.8 has E-values of 7.26 and 3.
    se = 2 * np.log(3.9 / 1.8) / 1.959964
    estimate, limit = e_values(np.array([2, -2, 0.1]) * np.log(3.9), np.full(3, se))
    np.testing.assert_allclose(estimate[:2], 7.263, atol=1e-3)
    np.testing.assert_allclose(limit, [3, 3, 1], atol=1e-5)
