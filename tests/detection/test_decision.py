"""What holds for every classical method: one decision, honest failures, no ignored option."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from detection.dif_cases import row, simulated, study_of, study_of_strata
from numpy.testing import assert_allclose

import itemfair
from itemfair.data.study import SurveyDesign

METHODS = ["mh", "logistic", "areas"]


@pytest.mark.parametrize("method", METHODS)
def test_the_order_of_rows_and_items_does_not_matter(method):
    study, rng = simulated(biased=3, bias=0.8), np.random.default_rng(0)
    rows, columns = rng.permutation(study.n_people), rng.permutation(12)
    names = [study.items[column] for column in columns]
    shuffled = study_of(study.responses[rows][:, columns], study.is_focal[rows], names)
    one, other = (itemfair.dif(s, method=method).table.sort("item") for s in (study, shuffled))
    assert one["flagged"].any()
    assert_allclose(one["p"], other["p"], rtol=1e-3)
    assert one.select("flagged", "anchor", "stage").equals(
        other.select("flagged", "anchor", "stage")
    )


@pytest.mark.parametrize("method", METHODS)
def test_a_constant_item_is_untestable_and_changes_no_other(method):
    study = simulated(biased=2)
    padded = study_of(np.column_stack([study.responses, np.ones(1000, int)]), study.is_focal)
    result, plain = (itemfair.dif(s, method=method) for s in (padded, study))
    constant = row(result, "Q13")
    assert constant["note"].startswith("untestable")
    assert [constant[key] for key in ("p", "flagged", "size", "effect")] == [None] * 4
    assert_allclose(result.table["p_adjusted"][:12], plain.table["p_adjusted"], rtol=1e-3)
    assert "1 item could not be tested" in " ".join(str(result).split())


def legend(result):
    return [text.get_text() for text in result.plot().legends[0].get_texts()]


def test_table_sentence_and_plot_follow_the_adjusted_p():
    study = study_of_strata((60, 40, 44, 56))
    raw, adjusted = (
        itemfair.dif(study, method="mh", score="level", adjust=a) for a in ("none", "bh")
    )
    assert row(raw)["p"] == pytest.approx(0.03, abs=0.005)
    assert (row(raw)["favours"], row(raw)["size"]) == ("R", "B-")
    assert "favours R" in raw.sentences["Q1"]
    assert "favours R" in legend(raw)
    assert [row(adjusted)[key] for key in ("flagged", "favours", "size")] == [False, None, "A"]
    assert "not flagged" in adjusted.sentences["Q1"]
    assert legend(adjusted) == ["not flagged"]


@pytest.mark.parametrize(("adjust", "name"), [("bh", "fdr_bh"), ("holm", "holm")])
def test_adjustment_agrees_with_statsmodels(adjust, name):
    from statsmodels.stats.multitest import multipletests

    table = itemfair.dif(simulated(biased=3), method="mh", adjust=adjust).table
    assert_allclose(table["p_adjusted"], multipletests(table["p"].to_numpy(), method=name)[1])


@pytest.mark.parametrize("method", METHODS)
def test_six_items_that_all_show_dif_leave_anchors_in_doubt(method):
    result = itemfair.dif(simulated(25_000, 25_000, 6, biased=6, favours="both"), method=method)
    assert len(result.anchors) >= 3
    assert result.anchors_in_doubt
    assert "in doubt" in result.remarks[-1]


def test_a_real_cycle_names_its_items_and_ignores_the_cap():
    results = (itemfair.dif(simulated(biased=3, seed=seed), method="mh") for seed in range(200))
    cycling = next(result for result in results if result.unstable)
    ten, eleven = (itemfair.dif(cycling.study, method="mh", max_rounds=cap) for cap in (10, 11))
    assert ten.table.equals(eleven.table)
    assert f"unstable: {', '.join(ten.unstable)}." in " ".join(ten.remarks)


@pytest.mark.parametrize("method", METHODS)
def test_a_biased_fixed_anchor_stays_and_is_doubted(method):
    study = simulated(2000, 2000, biased=1, bias=1.0)
    result = itemfair.dif(study, method=method, anchors="Q1:Q12")
    assert result.anchors == study.items
    assert study.truth.filter("biased")["item"][0] in result.remarks[-1]


def test_the_item_plot_uses_the_purified_score():
    study = simulated(biased=3, bias=1.0)
    result = itemfair.dif(study, method="mh")
    item = study.items.index(result.table.filter("flagged")["item"][0])
    counted = result.table["anchor"].to_numpy() | (np.arange(12) == item)
    people = pl.DataFrame(
        {"score": study.responses[:, counted].sum(axis=1), "y": study.responses[:, item]}
    )
    means = dict(people.filter(study.is_focal).group_by("score").mean().rows())
    drawn = result.plot(study.items[item]).axes[0].lines[2].get_xydata()
    drawn = drawn[~np.isnan(drawn[:, 1])]
    assert len(drawn) > 6
    assert_allclose(drawn[:, 1], [means[score] for score in drawn[:, 0]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "chisq"}, "method cannot be 'chisq'"),
        ({"index": "ua"}, "no option index.*areas"),
        ({"seed": 1}, "no option seed"),
        ({"method": "areas", "score": "x1"}, "no option score"),
        ({"purify": "lord"}, "purify cannot be 'lord'"),
        ({"score": "x1", "purify": "iterative"}, "outside score cannot be purified"),
        ({"anchors": "Q1:Q4", "purify": "two-stage"}, "anchors cannot be purified"),
        ({"anchors": "Q1:Q4", "score": "x1"}, "Give one of them"),
        ({"anchors": ["Q99"]}, "Q99"),
        ({"anchors": []}, "names no item"),
        ({"score": "Q1"}, "is an item"),
        ({"score": "group"}, "holds the groups"),
        ({"purify": "none", "min_anchors": 4}, "min_anchors has no effect"),
        ({"purify": "two-stage", "max_rounds": 4}, "max_rounds has no effect"),
        ({"min_anchors": 13}, "only 12 items"),
        ({"max_rounds": 0}, "max_rounds is 0"),
        ({"alpha": 5}, "alpha is 5"),
        ({"adjust": "bonferroni"}, "adjust cannot be"),
        ({"method": "logistic", "test": "wald"}, "test cannot be"),
        ({"method": "areas", "criterion": "baseline", "adjust": "holm"}, "no p-values"),
        ({"method": "areas", "seed": -1}, "seed is -1"),
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused(options, message):
    with pytest.raises(itemfair.InputError, match=message):
        itemfair.dif(simulated(covariates=1), **{"method": "mh"} | options)


def test_a_feature_that_the_method_does_not_declare_is_refused():
    study = replace(simulated(), design=SurveyDesign(weights=np.arange(1.0, 1001)))
    with pytest.raises(itemfair.InputError, match="method='areas' cannot use weights"):
        itemfair.dif(study, method="areas")
