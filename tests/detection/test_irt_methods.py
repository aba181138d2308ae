"""What holds for every method that compares item parameters."""

from dataclasses import replace

import numpy as np
import pytest
from detection.dif_cases import row, simulated, study_of
from irt.irt_cases import draw
from numpy.testing import assert_allclose

import itemfair
from itemfair.data.study import SurveyDesign
from itemfair.irt import nested

WALD = ["lord", "raju", "rmsd"]
NEW = [*WALD, "irt-lr"]
IS_FOCAL = np.arange(3000) % 2 == 1


def booklet_answers():
    """Mixed items in three booklets. The focal group is lower, and Q1 and Q2 favour it."""
    ability = np.random.default_rng(5).normal(size=3000) - 0.8 * IS_FOCAL
    n_scores = [4, 2] * 6
    answers = draw(3000, n_scores, ability=ability).astype(float)
    answers[:, :2] = draw(3000, n_scores, ability=ability + 0.8 * IS_FOCAL)[:, :2]
    answers[np.arange(3000)[:, None] % 3 == np.arange(12) // 4] = np.nan
    return answers


@pytest.mark.parametrize("method", [*NEW, "areas"])
def test_bias_is_found_in_ordinal_booklets_and_a_pretest_item_never_anchors(method):
    study = replace(study_of(booklet_answers(), IS_FOCAL), pretest=("Q12",))
    result = itemfair.dif(study, method=method, alpha=0.01)
    assert result.table.filter("flagged").select("item", "favours").rows() == [
        ("Q1", "F"),
        ("Q2", "F"),
    ]
    assert result.table["n_focal"].to_list() == [1000] * 12
    assert row(result, "Q12")["p"] is not None
    assert not result.history.filter(item="Q12")["anchor"].any()
    assert result.settings["model"] == "graded"


@pytest.mark.parametrize("method", NEW)
def test_order_does_not_matter_and_swapping_groups_turns_the_sign(method):
    answers, rows = booklet_answers(), np.random.default_rng(0).permutation(3000)
    one, shuffled, swapped = (
        itemfair.dif(study_of(*data), method=method).table
        for data in [
            (answers, IS_FOCAL),
            (answers[rows, ::-1], IS_FOCAL[rows]),
            (answers, ~IS_FOCAL),
        ]
    )
    assert_allclose(one["p"], shuffled["p"].reverse(), atol=2e-3)
    assert_allclose(one["p"], swapped["p"], atol=0.02)
    assert (swapped["effect"][:2] < 0).all()


@pytest.mark.parametrize("method", NEW)
@pytest.mark.parametrize("categories", [2, 4])
def test_swapping_the_groups_changes_no_round_of_purification(method, categories):
    study = simulated(700, 250, 8, biased=2, bias=1.0, impact=-0.7, categories=categories)
    one, swapped = (
        itemfair.dif(study_of(study.responses, focal), method=method)
        for focal in (study.is_focal, ~study.is_focal)
    )
    assert not one.table["anchor"].all()
    assert one.table["flagged", "anchor"].equals(swapped.table["flagged", "anchor"])
    assert_allclose(*(np.log(each.history["p"]) for each in (one, swapped)), atol=0.01)


@pytest.mark.parametrize("method", NEW)
def test_fair_items_are_suspect_at_the_stated_rate_in_a_lower_group(method):
    studies = (simulated(600, 300, 15, impact=-1, seed=seed) for seed in range(30))
    p = np.concatenate([itemfair.dif(s, method=method, purify="none").table["p"] for s in studies])
    assert 0.02 < np.mean(p < 0.05) < 0.08
    assert np.nanmean(p) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("method", [*NEW, "areas"])
def test_sparse_scores_are_merged_and_hopeless_items_are_untestable(method):
    answers = draw(3000, [4] * 7).astype(float)
    answers[IS_FOCAL, 0] = answers[IS_FOCAL, 0].clip(0, 2)
    answers[IS_FOCAL, 1] = 3
    answers[np.flatnonzero(IS_FOCAL)[4:], 2] = np.nan
    table = itemfair.dif(study_of(answers, IS_FOCAL), method=method).table
    assert table["note"][:3].to_list() == [
        "rare scores were merged: 2-3",
        "untestable: in group F, everyone scored 3",
        "untestable: in group F, only 4 answered it",
    ]
    assert table["p"].is_null().to_list() == [False, True, True] + [False] * 4


@pytest.mark.parametrize("method", NEW)
def test_a_lone_anchor_has_no_test(method):
    table = itemfair.dif(simulated(), method=method, anchors="Q3").table
    assert table.filter(table["p"].is_null())["item"].to_list() == ["Q3"]
    assert "only anchor" in table["note"][2]


def test_a_failed_fit_gives_no_likelihood_ratio(monkeypatch):
    monkeypatch.setattr(nested, "TOLERANCE", -1)
    monkeypatch.setattr("itemfair.irt.optimise.MAX_ITERATIONS", 30)
    table = itemfair.dif(simulated(), method="irt-lr", purify="none").table
    assert table["p"].null_count() == table["flagged"].null_count() == 12
    assert table["note"].str.contains("did not converge").all()


def test_identical_groups_give_a_likelihood_ratio_of_zero():
    twice = simulated().responses.repeat(2, axis=0)
    table = itemfair.dif(study_of(twice, IS_FOCAL[:2000]), method="irt-lr").table
    assert table["statistic"].is_between(0, 1e-3).all()


def test_a_reversed_item_has_no_area_but_lords_test_finds_it():
    study = simulated()
    responses = study.responses.copy()
    responses[study.is_focal, 0] ^= 1
    study = study_of(responses, study.is_focal)
    assert "opposite signs" in row(itemfair.dif(study, method="raju"))["note"]
    assert row(itemfair.dif(study, method="lord"))["flagged"]


def test_the_correction_takes_the_noise_out_of_a_small_groups_rmsd():
    tables = [itemfair.dif(simulated(2000, 80, seed=s), method="rmsd").table for s in range(8)]
    plain, corrected = (
        np.median([table[name] for table in tables]) for name in ("plain_rmsd_focal", "rmsd_focal")
    )
    assert plain > 0.04
    assert corrected < 0.01


@pytest.mark.parametrize("method", WALD)
def test_copies_of_a_person_in_one_cluster_add_no_evidence(method):
    study = simulated(biased=2)
    copies = study_of(study.responses.repeat(3, axis=0), study.is_focal.repeat(3))
    once, thrice = (
        itemfair.dif(replace(each, design=SurveyDesign(clusters=ids)), method=method).table
        for each, ids in ((study, np.arange(1000)), (copies, np.arange(3000) // 3))
    )
    assert_allclose(once["p"], thrice["p"], atol=2e-3)


def test_a_group_in_two_schools_has_too_few_degrees_of_freedom():
    study = simulated()
    schools = np.where(study.is_focal, np.arange(1000) % 2, 2 + np.arange(1000) % 50)
    table = itemfair.dif(replace(study, design=SurveyDesign(clusters=schools)), method="lord").table
    assert table["note"].str.contains("degrees of freedom").all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "lord", "model": "2pl"}, "Q1 is scored 0 to 3"),
        ({"method": "raju", "model": "gpcm"}, "model cannot be 'gpcm'"),
        ({"method": "raju", "index": "wusos"}, "index cannot be 'wusos'"),
        ({"method": "lord", "link": "haebara"}, "no option link"),
        ({"method": "mh", "model": "graded"}, "no option model"),
        ({"method": "areas", "criterion": "baseline"}, "cannot use ordinal items"),
    ],
)
def test_what_cannot_be_honoured_is_refused(options, message):
    with pytest.raises(itemfair.InputError, match=message):
        itemfair.dif(study_of(booklet_answers(), IS_FOCAL), **options)


