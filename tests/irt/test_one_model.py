"""Flexible curves, moderators, ties and fixed values, beside a plain likelihood."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from irt.irt_cases import blanked, chances, draw, person_logliks
from numpy.testing import assert_allclose
from scipy.special import expit, logit, logsumexp, softmax
from statsmodels.tools.numdiff import approx_fprime, approx_hess3

from itemfair import InputError
from itemfair.irt import flexible
from itemfair.irt.estimate import fit_items
from itemfair.irt.layout import lay_out
from itemfair.irt.likelihood import MarginalLikelihood
from itemfair.irt.models import Priors
from itemfair.irt.penalty import across_groups
from itemfair.irt.projections import polynomials
from itemfair.irt.sample import as_sample
from itemfair.irt.saving import load_fit, save_fit
from itemfair.irt.scoring import score_abilities

GRID = np.linspace(-8, 8, 81)


def moderated_joint(model, items, trait, answers, moderators):
    """People x grid points, with each item's last columns shifting its cumulative logits."""
    n = moderators.shape[1]
    joint = -0.5 * (GRID - (moderators @ trait)[:, None]) ** 2
    joint -= logsumexp(joint, axis=1, keepdims=True)
    for item, column in zip(items, answers.T, strict=True):
        at_least = chances(model, item[:-n], GRID)[::-1].cumsum(axis=0)[-2::-1].clip(0, 1 - 1e-15)
        moved = expit(logit(at_least) + (moderators @ item[-n:])[:, None, None])
        by_score = -np.diff(moved, axis=1, prepend=1, append=0)
        given = column >= 0
        joint[given] += np.log(np.maximum(by_score[given, column[given]], 1e-300))
    return joint


@pytest.mark.parametrize(
    ("model", "n_scores"), [("2pl", [2] * 5), ("graded", [2, 3, 4, 2]), ("gpcm", [3, 2, 4, 2])]
)
def test_a_moderated_fit_is_the_top_of_the_plain_likelihood(model, n_scores):
    rng = np.random.default_rng(1)
    moderators = rng.normal(size=(250, 2))
    ability = rng.normal(moderators @ [0.6, -0.2])
    answers = draw(250, n_scores, ability=ability)
    answers[:, 2] = draw(250, n_scores, ability=ability + moderators[:, 1])[:, 2]
    answers = blanked(answers, 0.1)
    fit = fit_items(answers, model=model, moderators=moderators, moderated_items=[0, 2])
    items, free = fit.parameters(), fit.positions() >= 0

    def joint(vector):
        moved = items.copy()
        moved[free] = vector[:-2]
        return moderated_joint(model, moved, vector[-2:], answers, moderators)

    def loglik(vector):
        return logsumexp(joint(vector), axis=1).sum()

    vector = np.append(items[free], fit.estimates[-1, -2:])
    assert fit.loglik == pytest.approx(loglik(vector), abs=1e-4)
    assert_allclose(approx_fprime(vector, loglik, centered=True), 0, atol=0.01)
    assert_allclose(fit.covariance, np.linalg.inv(-approx_hess3(vector, loglik)), atol=3e-4)
    scores = score_abilities(fit, answers, moderators=moderators)[0]
    assert_allclose(scores, softmax(joint(vector), axis=1) @ GRID, atol=1e-4)


def flexible_case(n_moderators, subtests=None):
    rng = np.random.default_rng(2)
    answers, groups = blanked(draw(200, [2, 3, 6, 2]), 0.1), np.arange(200) % 2
    moderators = rng.normal(size=(200, n_moderators))
    sample = as_sample(answers, groups, rng.lognormal(0, 0.3, 200), moderators)
    sample = replace(sample, subtests=subtests)
    layout = lay_out("flexible", sample.answers, groups, sample.weights, range(4), None)
    layout = replace(layout, tallies=np.tile(layout.tallies[layout.curve].sum(axis=0), (2, 1)))
    layout = replace(layout, n_moderators=n_moderators)
    shape = 5, layout.exists.shape[1]
    units = np.column_stack([layout.curve, [8, 9]])
    penalty = across_groups(units, np.zeros(shape), np.full(shape, 2.0), np.ones(shape))
    tied = np.tile(np.arange(shape[1]) > 1, (4, 1))
    layout = replace(layout, fixed=~layout.exists, tied=tied, penalty=penalty)
    table = layout.with_values(np.zeros(layout.free.shape), rng.normal(0, 0.04, layout.size))
    table[:8, 0] += 1
    return MarginalLikelihood(layout, sample, table), table


@pytest.mark.parametrize(
    ("n_moderators", "subtests"), [(0, None), (2, np.array([[1, 0, 1, 1], [0, 1, 1, 1]], bool))]
)
def test_the_flexible_model_has_the_derivatives_of_its_own_likelihood(
    n_moderators, subtests, monkeypatch
):
    monkeypatch.setattr("itemfair.irt.projections.FEWEST", 24)
    likelihood, table = flexible_case(n_moderators, subtests)
    layout, point = likelihood.layout, likelihood.at(table)

    def at(vector):
        return likelihood.at(layout.with_values(table, vector))

    vector = layout.values(table)
    numerical = approx_fprime(vector, lambda v: at(v).value, centered=True)
    assert_allclose(point.gradient, numerical, atol=1e-5)
    hessian = approx_fprime(vector, lambda v: at(v).gradient, centered=True)
    assert_allclose(likelihood.information(point), -hessian, atol=0.1, rtol=0.003)
    total = layout.pooled(layout.penalty.terms(table)[1])
    for _, positions, scores in likelihood.person_scores(point.tables):
        total[positions] += scores.sum(axis=0)
    assert_allclose(total, point.gradient, atol=1e-9)


