"""Exact conditional logistic regression within matched sets, batched over items.

A set with m right answers contributes exp(sum of their logits) / e_m, where e_m is the m-th
elementary symmetric function of everyone's odds. Small sets get e_m and its derivatives from the
usual recursion, which is quadratic in the set's size. Large sets are collapsed to cells of equal
predictors, and e_m is read off the characteristic function of their number right. Both are exact
to about 1e-12.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.compiled import kernel
from itemfair.stats.newton import RegressionFit, maximise

_LARGEST_RECURSIVE_SET = 24
# The recursion multiplies up to 12 odds; their logits must stay this close for it not to underflow.
_WIDEST_RECURSIVE_SPREAD = 50.0


class MatchedAnswers(NamedTuple):
    """One item's 0/1 answers and their predictors' cells; set k is `starts[k]:starts[k + 1]`."""

    cells: Ints
    answers: Ints
    starts: Ints


def informative_answers(cells: Ints, answers: Ints, sets: Ints) -> MatchedAnswers:
    """Keep the people, sorted by set, who answered and whose set has both answers."""
    n_sets = sets[-1] + 1 if len(sets) else 0
    counts = np.bincount(3 * sets + answers + 1, minlength=3 * n_sets).reshape(-1, 3)
    mixed = (counts[:, 1] > 0) & (counts[:, 2] > 0)
    kept = np.flatnonzero(mixed[sets] & (answers >= 0))
    starts = np.append(0, np.cumsum((counts[:, 1] + counts[:, 2])[mixed]))
    return MatchedAnswers(cells[kept].astype(np.int32), answers[kept].astype(np.int8), starts)


def fit_conditional(
    predictors: Floats, samples: Sequence[MatchedAnswers], start: Floats | None = None
) -> RegressionFit:
    """Fit one model an item. `predictors` is items x cells x terms, without a constant."""
    predictors = np.ascontiguousarray(predictors, dtype=np.float64)
    n_terms = predictors.shape[2]

    def evaluate(coefficients: Floats, items: Ints) -> tuple[Floats, Floats, Floats]:
        sums = np.zeros((len(items), 1 + n_terms + n_terms**2))
        for row, item in enumerate(items):
            x = predictors[item]
            _add_sets(sums[row], x, x @ coefficients[row], *samples[item])
        information = sums[:, 1 + n_terms :].reshape(len(items), n_terms, n_terms)
        return sums[:, 0], sums[:, 1 : 1 + n_terms], information

    return maximise(evaluate, np.zeros((len(samples), n_terms)) if start is None else start)


@kernel()
def _add_sets(
    sums: Floats, x: Floats, logits: Floats, cells: Ints, answers: Ints, set_starts: Ints
) -> None:
    """Add every set's log-likelihood, gradient and flattened information to `sums`."""
    n_terms = x.shape[1]
    work = np.empty((_LARGEST_RECURSIVE_SET // 2 + 1, len(sums)))
    moments = np.empty(len(sums))
    counts = np.zeros(len(x))
    for k in range(len(set_starts) - 1):
        first, end = set_starts[k], set_starts[k + 1]
        right, low, high = 0, np.inf, -np.inf
        for person in range(first, end):
            right += answers[person]
            low, high = min(low, logits[cells[person]]), max(high, logits[cells[person]])
        # Choosing the wrong answers on negated logits is the same, and shorter if they are fewer.
        sign, chosen = (1.0, right) if 2 * right <= end - first else (-1.0, end - first - right)
        top = high if sign > 0 else -low
        if end - first <= _LARGEST_RECURSIVE_SET and high - low <= _WIDEST_RECURSIVE_SPREAD:
            work[: chosen + 1] = 0
            work[0, 0] = 1
            for person in range(first, end):
                odds = np.exp(sign * logits[cells[person]] - top)
                fewest = max(1, chosen - (end - 1 - person))
                _include(work, x, cells[person], odds, fewest, min(chosen, person - first + 1))
            moments[0] = np.log(work[chosen, 0])
            for entry in range(1, len(sums)):
                moments[entry] = work[chosen, entry] / work[chosen, 0]
        else:
            for person in range(first, end):
                counts[cells[person]] += 1
            _invert_characteristic(moments, x, sign * logits - top, counts, chosen)
            counts[:] = 0

        for person in range(first, end):
            if answers[person] == (sign > 0):
                sums[0] += sign * logits[cells[person]] - top
                for i in range(n_terms):
                    sums[1 + i] += sign * x[cells[person], i]
        sums[0] -= moments[0]
        for i in range(n_terms):
            sums[1 + i] -= sign * moments[1 + i]
            for j in range(n_terms):
                entry = 1 + n_terms * (1 + i) + j
                sums[entry] += moments[entry] - moments[1 + i] * moments[1 + j]


@kernel(inline="always")
def _include(work: Floats, x: Floats, cell: int, odds: float, fewest: int, most: int) -> None:
    """One step of e_m += odds e_(m-1), for the function and its first two derivatives."""
    n_terms = x.shape[1]
    for m in range(most, fewest - 1, -1):
        work[m, 0] += odds * work[m - 1, 0]
        for i in range(n_terms):
            first = work[m - 1, 1 + i] + x[cell, i] * work[m - 1, 0]
            work[m, 1 + i] += odds * first
            for j in range(n_terms):
                entry = 1 + n_terms * (1 + i) + j
                second = work[m - 1, entry] + x[cell, j] * first + x[cell, i] * work[m - 1, 1 + j]
                work[m, entry] += odds * second


@kernel()
def _invert_characteristic(
    moments: Floats, x: Floats, logits: Floats, counts: Floats, chosen: int
) -> None:
    """Write log e_m and the first two moments of the chosen people's summed predictors.

    Shift the logits until m right answers are expected of independent people. Then e_m is
    P(m right) times a known factor, and P(m right) is a short Fourier sum, because the number right
    is concentrated near m and its characteristic function near 0.
    """
    n_terms = x.shape[1]
    used = np.flatnonzero(counts)
    shift = _centring_shift(logits, counts, used, chosen)
    chances = np.empty(len(x))
    log_factor, variance = -chosen * shift, 0.0
    for cell in used:
        logit = logits[cell] + shift
        chances[cell] = 1 / (1 + np.exp(-logit))
        log_factor += counts[cell] * (max(logit, 0.0) + np.log1p(np.exp(-abs(logit))))
        variance += counts[cell] * chances[cell] * (1 - chances[cell])

    # An odd number of angles avoids pi, where a factor of the characteristic function can be 0.
    n_angles = 2 * int(4.5 * np.sqrt(variance) + 8) + 1
    moments[:] = 0
    derivatives = np.empty(len(moments), dtype=np.complex128)
    for index in range(n_angles // 2 + 1):
        angle = 2 * np.pi * index / n_angles
        if variance * (1 - np.cos(angle)) > 36:
            break
        turn = complex(np.cos(angle), np.sin(angle))
        derivatives[:] = 0
        log_size, phase = 0.0, -chosen * angle
        for cell in used:
            factor = 1 - chances[cell] + chances[cell] * turn
            log_size += counts[cell] * np.log(abs(factor))
            phase += counts[cell] * np.arctan2(factor.imag, factor.real)
            share = chances[cell] * turn / factor
            for i in range(n_terms):
                first = counts[cell] * share * x[cell, i]
                derivatives[1 + i] += first
                for j in range(n_terms):
                    derivatives[1 + n_terms * (1 + i) + j] += first * (1 - share) * x[cell, j]
        value = (2 if index else 1) * np.exp(log_size) * complex(np.cos(phase), np.sin(phase))
        moments[0] += value.real
        for i in range(n_terms):
            moments[1 + i] += (value * derivatives[1 + i]).real
            for j in range(n_terms):
                entry = 1 + n_terms * (1 + i) + j
                second = derivatives[entry] + derivatives[1 + i] * derivatives[1 + j]
                moments[entry] += (value * second).real
    for entry in range(1, len(moments)):
        moments[entry] /= moments[0]
    moments[0] = np.log(moments[0] / n_angles) + log_factor


@kernel()
def _centring_shift(logits: Floats, counts: Floats, used: Ints, chosen: int) -> float:
    """Bisect for a shift that brings the expected number right within 0.1 of `chosen`."""
    low, high = -40.0, 40.0
    for cell in used:
        high = max(high, 40.0 - logits[cell])
    shift = 0.0
    for _ in range(200):
        shift, surplus = (low + high) / 2, -float(chosen)
        for cell in used:
            surplus += counts[cell] / (1 + np.exp(-logits[cell] - shift))
        if abs(surplus) < 0.1:
            break
        low, high = (low, shift) if surplus > 0 else (shift, high)
    return shift