def test_the_likelihood_ratio_refuses_weights():
    study = replace(simulated(), design=SurveyDesign(weights=np.arange(1.0, 1001)))
    with pytest.raises(itemfair.InputError, match="method='irt-lr' cannot use weights"):
        itemfair.dif(study, method="irt-lr")


@pytest.mark.parametrize("method", ["latent", "raju"])
def test_the_recorded_call_runs_again(method):
    result = itemfair.dif(simulated(), method=method)
    assert itemfair.dif(result.study, **result.call(result.comparisons[0])).table.equals(
        result.table
    )


@pytest.mark.parametrize("method", [*NEW, "areas"])
def test_a_gap_that_guessing_would_turn_into_dif_is_named(method):
    def warned(impact, **options):
        study = simulated(1500, 1500, 10, impact=impact, guessing=0.2)
        return "can be guessed" in str(itemfair.dif(study, method=method, **options))

    assert warned(-1.0)
    assert not warned(-0.2)
    assert method != "lord" or not warned(-1.0, model="3pl")


@pytest.mark.parametrize("method", WALD)
def test_one_runaway_slope_in_the_link_does_not_cost_every_test(method):
    study = simulated(1000, 100, 20, impact=-1, guessing=0.2, seed=15)
    anchors = [item for item in study.items if item not in ("Q5", "Q10")]
    assert itemfair.dif(study, method=method, anchors=anchors).table["p"].null_count() <= 2


def test_a_group_that_is_too_small_is_the_one_named():
    with pytest.raises(itemfair.InputError, match="10 people in each group, and group focal has 6"):
        itemfair.dif(simulated(500, 6), method="lord")
