"""Each person's marginal likelihood and its derivatives, for a block of one group.

A graded answer k has the chance F(x_k) - F(x_(k+1)) = F(x_k) F(-x_(k+1)) (1 - exp(x_(k+1) - x_k)),
so it counts as a success at one threshold and a failure at the next. Both are called terms here,
and a binary answer has one.

The observed information is the complete-data information less the posterior variance of the
complete-data gradient (Louis 1982). That gradient is smooth over one person's posterior, so its
variance is the sum of its squared projections on a few orthonormal polynomials.
"""

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.compiled import kernel

FIRST, N_THRESHOLDS, GUESSES = 0, 1, 2
_ITEM, _THRESHOLD, _SUCCESS = 0, 1, 2
_KNEE = 0.025


@kernel()
def guessing_floor(value: float) -> float:
    """A softplus: the value itself above 0.05, and never below 0.

    On a logit scale the ridge along which guessing trades off with difficulty would be curved.
    """
    return _KNEE * np.log1p(np.exp(value / _KNEE))


def guessing_value(floors: Floats) -> Floats:
    return _KNEE * np.log(np.expm1(floors / _KNEE))


@kernel(fastmath=True, error_model="numpy")
def integrate(
    answers: Ints,
    background: Floats,
    weights: Floats,
    items: Ints,
    values: Floats,
    nodes: Floats,
    density: Floats,
    shapes: Floats,
    projections: Floats,
    complete: Floats,
) -> float:
    """Return the weighted log-likelihood, and fill `projections`, degrees x people x parameters.

    Degree 0 is each person's gradient. With more degrees, the upper triangle of `complete` gets
    the items' complete-data information. An item's parameters begin at `items[j, FIRST]` in
    `values`: thresholds, slope, direct effects, guessing. The last belong to `shapes`.
    """
    n_items, n_nodes, n_direct = answers.shape[1], len(nodes), background.shape[1]
    n_degrees = len(projections)
    growth = np.empty((n_items, 2, n_nodes))
    # Derivatives are found for the logit of the floor, whose own two derivatives are kept here.
    floors, rates, rate_changes = np.zeros(n_items), np.zeros(n_items), np.zeros(n_items)
    for j in range(n_items):
        slope_at = items[j, FIRST] + items[j, N_THRESHOLDS]
        for q in range(n_nodes):
            growth[j, 0, q] = np.exp(values[slope_at] * nodes[q])
            growth[j, 1, q] = 1 / growth[j, 0, q]
        if items[j, GUESSES]:
            floor = floors[j] = guessing_floor(values[slope_at + 1 + n_direct])
            rise = -np.expm1(-floor / _KNEE)
            rates[j] = rise / (floor * (1 - floor))
            rate_changes[j] = rates[j] * ((1 - rise) / _KNEE - rates[j] * (1 - 2 * floor))

    terms = np.empty((2 * n_items, 3), dtype=np.int64)
    misses = np.empty((2 * n_items, n_nodes))
    posterior, known = np.empty(n_nodes), np.empty(n_nodes)
    basis = np.empty((n_degrees, n_nodes))
    loglik = 0.0
    for i in range(len(answers)):
        own, n_terms, weight = 0.0, 0, weights[i]
        for q in range(n_nodes):
            posterior[q] = density[q]
        for j in range(n_items):
            score, first, top = answers[i, j], items[j, FIRST], items[j, N_THRESHOLDS]
            if score < 0:
                continue
            direct = 0.0
            for u in range(n_direct):
                direct += values[first + top + 1 + u] * background[i, u]
            for success in range(int(score == top), 1 + int(score > 0)):
                at = first + score - success
                odds = np.exp((1 - 2 * success) * (values[at] + direct))
                floor, height = floors[j] * success, 1 - floors[j]
                for q in range(n_nodes):
                    chance = 1 / (1 + odds * growth[j, success, q])
                    misses[n_terms, q] = 1 - chance
                    posterior[q] *= floor + height * chance
                terms[n_terms, _ITEM], terms[n_terms, _THRESHOLD] = j, at
                terms[n_terms, _SUCCESS] = success
                n_terms += 1
                if n_terms % 64 == 0:
                    own += _normalise(posterior)
            if 0 < score < top:
                at = first + score
                odds = 1 / np.expm1(values[at - 1] - values[at])
                own -= np.log1p(odds)
                projections[0, i, at - 1] += odds
                projections[0, i, at] -= odds
                curvature = weight * odds * (1 + odds)
                complete[at - 1, at - 1] += curvature
                complete[at, at] += curvature
                complete[at - 1, at] -= curvature
        loglik += weight * (own + _normalise(posterior))
        _orthonormal_basis(basis, posterior, nodes)

        for t in range(n_terms):
            j, at, sign = terms[t, _ITEM], terms[t, _THRESHOLD], 2.0 * terms[t, _SUCCESS] - 1
            slope_at = items[j, FIRST] + items[j, N_THRESHOLDS]
            guess_at, floor = slope_at + 1 + n_direct, floors[j]
            # `known` is the chance that a right answer was no guess.
            lucky = floor * terms[t, _SUCCESS]
            if lucky > 0:
                for q in range(n_nodes):
                    known[q] = 1 - lucky / (1 - (1 - lucky) * misses[t, q])
            for k in range(n_degrees):
                level = tilt = 0.0
                guessed = -floor * (k == 0)
                if lucky > 0:
                    for q in range(n_nodes):
                        residual = known[q] * misses[t, q] * basis[k, q]
                        level += residual
                        tilt += residual * nodes[q]
                        guessed += (1 - known[q]) * basis[k, q]
                else:
                    for q in range(n_nodes):
                        residual = sign * misses[t, q] * basis[k, q]
                        level += residual
                        tilt += residual * nodes[q]
                projections[k, i, at] += level
                projections[k, i, slope_at] += tilt
                for u in range(n_direct):
                    projections[k, i, slope_at + 1 + u] += level * background[i, u]
                if items[j, GUESSES]:
                    projections[k, i, guess_at] = guessed * rates[j]
            if n_degrees == 1:
                continue

            flat = tilted = curved = mixed = mixed_tilt = guessing = 0.0
            for q in range(n_nodes):
                miss, sure = misses[t, q], known[q] if lucky > 0 else 1.0
                doubt = weight * posterior[q] * sure * (1 - sure)
                curvature = (weight * posterior[q] * sure * (1 - miss) - doubt * miss) * miss
                flat += curvature
                tilted += curvature * nodes[q]
                curved += curvature * nodes[q] * nodes[q]
                mixed += doubt * miss
                mixed_tilt += doubt * miss * nodes[q]
                guessing -= doubt
            complete[at, at] += flat
            complete[at, slope_at] += tilted
            complete[slope_at, slope_at] += curved
            for u in range(n_direct):
                complete[at, slope_at + 1 + u] += flat * background[i, u]
                complete[slope_at, slope_at + 1 + u] += tilted * background[i, u]
                for v in range(u, n_direct):
                    product = background[i, u] * background[i, v]
                    complete[slope_at + 1 + u, slope_at + 1 + v] += flat * product
            if items[j, GUESSES]:
                mixed, mixed_tilt = mixed * rates[j], mixed_tilt * rates[j]
                guessing = (guessing + weight * floor * (1 - floor)) * rates[j] ** 2
                guessing -= weight * projections[0, i, guess_at] / rates[j] * rate_changes[j]
                complete[guess_at, guess_at] += guessing
                complete[at, guess_at] += mixed
                complete[slope_at, guess_at] += mixed_tilt
                for u in range(n_direct):
                    complete[slope_at + 1 + u, guess_at] += mixed * background[i, u]

        at = len(values) - len(shapes)
        for s in range(len(shapes)):
            for k in range(n_degrees):
                level = 0.0
                for q in range(n_nodes):
                    level += shapes[s, q] * basis[k, q]
                projections[k, i, at + s] = level
            # The shapes are less like polynomials, so what the projections miss is taken off here.
            for other in range(s + 1 if n_degrees > 1 else 0):
                missed = 0.0
                for q in range(n_nodes):
                    missed += shapes[s, q] * shapes[other, q] * posterior[q]
                for k in range(n_degrees):
                    missed -= projections[k, i, at + s] * projections[k, i, at + other]
                complete[at + other, at + s] -= weight * missed
    return loglik


