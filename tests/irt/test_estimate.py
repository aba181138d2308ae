"""The engine beside brute force, its invariances, and data on which it must not stay silent."""

import numpy as np
import pytest
import statsmodels.api as sm
from irt.irt_cases import GRID, blanked, draw, log_joint, person_logliks
from numpy.testing import assert_allclose
from scipy.special import softmax
from statsmodels.tools.numdiff import approx_fprime, approx_hess3

from itemfair import InputError
from itemfair.data.study import SurveyDesign
from itemfair.irt.estimate import fit_items, fit_items_given_abilities
from itemfair.irt.models import Priors
from itemfair.irt.sandwich import design_covariance
from itemfair.irt.scoring import score_abilities

COARSE = np.linspace(-7, 7, 57)


def as_function(fit, answers):
    """The free item parameters as a vector, and people's log-likelihoods as a function of it."""
    items, free = fit.parameters(), fit.positions() >= 0

    def logliks(vector):
        moved = items.copy()
        moved[free] = vector
        return person_logliks(fit.model, moved, answers, grid=COARSE)

    return items[free], logliks


@pytest.mark.parametrize("model", ["2pl", "3pl"])
def test_priors_give_the_posterior_mode_and_its_curvature(model):
    answers = draw(300, [2] * 5, guessing=0.2 * (model == "3pl"))
    fit = fit_items(answers, model=model, priors=Priors(slope_median=1.7))
    vector, logliks = as_function(fit, answers)

    def posterior(vector):
        items = vector.reshape(5, -1)
        value = logliks(vector).sum() - 0.5 * np.sum((np.log(items[:, 0] / 1.7) / 0.5) ** 2)
        return value + np.sum(4 * np.log(items[:, 2:]) + 16 * np.log(1 - items[:, 2:]))

    assert_allclose(approx_fprime(vector, posterior, centered=True), 0, atol=0.01)
    assert_allclose(fit.covariance, np.linalg.inv(-approx_hess3(vector, posterior)), atol=2e-4)
    assert fit.loglik == pytest.approx(logliks(vector).sum(), abs=1e-4)


@pytest.mark.parametrize(
    ("model", "n_scores", "missing"),
    [("2pl", [2] * 5, 0), ("graded", [2, 3, 4, 2], 0.1), ("gpcm", [2, 3, 4, 2], 0.1)],
)
def test_weights_give_the_sandwich_covariance(model, n_scores, missing):
    answers = blanked(draw(400, n_scores), missing)
    weights = 250 * np.random.default_rng(1).lognormal(0, 0.6, 400)
    fit = fit_items(answers, model=model, weights=weights)
    vector, logliks = as_function(fit, answers)
    bread = np.linalg.inv(-approx_hess3(vector, lambda v: weights @ logliks(v)))
    effects = approx_fprime(vector, logliks, centered=True) * weights[:, None] @ bread
    schools = np.arange(400) // 10
    design = SurveyDesign(weights=weights, clusters=schools)
    totals = effects.reshape(40, 10, -1).sum(axis=1)
    clustered = design_covariance([(fit, np.arange(400))], answers, design)
    assert_allclose(clustered, 40 / 39 * totals.T @ totals, atol=2e-4)
    assert_allclose(fit.covariance, effects.T @ effects, atol=2e-4)


@pytest.mark.parametrize(
    ("model", "n_scores", "slope"),
    [("2pl", [2] * 250, 1.5), ("2pl", [2] * 25, 4.0), ("graded", [5] * 30, 3.0)],
)
def test_quadrature_stays_accurate_on_long_and_steep_tests(model, n_scores, slope):
    answers = draw(1200, n_scores, slope=slope)
    fit = fit_items(answers, model=model, se=False)
    assert fit.converged
    assert fit.loglik == pytest.approx(
        person_logliks(model, fit.parameters(), answers).sum(), abs=1e-3
    )
    posterior = softmax(log_joint(model, fit.parameters(), answers[:50]), axis=1)
    means, sds = score_abilities(fit, answers[:50])
    assert_allclose(means, posterior @ GRID, atol=1e-4)
    assert_allclose(sds**2, posterior @ GRID**2 - (posterior @ GRID) ** 2, atol=1e-4)


