"""No method matches on a score that is too weak for it."""

import numpy as np
import pytest
from detection.dif_cases import study_of

import itemfair
from itemfair.detection.observed.counts import count_by_anchor_score
from itemfair.detection.observed.reliability import table_reliability
from itemfair.detection.purification import Evidence, purify

METHODS = ["mh", "logistic", "std", "gmh", "sibtest", "crossing-sibtest"]
IS_FOCAL = np.arange(6000) % 2 == 1


def answers(slopes, shifts):
    rng = np.random.default_rng(0)
    ability = rng.normal(size=(6000, 1))
    logits = slopes * ability + np.outer(IS_FOCAL, shifts)
    return (rng.logistic(size=logits.shape) < logits).astype(int)


def alpha(study, items):
    scores = study.responses[:, np.isin(study.items, items)].astype(float)
    for group in (0, 1):
        scores[study.groups == group] -= scores[study.groups == group].mean(axis=0)
    return len(items) / (len(items) - 1) * (1 - scores.var(0).sum() / scores.sum(1).var())


@pytest.fixture(scope="module")
def study():
    """Only the four items that measure almost nothing are fair."""
    return study_of(answers(np.repeat([0.2, 1.5], [4, 8]), [0] * 4 + [0.6, -0.6] * 4), IS_FOCAL)


def test_the_reliability_is_alpha_within_groups(study):
    anchors = np.arange(12) % 3 > 0
    found = table_reliability(count_by_anchor_score(study, anchors), anchors)
    assert found == pytest.approx(alpha(study, np.array(study.items)[anchors]))


@pytest.mark.parametrize("method", METHODS)
def test_purification_keeps_a_reliable_score_and_doubts_it(study, method):
    result = itemfair.dif(study, method=method)
    assert alpha(study, result.anchors) >= 0.5
    assert result.table["p"].null_count() == 0
    assert result.anchors_in_doubt
    assert "reliable enough" in result.remarks[-1]


@pytest.mark.parametrize("method", [*METHODS, "breslow-day"])
def test_no_item_is_tested_on_weak_anchors(study, method):
    table = itemfair.dif(study, method=method, anchors="Q1:Q4").table
    assert table["note"].str.contains("untestable: .*too unreliable").all()
    assert set(table["action"]) == {"undecided"}


def test_weak_anchors_are_found_in_booklets(study):
    responses = study.responses.astype(float)
    responses[:3000, 4:8] = responses[3000:, 8:] = np.nan
    booklets = study_of(responses, IS_FOCAL)
    assert itemfair.dif(booklets, method="mh", anchors="Q1:Q4").table["p"].null_count() == 12
    assert itemfair.dif(booklets, method="mh").table["p"].null_count() == 0


def test_routing_by_score_does_not_make_a_score_weak():
    responses = answers(np.full(22, 1.2), np.zeros(22)).astype(float)
    route = np.digitize(responses[:, :10].sum(axis=1), [3, 5, 7])
    responses[:, 10:][route[:, None] != np.arange(12) // 3] = np.nan
    assert itemfair.dif(study_of(responses, IS_FOCAL), method="mh").table["p"].null_count() == 0


@pytest.mark.parametrize("loop", ["two-stage", "iterative", "stepwise"])
def test_the_least_suspect_items_stay_until_the_anchors_are_usable(loop):
    p = np.array([0.9, 0.8, 0.7, 0.04, 0.03, 0.02, 0.01, 0.001])
    outcome = purify(
        lambda _: Evidence(p=p, statistic=1 / p), p > 0, loop=loop, usable=lambda kept: kept[4]
    )
    assert np.flatnonzero(outcome.anchors).tolist() == [0, 1, 2, 3, 4]
    assert np.flatnonzero(outcome.held).tolist() == [3, 4]


@pytest.mark.parametrize("method", METHODS)
def test_no_large_effect_on_fims_is_reversed_by_purification(shared, method):
    study = itemfair.load(shared / "data/fims.csv", items="M1*", group="country", focal=2)
    result, plain = (itemfair.dif(study, method=method, purify=p) for p in (None, "none"))
    assert alpha(study, result.anchors) > 0.45
    assert result.anchors_in_doubt
    reversed_ = result.table.filter(result.table["effect"] * plain.table["effect"] < 0)
    assert not reversed_["size"].str.starts_with("C").any()
