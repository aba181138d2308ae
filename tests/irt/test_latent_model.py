"""The latent model's likelihood and derivatives, against a direct transcription of its formula."""

import numpy as np
import pytest
from scipy.special import expit

from itemfair.irt.latent.kernel import guessing_floor
from itemfair.irt.latent.model import LatentLayout, Model, weak_prior
from itemfair.irt.latent.sample import LatentSample

N_THRESHOLDS = np.array([1, 3, 1, 2, 1, 1])


@pytest.fixture(scope="module")
def case():
    rng = np.random.default_rng(0)
    answers = rng.integers(-1, N_THRESHOLDS + 1, size=(150, 6)).astype(np.int8)
    sample = LatentSample(
        answers,
        tuple(np.arange(top + 1.0) for top in N_THRESHOLDS),
        groups=rng.integers(2, size=150),
        weights=rng.uniform(0.5, 2, 150),
        background=rng.normal(size=(150, 2)),
        proxy=np.zeros(150),
    )
    layout = LatentLayout(N_THRESHOLDS, 2, np.array([1, 0, 1, 0, 0, 1], dtype=bool))
    parameters = rng.normal(0, 0.2, layout.size)
    parameters[layout.slopes] += 1.2
    parameters[layout.thresholds] += np.concatenate([1 - np.arange(top) for top in N_THRESHOLDS])
    parameters[layout.guessing] = [0.2, 0.01, 0.1]
    return Model(layout, weak_prior(layout, np.ones(6)), 48, 6), sample, parameters


def test_the_log_posterior_follows_the_formula(case):
    model, sample, parameters = case
    layout, loglik = model.layout, 0
    floors = np.zeros(6)
    floors[layout.guesses] = [guessing_floor(value) for value in parameters[layout.guessing]]
    for answers, group, weight, background in zip(
        sample.answers, sample.groups, sample.weights, sample.background, strict=True
    ):
        joint, h = model.density(layout.of_group(parameters, group)), group - 0.5
        for j in np.flatnonzero(answers >= 0):
            slope = parameters[layout.slopes[j]] + h * parameters[layout.slope_gaps[j]]
            offset = h * parameters[layout.shifts[j]] + parameters[layout.direct[j]] @ background
            thresholds = parameters[layout.thresholds[layout.threshold_item == j]]
            curves = expit(slope * model.nodes + offset + thresholds[:, None])
            at_least = np.vstack([np.ones(48), floors[j] + (1 - floors[j]) * curves, np.zeros(48)])
            joint = joint * (at_least[answers[j]] - at_least[answers[j] + 1])
        loglik += weight * np.log(joint.sum())
    away = parameters - model.prior.mean
    expected = loglik - away @ model.prior.precision @ away / 2
    assert model.evaluate(sample, parameters, curvature=False).value == pytest.approx(expected)


def test_gradient_and_information_equal_numerical_derivatives(case):
    model, sample, parameters = case
    point = model.evaluate(sample, parameters, curvature=True)
    above, below = (
        [model.evaluate(sample, parameters + step, curvature=False) for step in steps]
        for steps in (1e-5 * np.eye(len(parameters)), -1e-5 * np.eye(len(parameters)))
    )
    pairs = list(zip(above, below, strict=True))
    np.testing.assert_allclose(
        point.gradient, [(a.value - b.value) / 2e-5 for a, b in pairs], atol=1e-4
    )
    numerical = np.array([(b.gradient - a.gradient) / 2e-5 for a, b in pairs])
    scale = np.sqrt(np.abs(np.diag(numerical)))
    errors = np.abs(model.information(point) - numerical) / np.outer(scale, scale)
    assert errors.max() < 0.03
    shapes = np.append(model.layout.shapes, model.layout.shape_gaps)
    assert np.delete(np.delete(errors, shapes, axis=0), shapes, axis=1).max() < 0.01
