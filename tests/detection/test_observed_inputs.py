"""Blanks, booklets, ordinal items, designs and awkward tables, for every observed-score method."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from detection.dif_cases import row, simulated, study_of, study_of_strata
from numpy.testing import assert_allclose

import itemfair
from itemfair.data.checks.features import Feature
from itemfair.data.study import SurveyDesign
from itemfair.detection.methods import find_method
from itemfair.stats import newton

METHODS = ["mh", "logistic", "std", "breslow-day", "gmh", "sibtest", "crossing-sibtest", "delta"]
DIRECTED = [method for method in METHODS if method != "breslow-day"]


def taking(feature):
    if isinstance(feature, str):
        return [name for name in METHODS if feature in find_method(name).options]
    return [name for name in METHODS if feature in find_method(name).supports]


def with_answers(study, responses):
    return replace(study, responses=responses.astype(np.int8))


def p_values(study, method, **options):
    return itemfair.dif(study, method=method, **options).table["p"].to_numpy()


@pytest.mark.parametrize("method", ["mh", "logistic", "std", "gmh"])
def test_a_blank_is_in_no_cell_and_the_rule_is_shown(method):
    study = study_of_strata((30, 10, 20, 20), (20, 0, 0, 0))
    responses = study.responses.astype(float)
    responses[80:, 0] = np.nan
    blanks = study_of(responses, study.is_focal, level=np.zeros(100))
    result = itemfair.dif(blanks, method=method, score="level")
    found = row(result)
    assert (found["n_reference"], found["n_focal"], row(result, "Q2")["n_reference"]) == (
        40,
        40,
        60,
    )
    assert "no blank was scored as wrong" in " ".join(result.remarks)
    expected = {"mh": -2.35 * np.log(3), "logistic": -np.log(3), "std": -0.25}
    assert found["effect"] == pytest.approx(expected.get(method, -0.25 / np.sqrt(17.5 / 78)))


@pytest.mark.parametrize("method", ["mh", "logistic"])
@pytest.mark.parametrize("kind", ["scattered", "not reached", "one item"])
def test_a_group_that_leaves_blanks_is_neither_favoured_nor_harmed(method, kind):
    study, rng = simulated(10_000, 10_000, 20), np.random.default_rng(0)
    blank = {
        "scattered": rng.random((20_000, 20)) < 0.25,
        "not reached": np.arange(20) >= rng.integers(10, 24, (20_000, 1)),
        "one item": (np.arange(20) == 9) & (rng.random((20_000, 1)) < 0.9),
    }[kind] & study.is_focal[:, None]
    blanked = with_answers(study, np.where(blank, -1, study.responses))
    full, found = (itemfair.dif(s, method=method, anchors="Q5:Q20").table for s in (study, blanked))
    assert found["n_focal"].to_list() == (10_000 - blank.sum(axis=0)).tolist()
    shift = ((found["effect"] - full["effect"]) / found["effect_se"]).to_numpy()
    assert abs(shift.mean()) < 0.4
    assert np.abs(shift).max() < 2.5


def test_booklets_are_strata_whether_declared_or_found():
    from statsmodels.stats.contingency_tables import StratifiedTable

    study = simulated(1500, 1500, 24, booklets=4, biased=2)
    declared, found = (
        itemfair.dif(s, method="mh", purify="none") for s in (study, replace(study, booklets=None))
    )
    assert_allclose(declared.table["p"], found.table["p"])
    assert "4 booklets, found" in " ".join(found.remarks)
    took = study.responses[:, 0] >= 0
    strata = (study.booklets * 30 + study.responses.clip(0).sum(axis=1))[took]
    cells = np.zeros((2, 2, 120))
    np.add.at(cells, (study.groups[took], 1 - study.responses[took, 0], strata), 1)
    pooled = StratifiedTable(cells[:, :, cells.sum(axis=(0, 1)) > 1])
    assert row(declared)["odds_ratio"] == pytest.approx(pooled.oddsratio_pooled)
    assert row(declared)["statistic"] == pytest.approx(pooled.test_null_odds(True).statistic)


def test_booklets_that_divide_the_groups_are_matched_across():
    study = simulated(biased=2)
    divided = itemfair.dif(replace(study, booklets=study.groups), method="mh")
    assert_allclose(divided.table["p"], p_values(study, "mh"))
    assert "across them" in " ".join(divided.remarks)


@pytest.mark.parametrize("method", METHODS)
def test_the_order_of_rows_items_and_groups_does_not_matter(method):
    rng, supports = np.random.default_rng(0), find_method(method).supports
    study = simulated(biased=2, categories=3 if Feature.ORDINAL_ITEMS in supports else 2)
    responses = study.responses.astype(float)
    responses[rng.random(responses.shape) < 0.1 * (Feature.MISSING_ANSWERS in supports)] = np.nan
    rows, columns = rng.permutation(1000), rng.permutation(12)
    one, shuffled, swapped = (
        itemfair.dif(each, method=method, purify="none").table
        for each in (
            study_of(responses, study.is_focal),
            study_of(responses[rows][:, columns], study.is_focal[rows]),
            study_of(responses, ~study.is_focal),
        )
    )
    assert_allclose(one["p"][columns], shuffled["p"], atol=1e-6)
    if method != "std":  # which averages over the focal group
        assert_allclose(one["p"], swapped["p"], atol=1e-6)
    assert np.corrcoef(one["effect"], swapped["effect"])[0, 1] < -0.95


@pytest.mark.parametrize("method", DIRECTED)
@pytest.mark.parametrize("favours", ["reference", "focal"])
def test_a_biased_item_is_found_with_its_direction(method, favours):
    study = simulated(2000, 2000, 20, biased=1, bias=1.0, favours=favours)
    found = (
        itemfair.dif(study, method=method).table.filter(study.truth["biased"]).row(0, named=True)
    )
    assert (found["flagged"], found["favours"]) == (True, favours)
    assert (found["effect"] > 0) == (favours == "focal")


@pytest.mark.parametrize("method", METHODS)
def test_constant_and_pretest_items_change_no_other(method):
    study = simulated(biased=2)
    padded = study_of(np.column_stack([study.responses, np.ones(1000, int)]), study.is_focal)
    result = itemfair.dif(replace(padded, pretest=("Q12",)), method=method)
    assert row(result, "Q13")["note"] == "untestable: everyone has the same score on it"
    assert (row(result, "Q13")["flagged"], row(result, "Q12")["anchor"]) == (None, False)
    assert row(result, "Q12")["p"] is not None
    recoded = study_of(study.responses[:, :11] + 1, study.is_focal)
    assert_allclose(result.table["p"][:11], p_values(recoded, method), atol=1e-7)


@pytest.mark.parametrize("method", taking(Feature.MISSING_ANSWERS))
def test_an_item_that_one_group_never_had_is_untestable_and_out_of_the_score(method):
    study = simulated(biased=2)
    responses = study.responses.copy()
    responses[study.is_focal, 11] = -1
    result = itemfair.dif(with_answers(study, responses), method=method)
    assert row(result, "Q12")["note"].startswith("untestable: nobody in group")
    without = study_of(responses[:, :11], study.is_focal)
    assert_allclose(result.table["p"][:11], p_values(without, method), atol=1e-7)


def test_one_ordinal_item_among_binary_ones_is_named():
    study = simulated()
    responses = study.responses[:, :11].copy()
    responses[:, 10] += study.responses[:, 11]
    mixed = study_of(responses, study.is_focal)
    mh, logistic = (itemfair.dif(mixed, method=method) for method in ("mh", "logistic"))
    described = mh.table.select("test", "effect_unit", "size")
    assert described.row(0) == ("Mantel-Haenszel", "ETS delta", "A")
    assert described.row(10) == ("Mantel", "standardised mean difference", "AA")
    assert "Mantel's test" in row(mh, "Q11")["note"]
    assert logistic.table["model"].to_list() == ["logit"] * 10 + ["cumulative logit"]


@pytest.mark.parametrize("method", ["mh", "logistic", "std", "gmh"])
def test_a_category_that_one_group_lacks_keeps_its_place(method):
    item = np.repeat([0, 1, 2, 3, 0, 1, 2, 3], [20, 30, 30, 20, 0, 40, 40, 20])
    responses = np.column_stack([item, np.arange(200) % 4])
    study = study_of(responses, np.arange(200) >= 100, level=np.zeros(200))
    found = row(itemfair.dif(study, method=method, score="level"))
    assert found["effect"] > 0
    assert found["df"] == (3 if method == "gmh" else 1)
    if method == "std":
        assert found["effect"] == pytest.approx(0.3 / 3)


@pytest.mark.parametrize("method", taking(Feature.ORDINAL_ITEMS))
def test_sixty_focal_people_and_sparse_categories(method):
    study = simulated(300, 60, categories=5, impact=-1)
    responses = study.responses.copy()
    responses[:, 0] = np.minimum(responses[:, 0], 2)
    responses[0, 0] = 4
    result = itemfair.dif(with_answers(study, responses), method=method)
    for found in result.table.iter_rows(named=True):
        assert "untestable" in found["note"] if found["p"] is None else found["statistic"] >= 0
    if method == "logistic":
        assert "nobody scored 3" in row(result)["note"]
        assert "fewer than 5 people scored 4" in row(result)["note"]


def test_a_failed_fit_gives_no_p_value(monkeypatch):
    monkeypatch.setattr(newton, "_MAX_ITERATIONS", 1)
    found = row(itemfair.dif(simulated(categories=4), method="logistic", purify="none"))
    assert (found["p"], found["converged"]) == (None, False)
    assert "did not converge" in found["note"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("weighted", [False, True])
def test_separation_is_flagged_or_named_and_never_cleared(method, weighted):
    study, rng = simulated(200, 40), np.random.default_rng(0)
    responses = study.responses.copy()
    responses[:, 0] = study.is_focal | (rng.random(240) < 0.6)
    study = with_answers(study, responses)
    if weighted and method in taking(Feature.SURVEY_DESIGNS):
        study = replace(
            study, design=SurveyDesign(rng.uniform(1, 2, 240), None, np.arange(240) % 40)
        )
    found = row(itemfair.dif(study, method=method))
    assert found["flagged"] or (found["flagged"] is None and "separation" in found["note"])


@pytest.mark.parametrize("method", ["mh", "std", "gmh"])
def test_small_and_one_group_strata(method):
    plain, padded = (
        row(itemfair.dif(study_of_strata((12, 0, 8, 4), *extra), method=method, score="level"))
        for extra in ([], [(0, 0, 0, 0), (2, 1, 0, 0), (0, 0, 1, 1), (1, 0, 0, 0)])
    )
    assert plain["p"] == pytest.approx(padded["p"])
    assert "small sample" in plain["note"]


@pytest.mark.parametrize("method", ["mh", "logistic", "std", "gmh", "sibtest"])
def test_six_biased_items_leave_the_anchors_in_doubt(method):
    result = itemfair.dif(simulated(25_000, 25_000, 6, biased=6, favours="both"), method=method)
    assert len(result.anchors) >= 3
    assert result.anchors_in_doubt


@pytest.mark.parametrize("method", METHODS)
def test_a_gap_in_ability_flags_few_items_or_is_remarked_on(method):
    results = [
        itemfair.dif(simulated(1500, 1000, 24, impact=-1, seed=s), method=method) for s in range(6)
    ]
    if method in ("mh", "logistic", "std", "gmh"):
        assert all("inflated" in " ".join(result.remarks) for result in results)
    else:
        assert pl.concat(result.table["flagged"] for result in results).mean() < 0.05


def test_the_inflation_remark_sees_through_booklets():
    for impact in (0, -1):
        result = itemfair.dif(simulated(8000, 8000, 30, booklets=4, impact=impact), method="mh")
        assert ("inflated" in " ".join(result.remarks)) == bool(impact)


@pytest.mark.parametrize("method", ["mh", "logistic", "std", "gmh"])
def test_copies_of_a_person_in_one_cluster_add_no_evidence(method):
    study = simulated(biased=2, categories=3)
    copies = study_of(study.responses.repeat(3, axis=0), study.is_focal.repeat(3))
    clustered = replace(copies, design=SurveyDesign(clusters=np.arange(3000) // 3))
    one, other = (itemfair.dif(s, method=method, purify="none").table for s in (study, clustered))
    assert_allclose(one["effect"], other["effect"], rtol=2e-3)
    assert_allclose(one["statistic"], other["statistic"], rtol=0.06)


@pytest.mark.parametrize("method", taking(Feature.SURVEY_DESIGNS))
def test_the_unit_of_the_weights_does_not_matter(method):
    study = simulated(schools=30)
    scaled = replace(study, design=replace(study.design, weights=500 * study.design.weights))
    assert_allclose(p_values(study, method), p_values(scaled, method), atol=1e-7)


@pytest.mark.parametrize("method", METHODS)
def test_what_a_method_cannot_use_is_refused_by_name(method):
    study = simulated()
    for feature, unfit in {
        "weights": replace(study, design=SurveyDesign(weights=np.arange(1.0, 1001))),
        "missing answers": simulated(booklets=3),
        "ordinal items": simulated(categories=3),
    }.items():
        if method in taking(
            Feature[feature.replace("weights", "survey designs").upper().replace(" ", "_")]
        ):
            assert not np.isnan(p_values(unfit, method)).any()
        else:
            with pytest.raises(itemfair.InputError, match=f"cannot use {feature}"):
                itemfair.dif(unfit, method=method)
    with pytest.raises(itemfair.InputError, match=r"cannot be purified|no option score"):
        itemfair.dif(simulated(covariates=1), method=method, score="x1", purify="iterative")


@pytest.mark.parametrize("method", ["mh", "logistic", "std", "gmh"])
def test_timss_runs_with_its_booklets_and_jackknife(shared, method):
    path, options = shared / "data/timss2023_nzl_g8_scored.csv", {"replicates": "timss"}
    study = itemfair.load(path, items="ME*,MQ*", group="ITSEX", focal=1, **options)
    result = itemfair.dif(study, method=method)
    assert "had not settled" not in " ".join(result.remarks)
    assert result.table["p"].null_count() == 0
    assert "booklets, found" in " ".join(result.remarks)
    answers = result.table["n_reference"] + result.table["n_focal"]
    assert answers.sum() > 0.999 * (study.responses >= 0).sum()


@pytest.mark.parametrize("method", ["breslow-day", "sibtest", "crossing-sibtest"])
def test_a_separated_item_does_not_anchor_and_so_accuse_the_others(method):
    study = simulated(1500, 1500, 8)
    responses = study.responses.copy()
    responses[study.is_focal, np.argmin(responses.mean(axis=0))] = 1
    table = itemfair.dif(with_answers(study, responses), method=method).table
    assert table.filter(pl.col("note").str.contains("separation"))["anchor"].to_list() == [False]
    assert not table["flagged"].any()


def test_an_undeclared_code_in_an_outside_score_is_refused():
    study = simulated()
    scale = np.round(50 + 10 * study.abilities)
    scale[np.flatnonzero(study.is_focal)[:40]] = 999
    frame = study.to_frame().with_columns(scale=scale)

    def matched(**options):
        loaded = itemfair.load(frame, items="Q*", group="group", focal="focal", **options)
        return itemfair.dif(loaded, method="logistic", score="scale").table["n_focal"][0]

    with pytest.raises(itemfair.InputError, match=r"scale has 999 \(40 people\)"):
        matched()
    assert matched(missing={"scale": 999}) == 360
    assert matched(missing={"scale": []}) == 400


def test_an_outside_score_that_never_varies_is_named():
    result = itemfair.dif(study_of_strata((30, 10, 20, 20)), method="mh", score="level")
    assert "nobody was matched on ability" in " ".join(result.remarks)