@kernel(fastmath=True, error_model="numpy")
def _normalise(posterior: Floats) -> float:
    """Scale to sum 1, and return the log of the sum. Negligible nodes never underflow."""
    total = 1e-300
    for mass in posterior:
        total += mass
    for q in range(len(posterior)):
        posterior[q] = max(posterior[q] / total, 1e-100)
    return np.log(total)


@kernel(fastmath=True, error_model="numpy")
def _orthonormal_basis(basis: Floats, posterior: Floats, nodes: Floats) -> None:
    """Row k becomes the posterior times its orthonormal polynomial of degree k."""
    n_nodes = len(nodes)
    basis[0] = 1.0
    for k in range(1, len(basis)):
        for q in range(n_nodes):
            basis[k, q] = basis[k - 1, q] * nodes[q]
        for lower in range(max(k - 2, 0), k):
            overlap = 0.0
            for q in range(n_nodes):
                overlap += basis[k, q] * basis[lower, q] * posterior[q]
            for q in range(n_nodes):
                basis[k, q] -= overlap * basis[lower, q]
        norm = 1e-18
        for q in range(n_nodes):
            norm += basis[k, q] * basis[k, q] * posterior[q]
        scale = 1 / np.sqrt(norm)
        for q in range(n_nodes):
            basis[k, q] *= scale
    for k in range(len(basis)):
        for q in range(n_nodes):
            basis[k, q] *= posterior[q]
