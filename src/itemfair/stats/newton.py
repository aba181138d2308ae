"""Newton's method for a batch of small concave likelihoods, such as one regression an item."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from itemfair.arrays import Floats, Ints, Mask

Evaluate = Callable[[Floats, Ints], tuple[Floats, Floats, Floats]]
"""Maps coefficients and their models' indices to log-likelihoods, gradients and informations."""

_MAX_ITERATIONS = 200
_MAX_STEP = 10.0
_GAIN_TOLERANCE = 1e-12
_RANK_TOLERANCE = 1e-10
_DRIFT = 0.01


@dataclass(frozen=True)
class RegressionFit:
    """Maximum likelihood estimates, a row a model.

    Where a model is `separated` its maximum lies at infinity. Its `loglik` is then the supremum,
    fit for a likelihood-ratio test, and its Wald statistics mean nothing. A coefficient that the
    data cannot tell from the others is not `estimable`.
    """

    coefficients: Floats
    covariance: Floats
    loglik: Floats
    converged: Mask
    separated: Mask
    estimable: Mask

    @property
    def standard_errors(self) -> Floats:
        variances = np.diagonal(self.covariance, axis1=1, axis2=2)
        return np.sqrt(np.where(self.estimable & (variances > 0), variances, np.nan))


def maximise(evaluate: Evaluate, start: Floats) -> RegressionFit:
    """Maximise every model from its row of `start`. Predictors should be of about unit scale."""
    coefficients = np.array(start, dtype=np.float64)
    n_models, n_terms = coefficients.shape
    active = np.arange(n_models)
    loglik, gradient, information = evaluate(coefficients, active)
    blind = _null_projection(information)
    covariance = np.zeros_like(information)
    converged, separated = np.zeros((2, n_models), dtype=bool)
    reach = np.ones(n_models)

    for _ in range(_MAX_ITERATIONS):
        covariance[active] = _invert(information[active], blind[active])
        step = np.einsum("mij,mj->mi", covariance[active], gradient[active])
        length = np.abs(step).max(axis=1, initial=0.0)
        tolerance = _GAIN_TOLERANCE * (1 + np.abs(loglik[active]))
        done = (step * gradient[active]).sum(axis=1) < tolerance
        # At a finite maximum the steps vanish with the gain; under separation they keep their size.
        converged[active[done]] = True
        separated[active[done]] = length[done] > _DRIFT
        coefficients[active[done]] += step[done] * (length[done] <= _DRIFT)[:, None]
        active, step, length = active[~done], step[~done], length[~done]
        if not len(active):
            break
        scale = reach[active] * np.minimum(1.0, _MAX_STEP / length)
        trial = coefficients[active] + scale[:, None] * step
        new_loglik, new_gradient, new_information = evaluate(trial, active)
        rose = new_loglik >= loglik[active] - tolerance[~done]
        moved = active[rose]
        coefficients[moved], loglik[moved] = trial[rose], new_loglik[rose]
        gradient[moved], information[moved] = new_gradient[rose], new_information[rose]
        reach[active] = np.where(rose, 1.0, reach[active] / 2)

    estimable = blind[:, np.arange(n_terms), np.arange(n_terms)] < 1e-8
    return RegressionFit(coefficients, covariance, loglik, converged, separated, estimable)


def _null_projection(information: Floats) -> Floats:
    values, vectors = np.linalg.eigh(information)
    null = values <= _RANK_TOLERANCE * np.maximum(values[:, -1:], 1.0)
    return (vectors * null[:, None, :]) @ vectors.transpose(0, 2, 1)


def _invert(information: Floats, blind: Floats) -> Floats:
    """Invert on the directions that the data inform, however little, and give 0 on the rest."""
    size = np.trace(information, axis1=1, axis2=2)[:, None, None] + 1e-12
    identity = np.eye(information.shape[1])
    informed = identity - blind
    return informed @ np.linalg.inv(information + size * (blind + 1e-15 * identity)) @ informed