@pytest.mark.parametrize("model", ["rasch", "2pl"])
def test_the_short_cut_for_booklets_changes_nothing(model, monkeypatch):
    answers, groups = draw(1500, [2] * 12), np.arange(1500) % 2
    answers[:500, :4] = answers[500:1000, 8:] = -1
    answers[::7] = blanked(answers[::7], 0.2)
    quick = fit_items(answers, model=model, groups=groups, free_items=[5])
    monkeypatch.setattr("itemfair.irt.sample.MIN_BOOKLET", 10**9)
    monkeypatch.setattr("itemfair.irt.sample.MAX_BLOCK", 200)
    plain = fit_items(answers, model=model, groups=groups, free_items=[5])
    assert quick.loglik == pytest.approx(plain.loglik, abs=1e-4)
    assert_allclose(quick.estimates, plain.estimates, atol=1e-5)
    assert_allclose(quick.covariance, plain.covariance, atol=1e-6)


def test_the_order_of_people_and_items_does_not_matter():
    rng = np.random.default_rng(2)
    answers = blanked(draw(500, [2, 3, 5, 2, 4, 3]), 0.15)
    people, items = rng.permutation(500), rng.permutation(6)
    fit = fit_items(answers, model="graded")
    shuffled = fit_items(answers[people][:, items], model="graded")
    assert_allclose(shuffled.parameters(), fit.parameters()[items], atol=1e-8)
    assert_allclose(shuffled.item_covariances(), fit.item_covariances()[items], atol=1e-8)


def test_swapping_the_groups_only_changes_the_scale():
    groups = np.arange(1000) % 2
    ability = np.random.default_rng(3).normal(-2.0 * groups, 1 + 0.5 * groups)
    answers = draw(1000, [2] * 15, ability=ability)
    fit, swapped = (fit_items(answers, groups=g, free_items=[2]) for g in (groups, 1 - groups))
    assert swapped.loglik == pytest.approx(fit.loglik, abs=1e-4)
    assert swapped.variances[1] == pytest.approx(1 / fit.variances[1], rel=1e-3)
    assert swapped.means[1] == pytest.approx(-fit.means[1] / fit.variances[1] ** 0.5, rel=1e-3)


def test_a_warm_start_reaches_the_same_fit_sooner():
    answers, groups = draw(2000, [2] * 20), np.arange(2000) % 2
    base = fit_items(answers, groups=groups)
    cold = fit_items(answers, groups=groups, free_items=[7])
    warm = fit_items(answers, groups=groups, free_items=[7], start=base)
    assert warm.iterations < cold.iterations
    assert warm.n_parameters == base.n_parameters + 2
    assert_allclose(warm.estimates, cold.estimates, atol=1e-4)


@pytest.mark.parametrize("model", ["graded", "gpcm"])
def test_a_score_that_one_group_never_has_keeps_the_models_nested(model):
    answers, groups = draw(600, [4] * 6), np.arange(600) % 2
    answers[(groups == 1) & (answers[:, 0] == 0), 0] = 1
    base = fit_items(answers, model=model, groups=groups)
    freed = fit_items(answers, model=model, groups=groups, free_items=[0], start=base)
    assert freed.converged
    assert freed.loglik > base.loglik
    assert freed.notes(1)[0] == "nobody scored 0"
    assert_allclose(freed.probabilities(COARSE, 1).sum(axis=1), 1)


def test_fixed_abilities_give_one_logistic_regression_an_item():
    ability = np.random.default_rng(4).normal(0.5, 1.4, 500)
    answers = blanked(draw(500, [2] * 4, ability=ability), 0.1)
    ability[:5] = np.nan
    fit = fit_items_given_abilities(answers, ability)
    for j, column in enumerate(answers.T):
        kept = (column >= 0) & ~np.isnan(ability)
        design = np.column_stack([ability[kept], np.ones(kept.sum())])
        regression = sm.Logit(column[kept], design).fit(disp=False)
        assert_allclose(fit.parameters()[j], regression.params, atol=1e-4)
        assert_allclose(fit.item_covariances()[j], regression.cov_params(), atol=1e-5)