def test_flexible_curves_are_chances_and_without_bends_the_graded_model():
    likelihood, table = flexible_case(0)
    layout = likelihood.layout
    sums = np.add.reduceat(layout.tabulate(3 * table, GRID).chances, layout.first_row[:-1])
    assert_allclose(sums[:8], 1)
    item = np.array([1.3, 2, 0.5, 0.2, -1, -3])
    table[2] = flexible.from_graded(item[None], layout.observed[[2]])
    rows = slice(*layout.first_row[2:4])
    assert_allclose(
        layout.tabulate(table, GRID).chances[rows], chances("graded", item, GRID), atol=1e-12
    )


def test_fixed_items_keep_their_values_and_carry_the_scale():
    rng = np.random.default_rng(3)
    truth = np.column_stack([rng.uniform(0.8, 2, 12), rng.normal(size=12)])
    logits = rng.normal(0.7, 1.3, (8_000, 1)) * truth[:, 0] + truth[:, 1]
    fixed = np.where(np.arange(12)[:, None] < 6, truth, np.nan)
    fit = fit_items(logits > rng.logistic(size=logits.shape), fixed=fixed)
    assert fit.n_parameters == 14
    assert (fit.parameters()[:6] == truth[:6]).all()
    errors = np.sqrt(fit.item_covariances()[6:].diagonal(axis1=1, axis2=2))
    assert np.abs((fit.parameters() - truth)[6:] / errors).max() < 3.5
    moments = np.array([fit.means[0] - 0.7, fit.variances[0] - 1.69])
    assert np.abs(moments / fit.moment_errors()[0]).max() < 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fixed": np.ones((4, 2))}, "has the shape"),
        ({"fixed": np.tile([1.0, -1, 1], (4, 1))}, "out of order"),
        ({"moderators": np.ones(5)}, "do not fit"),
        ({"moderators": np.full(100, np.nan)}, "blank"),
        ({"moderators": np.arange(100)}, "Subtract"),
        ({"moderated_items": [1]}, "must be given"),
        ({"moderators": np.arange(100) % 2, "moderated_items": range(4)}, "every item moderated"),
    ],
)
def test_constraints_that_make_no_model_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        fit_items(draw(100, [3] * 4), model="graded", **options)


def test_fixed_values_do_not_excuse_a_model_that_the_data_cannot_determine():
    answers, fixed = draw(300, [2] * 2), np.full((2, 2), np.nan)
    with pytest.raises(InputError, match="at least 3 items"):
        fit_items(answers, fixed=fixed, se=False)
    fixed[0, 0] = 1
    assert not fit_items(answers, fixed=fixed, se=False).converged


def test_a_fixed_item_counts_though_the_sample_lacks_some_of_its_scores():
    answers = draw(400, [3] * 5)
    fixed = fit_items(answers, model="graded").parameters()
    answers[:, 0], answers[:, 1] = 2, answers[:, 1].clip(1)
    fit = fit_items(answers, model="graded", fixed=fixed)
    assert (fit.parameters() == fixed).all()
    plain = person_logliks("graded", fixed, answers, mean=fit.means[0], variance=fit.variances[0])
    assert fit.loglik == pytest.approx(plain.sum(), abs=1e-3)


def test_a_start_with_fixed_values_does_not_pass_its_scale_on():
    answers = draw(400, [2] * 6)
    plain = fit_items(answers)
    moved = fit_items(answers, fixed=plain.parameters() + np.array([0, 1]))
    assert_allclose(fit_items(answers, start=moved).parameters(), plain.parameters(), atol=1e-3)


def test_the_polynomials_stay_orthonormal_on_a_posterior_with_a_far_off_mode():
    nodes = np.linspace(-5, 5, 32)
    posterior = np.exp(-8 * (nodes - 1) ** 2) + 0.3 * (nodes == -5)
    posterior = posterior[None] / posterior.sum()
    basis = polynomials(posterior, nodes, steepest=3)[0]
    functions = np.array([nodes, np.tanh(nodes), nodes > 0])
    assert (((functions @ basis.T) ** 2).sum(axis=1) <= functions**2 @ posterior[0] + 1e-9).all()


def fit_to_keep():
    answers, groups = blanked(draw(300, [2, 3, 2, 4, 2]), 0.1), np.arange(300) % 2
    people = {"groups": groups, "moderators": np.sin(np.arange(300))}
    options = {"free_items": [1], "moderated_items": [0], "priors": Priors()}
    return fit_items(answers, model="graded", **options, **people), answers, people


def test_a_saved_model_scores_people_as_the_fitted_one_did(tmp_path):
    fit, answers, people = fit_to_keep()
    save_fit(fit, tmp_path / "model.json")
    for path in (tmp_path / "model.json", Path(__file__).with_name("model-format-1.json")):
        again = load_fit(path)
        assert again.layout.priors == fit.layout.priors
        assert_allclose(again.parameters(1), fit.parameters(1), atol=1e-3)
        assert_allclose(again.item_covariances(1), fit.item_covariances(1), atol=1e-3)
        scores = (score_abilities(each, answers, **people) for each in (again, fit))
        assert_allclose(*scores, atol=1e-3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b", "no model that itemfair saved"),
        ('{"format": "itemfair-results"}', "no model that itemfair saved"),
        ('{"format": "itemfair-model", "format_version": 2}', "Upgrade"),
    ],
)
def test_another_file_is_not_taken_for_a_model(tmp_path, content, message):
    (tmp_path / "file").write_text(content)
    with pytest.raises(InputError, match=message):
        load_fit(tmp_path / "file")
