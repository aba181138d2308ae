import numpy as np
import polars as pl
import pytest
from helpers import assert_same_numbers, reload, shuffled

import itemfair
from itemfair import InputError
from itemfair.attribution import latent
from itemfair.attribution.request import Request
from itemfair.simulation.validation import run_grid


@pytest.fixture(scope="module")
def study():
    return itemfair.simulate(12_000, 20, biased=4, confounded=2, impact=0.7, seed=1)


@pytest.fixture(scope="module")
def result(study):
    return itemfair.analyze(study, cut_score=11)


def test_a_small_validity_grid_holds_its_rates_where_the_rivals_do_not():
    grid = run_grid(["822-gap", "5000-biased"], replications=8, workers=1)

    def rate(cell, method, measure):
        return grid.filter(cell=cell, method=method, measure=measure)["rate"].item()

    for method in ("analyze", "dif"):
        for cell in ("822-gap", "5000-biased"):
            assert 0.01 < rate(cell, method, "clean_flagged") < 0.09
        assert rate("5000-biased", method, "power") > 0.9
    assert rate("5000-biased", "analyze", "confounded_flagged") < 0.15
    assert rate("5000-biased", "analyze", "bias_covered") > 0.9
    assert rate("5000-biased", "dif", "confounded_flagged") > 0.25
    assert rate("5000-biased", "wu2017", "clean_flagged") > 0.4
    assert rate("5000-biased", "mh", "clean_flagged") > 0.2


def test_effects_recover_the_truth(study, result):
    table, truth = result.table, study.truth
    assert np.abs((table["bias_effect"] - truth["bias_effect"]) / table["bias_se"]).max() < 3.5
    assert (
        (table["impact_effect"] - truth["impact_effect"]) / table["impact_se"]
    ).abs().max() < 3.5
    assert table.filter(truth["biased"])["favours"].to_list() == ["reference"] * 4


def test_the_test_level_splits_the_gap(study, result):
    level, totals = result.test_level, study.responses.sum(axis=1)
    focal, reference = totals[study.is_focal], totals[~study.is_focal]
    assert level.raw_gap.estimate == pytest.approx(focal.mean() - reference.mean())
    welch = np.sqrt(focal.var() / len(focal) + reference.var() / len(reference))
    assert level.raw_gap.se == pytest.approx(welch, rel=1e-3)
    assert level.bias.estimate + level.impact.estimate == pytest.approx(level.balanced_gap.estimate)
    for part in ("bias", "impact"):
        found = getattr(level, part)
        assert abs(found.estimate - study.truth[f"{part}_effect"].sum()) < 3 * found.se
    assert level.unsigned_dtf == pytest.approx(abs(level.bias.estimate), rel=0.1)
    assert "cannot be told from impact" in " ".join(str(result).split())


def test_pass_rates_with_and_without_the_biased_items(study, result):
    rates = result.test_level.pass_rates
    fair = ~result.table["verdict"].is_in(["biased", "hidden_bias"]).to_numpy()
    whole, short = study.responses.sum(axis=1), study.responses[:, fair].sum(axis=1)
    sides = ~study.is_focal, study.is_focal
    assert rates.with_all_items == pytest.approx([(whole[side] >= 11).mean() for side in sides])
    passing = np.clip(short + 1 - rates.equivalent_cut, 0, 1)
    assert rates.without_biased_items == pytest.approx([passing[side].mean() for side in sides])
    assert rates.without_biased_items[0] == pytest.approx(rates.with_all_items[0])
    assert rates.without_biased_items[1] > rates.with_all_items[1]
    gap = short[sides[1]].mean() - short[sides[0]].mean()
    assert result.test_level.raw_gap_without_biased.estimate == pytest.approx(gap)


def test_the_dif_step_is_the_default_of_dif(study, result):
    assert result.table["dif_p"].to_list() == itemfair.dif(study).table["p"].to_list()


def test_every_finding_has_a_sentence_on_sensitivity(result):
    for item, favours in result.table["item", "favours"].rows():
        assert ("unmeasured confounder" in result.sentences[item]) == (favours is not None)


def test_the_detectable_bias_shrinks_with_the_root_of_the_sample(study, result):
    small = itemfair.analyze(reload(study.to_frame().head(3_000))).table["detectable_bias"]
    assert (small / result.table["detectable_bias"]).median() == pytest.approx(2, rel=0.1)


@pytest.mark.parametrize("balance", ["pair", "strata", "mahalanobis", "overlap", "adjustment"])
def test_every_way_to_balance_tells_bias_from_confounding(balance):
    study = itemfair.simulate(
        4_000, 12, biased=2, bias=1.2, confounded=2, confounding=1.5, covariates=3, seed=2
    )
    table = itemfair.analyze(study, balance=balance, alpha=0.01).table
    assert (table["verdict"] == "biased").to_list() == study.truth["biased"].to_list()
    assert table.filter(study.truth["kind"] == "confounded")["dif"].all()