def test_constant_and_unseen_items_leave_the_others_alone():
    answers = draw(400, [2] * 6)
    fit = fit_items(np.column_stack([np.ones(400), answers, np.full(400, -1)]))
    assert fit.converged
    assert fit.usable().tolist() == [False, *[True] * 6, False]
    assert np.isnan(fit.parameters()[[0, -1]]).all()
    assert_allclose(fit.parameters()[1:-1], fit_items(answers).parameters(), atol=1e-4)


@pytest.mark.parametrize("n_reversed", [1, 4, 5])
def test_reversed_items_get_negative_slopes(n_reversed):
    answers = draw(800, [2] * 10)
    fit = fit_items(answers)
    answers[:, :n_reversed] ^= 1
    mixed = fit_items(answers)
    assert mixed.loglik == pytest.approx(fit.loglik, abs=1e-4)
    assert sum("negative slope" in note for note in mixed.notes()) == n_reversed


@pytest.mark.parametrize("se", [True, False])
def test_duplicate_and_guttman_items_do_not_converge(se):
    answers = draw(500, [2] * 8)
    answers[:, 1] = answers[:, 0]
    fit = fit_items(answers, se=se)
    assert not fit.converged
    assert np.flatnonzero(~fit.usable()).tolist() == [0, 1]
    guttman = np.linspace(-2, 2, 200)[:, None] > np.linspace(-1, 1, 6)
    assert not fit_items(guttman, se=se).converged


@pytest.mark.parametrize("se", [True, False])
def test_an_item_answered_with_no_other_has_no_slope(se):
    answers = draw(500, [2] * 6)
    answers[:400, 5] = answers[400:, :5] = -1
    assert not fit_items(answers, se=se).converged


@pytest.mark.parametrize("model", ["rasch", "2pl", "3pl", "graded", "gpcm"])
def test_tiny_samples_converge_to_a_maximum_or_say_that_they_did_not(model):
    for seed in range(8):
        answers = draw(25, [3 if model in ("graded", "gpcm") else 2] * 6, seed=seed)
        fit = fit_items(answers, model=model)
        assert np.isfinite(fit.loglik)
        if fit.converged:
            assert np.abs(fit.parameters()[fit.usable(), 0]).max() < 15
            assert np.nanmin(fit.covariance.diagonal()) > 0


def test_a_score_held_by_one_light_person_is_no_failure():
    answers, weights = draw(20_000, [4] * 5), np.ones(20_000)
    rare = np.flatnonzero(answers[:, 0] == 1)
    answers[rare[1:], 0], weights[rare[0]] = 2, 0.01
    fit = fit_items(answers, model="graded", weights=weights)
    assert fit.converged
    assert np.sqrt(fit.covariance.diagonal()).max() < 0.1


def test_intervals_cover_known_slopes_and_intercepts():
    rng = np.random.default_rng(5)
    truth = np.column_stack([rng.uniform(0.7, 2, 20), rng.normal(size=20)])
    z = []
    for _ in range(100):
        logits = rng.normal(size=(1000, 1)) * truth[:, 0] + truth[:, 1]
        fit = fit_items(logits > rng.logistic(size=logits.shape))
        z.append((fit.parameters() - truth).ravel() / np.sqrt(fit.covariance.diagonal()))
    assert 0.935 < np.mean(np.abs(z) < 1.96) < 0.965


def test_groups_without_a_common_item_are_refused():
    answers, groups = draw(400, [2] * 8), np.arange(400) % 2
    with pytest.raises(InputError, match="shares no item"):
        fit_items(answers, groups=groups, free_items=range(8))
    answers[groups == 0, :4] = answers[groups == 1, 4:] = -1
    with pytest.raises(InputError, match="shares no item"):
        fit_items(answers, groups=groups)
