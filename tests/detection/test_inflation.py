from dataclasses import replace

import numpy as np
import pytest
from detection.dif_cases import simulated

import itemfair
from itemfair.detection.observed.inflation import expected_inflation
from itemfair.stats.logistic import fit_logistic


@pytest.mark.parametrize("impact", [0.0, 1.0])
def test_predicts_the_false_flags_of_mantel_haenszel(impact):
    studies = [simulated(3000, 2000, 25, impact=impact, seed=seed) for seed in range(20)]
    results = [itemfair.dif(study, method="mh", purify="none") for study in studies]
    predicted = np.mean([expected_inflation(study).false_flags for study in studies])
    observed = np.mean([result.table["p"] < 0.05 for result in results])
    assert predicted == pytest.approx(observed, rel=0.4)
    assert all(("method='latent'" in str(result)) == bool(impact) for result in results)


def test_predicts_the_false_flags_on_the_rest_score():
    predicted, observed = [], []
    for seed in range(10):
        study = simulated(1500, 1000, 20, impact=0.7, seed=seed)
        answers = study.responses.T.astype(float)
        terms = np.broadcast_arrays(1.0, (answers.sum(axis=0) - answers) / 10, study.groups)
        fit = fit_logistic(np.stack(terms, axis=-1), answers, np.ones_like(answers))
        observed.append(np.abs(fit.coefficients / fit.standard_errors)[:, 2] > 1.96)
        predicted.append(expected_inflation(study, rest_score=True).false_flags)
    assert np.mean(predicted) == pytest.approx(np.mean(observed), abs=0.08)
    assert np.mean(observed) > 0.25


def test_weights_that_close_the_gap_lift_the_warning():
    study = simulated(6000, 6000, 20, impact=0.6)
    weights = np.exp(-0.6 * study.abilities * study.is_focal)
    assert expected_inflation(study, rest_score=True).likely
    assert expected_inflation(study, rest_score=True, weights=weights).notices("this") == []


def test_a_group_that_skips_items_is_not_taken_for_less_able():
    study = simulated(3000, 3000, 20)
    skipped = np.random.default_rng(0).random(study.responses.shape) < 0.4 * study.is_focal[:, None]
    skipping = replace(study, responses=np.where(skipped, -1, study.responses).astype(np.int8))
    found = expected_inflation(skipping, rest_score=True)
    assert abs(found.gap) < 0.1
    assert not found.likely
