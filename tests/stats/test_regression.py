from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import logsumexp
from scipy.stats import false_discovery_control, nchypergeom_fisher
from scipy.stats.contingency import odds_ratio
from statsmodels.discrete.conditional_models import ConditionalLogit
from statsmodels.stats.multitest import multipletests

from itemfair.stats.conditional import fit_conditional, informative_answers
from itemfair.stats.logistic import fit_logistic
from itemfair.stats.pvalues import adjust_p


def conditional(x, answers, sets):
    cells = np.arange(len(x))
    return fit_conditional(x[None], [informative_answers(cells, answers.astype(np.int8), sets)])


def matched_data(sizes, seed):
    rng = np.random.default_rng(seed)
    sets = np.repeat(np.arange(len(sizes)), sizes)
    x = np.column_stack([rng.normal(size=len(sets)), rng.random(len(sets)) < 0.4])
    x = np.column_stack([x, x.prod(axis=1)])
    logit = x @ [1.0, -0.5, 0.3] + rng.normal(size=len(sizes))[sets]
    return x, rng.logistic(size=len(sets)) < logit, sets


def test_logistic_regression_equals_statsmodels_for_each_item():
    rng = np.random.default_rng(1)
    x = np.concatenate([np.ones((4, 30, 1)), rng.normal(size=(4, 30, 2))], axis=2)
    trials = rng.integers(1, 20, (4, 30))
    right = rng.binomial(trials, 1 / (1 + np.exp(-x @ [0.2, 1, -1])))
    fit = fit_logistic(x, right * 1.0, trials * 1.0)
    for item in range(4):
        counts = np.column_stack([right[item], trials[item] - right[item]])
        peer = sm.GLM(counts, x[item], family=sm.families.Binomial()).fit(tol=1e-12)
        np.testing.assert_allclose(fit.coefficients[item], peer.params, atol=1e-8)
        np.testing.assert_allclose(fit.standard_errors[item], peer.bse, atol=1e-6)
    assert fit.converged.all()
    assert not fit.separated.any()


def test_separation_is_reported_with_the_supremum_of_the_likelihood():
    x = np.array([[[1.0, 0], [1, 1]]])
    fit = fit_logistic(x, np.array([[60.0, 40]]), np.array([[100.0, 40]]))
    assert fit.separated[0]
    assert fit.loglik[0] == pytest.approx(60 * np.log(0.6) + 40 * np.log(0.4))


def test_a_repeated_predictor_is_not_estimable():
    x = np.array([[[1.0, 0, 0], [1, 1, 1]]])
    fit = fit_logistic(x, np.array([[60.0, 10]]), np.array([[100.0, 40]]))
    assert fit.estimable[0].tolist() == [True, False, False]


@pytest.mark.filterwarnings("ignore:Dropped")
@pytest.mark.parametrize("sizes", [[2, 3, 5, 9] * 30, [24, 25, 26, 60, 2, 3]])
def test_conditional_regression_equals_statsmodels(sizes):
    x, answers, sets = matched_data(sizes, seed=2)
    fit = conditional(x, answers, sets)
    peer = ConditionalLogit(answers * 1, x, groups=sets)
    found = fit.coefficients[0]
    np.testing.assert_allclose(peer.score(found), 0, atol=1e-6)
    assert fit.loglik[0] == pytest.approx(peer.loglike(found), abs=1e-8)
    np.testing.assert_allclose(np.linalg.inv(-peer.hessian(found)), fit.covariance[0], atol=1e-5)


def test_conditional_likelihood_equals_enumeration():
    x, answers, sets = matched_data([7, 8, 6, 9, 8, 7, 9], seed=3)
    fit = conditional(x, answers, sets)
    loglik = 0
    for number in range(sets.max() + 1):
        logits, own = x[sets == number] @ fit.coefficients[0], answers[sets == number]
        choices = [sum(chosen) for chosen in combinations(logits, own.sum())]
        loglik += logits[own].sum() - logsumexp(choices)
    assert fit.loglik[0] == pytest.approx(loglik, abs=1e-9)


@pytest.mark.parametrize(
    "table", [(600, 400, 400, 600), (3, 2_000, 2, 30), (90_000, 10_000, 40_000, 5_000)]
)
def test_one_large_set_gives_the_conditional_odds_ratio(table):
    cells, answers = np.repeat([0, 0, 1, 1], table), np.repeat([1, 0, 1, 0], table)
    sample = informative_answers(cells, answers, np.zeros(sum(table), dtype=int))
    fit = fit_conditional(np.array([[[1.0], [0.0]]]), [sample])
    odds = np.exp(fit.coefficients[0, 0])
    assert odds == pytest.approx(odds_ratio(np.reshape(table, (2, 2))).statistic, rel=1e-6)
    variance = nchypergeom_fisher.var(sum(table), sum(table[:2]), sum(table[::2]), odds)
    assert fit.standard_errors[0, 0] == pytest.approx(variance**-0.5, rel=1e-4)


@pytest.mark.parametrize("size", [4, 400])
def test_conditional_separation_converges_to_the_supremum(size):
    x = np.tile(np.linspace(-2, 2, size), 5)[:, None]
    fit = conditional(x, x[:, 0] > 0, np.repeat(np.arange(5), size))
    assert fit.separated[0] or not fit.converged[0]
    assert fit.loglik[0] == pytest.approx(0, abs=1e-3)


def test_adjusted_p_values_equal_the_peers_and_skip_untested_items():
    p = np.random.default_rng(4).random(30) ** 3
    with_gaps = np.insert(p, [3, 9], np.nan)
    for adjust, expected in [
        ("bh", false_discovery_control(p)),
        ("holm", multipletests(p, method="holm")[1]),
        ("none", p),
    ]:
        np.testing.assert_allclose(adjust_p(with_gaps, adjust), np.insert(expected, [3, 9], np.nan))