def test_given_anchors_find_bias_in_most_items():
    study = itemfair.simulate(8_000, 10, biased=7, bias=0.8, seed=3)
    anchors = study.truth.filter(~pl.col("biased"))["item"].to_list()
    result = itemfair.analyze(study, anchors=anchors)
    assert list(result.anchors) == anchors
    assert (result.table["bias_p"] < 0.005).to_list() == study.truth["biased"].to_list()


def test_a_single_anchor_is_not_tested_against_itself(study):
    table = itemfair.dif(study, anchors=["Q3"]).table
    assert table["p"].is_null().arg_true().to_list() == [2]


def test_a_difference_in_slope_alone_is_non_uniform():
    study = itemfair.simulate(20_000, 12, biased=2, bias=0, slope_ratio=0.5, seed=5)
    table = itemfair.analyze(study).table.filter(study.truth["biased"])
    assert table["bias_kind"].str.contains("non-uniform").all()
    assert (table["nonuniform"] < 0).all()


def test_starting_from_a_part_of_a_large_sample_changes_nothing(study, result, monkeypatch):
    monkeypatch.setattr("itemfair.detection.latent.sample._PILOT_GROUP", 2_500)
    one, other = (itemfair.analyze(reload(shuffled(study.to_frame(), seed))) for seed in (0, 1))
    assert_same_numbers(one.table, other.table)
    moves = (one.table["bias_effect"] - result.table["bias_effect"]) / result.table["bias_se"]
    assert moves.abs().max() < 0.25


def test_a_failed_fit_gives_no_p_value(study, monkeypatch):
    monkeypatch.setattr("itemfair.irt.optimise.MAX_ITERATIONS", 1)
    table = itemfair.analyze(study).table
    assert set(table["verdict"]) == {"untestable"}
    assert set(table["note"]) == {"the model did not converge"}


def test_two_items_make_no_scale():
    table = itemfair.analyze(itemfair.simulate(500, 2, seed=7)).table
    assert table["verdict"].to_list() == ["untestable"] * 2


@pytest.mark.parametrize("cut", [0, 21, "pass"])
def test_a_cut_score_off_the_scale_is_refused(study, cut):
    with pytest.raises(InputError, match="up to 20"):
        itemfair.analyze(study, cut_score=cut)


MATHEXAM = {
    "items": "quad:lagrange",
    "group": "group",
    "focal": 2,
    "covariates": "tests,gender,study,semester,attempt",
}
HCI = {
    "items": "QR*",
    "group": "EnglishF",
    "focal": "no",
    "covariates": "major,yearc5,typeS,typeSCH",
}


@pytest.mark.parametrize(
    ("name", "load", "options", "flagged"),
    [
        ("mathexam14w", MATHEXAM, {}, {"quad", "planning", "payflow", "hesse"}),
        (
            "mathexam14w",
            MATHEXAM,
            {"anchors": "deriv,elasticity,integral,equations,lagrange"},
            {"quad", "planning", "payflow"},
        ),
        ("hci_full", HCI, {}, set()),
        ("msatb", {"items": "Item*", "group": "gender", "focal": 1}, {}, {"Item49"}),
    ],
)
def test_real_data_converge_and_ignore_row_order(shared, name, load, options, flagged):
    frame = pl.read_csv(shared / "data" / f"{name}.csv", infer_schema=False)
    run, p = (itemfair.analyze, "bias_p") if "covariates" in load else (itemfair.dif, "p")
    one, other = (run(itemfair.load(f, **load), **options).table for f in (frame, shuffled(frame)))
    assert one[p].null_count() == 0
    assert set(one.filter(pl.col(f"{p}_adjusted") < 0.05)["item"]) == flagged
    assert_same_numbers(one, other)


def test_no_item_of_a_large_sparse_pool_takes_over_the_link(shared):
    study = itemfair.load(
        shared / "data" / "timss2023_nzl_g8_scored.csv",
        items="ME*,MQ*",
        group="ITSEX",
        focal=1,
        covariates="BSBG04,BSDGEDUP,BSBG05A,BSBGSLM,BSBGSVM,BSBG16B",
        categorical="BSDGEDUP",
        replicates="timss",
    )
    found = latent.attribute(study, itemfair.match(study).design, Request())
    assert np.abs(found.tests.link.contrasts[:201, :201] - np.eye(201)).max() < 0.1
    bias = found.test_level(np.zeros(201, dtype=bool)).bias
    assert abs(bias.estimate) < 3 * bias.se


@pytest.mark.parametrize("seed", range(12))
def test_short_tests_with_skewed_ability_converge(seed):
    study = itemfair.simulate(
        n_reference=2_000,
        n_focal=60,
        n_items=3 + seed % 4,
        skew=2,
        impact=1,
        covariates=1,
        seed=seed,
    )
    assert (
        itemfair.analyze(study).table["dif_p", "bias_p"].null_count().sum_horizontal().item() == 0
    )
