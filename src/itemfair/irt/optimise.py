"""Maximise a likelihood within the parameters' limits.

The steps are limited-memory BFGS. They start from the step of parameter-expanded EM, which is cheap
and nearly right on an ordinary test, and from Newton's step once that has proved slow. A step is
taken only if the objective rises.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from itemfair.arrays import Floats, Mask
from itemfair.irt.inverse import invert_by_blocks, invert_whole, narrow_envelope
from itemfair.irt.likelihood import Likelihood, Point
from itemfair.irt.models import FLEXIBLE
from itemfair.irt.steps import RIDGE, Solver

TOLERANCE = 1e-7
"""On the Newton decrement, which is about the squared distance from the top in standard errors."""
MAX_ITERATIONS = 400
ITERATIONS_BEFORE_NEWTON = 14
NEWTON_EVERY = 4
PARAMETERS_PER_WAIT = 400
"""Newton's step costs more in a large or flexible model, so both waits are longer there."""


@dataclass(frozen=True, eq=False)
class Maximum:
    """`step` is the one that would have come next."""

    point: Point
    step: Floats
    iterations: int
    converged: bool


def maximise(
    likelihood: Likelihood,
    point: Point,
    *,
    tolerance: float = TOLERANCE,
    solver: Solver | None = None,
) -> Maximum:
    """Given a `solver` for the inverse information, it stays in its range and keeps the nodes."""
    layout = likelihood.layout
    lower, upper = map(layout.values, layout.limits)
    memory: list[tuple[Floats, Floats, float]] = []
    moving, newton = np.ones(layout.size, dtype=bool), solver
    wait = 1 + layout.size // PARAMETERS_PER_WAIT + 2 * (layout.model == FLEXIBLE)
    for iteration in range(MAX_ITERATIONS):
        to_limits: Floats | float = 0.0
        if solver is None:
            if likelihood.adapt(point.parameters):
                point = likelihood.at(point.parameters) or point
            # A parameter that its own gradient would carry past a limit goes straight there.
            values = layout.values(point.parameters)
            own = np.abs(layout.pooled(np.einsum("umm->um", point.curvature))) + RIDGE
            alone = values + np.clip(point.gradient / own, -0.01, 0.01)
            before, moving = moving, (alone >= lower) & (alone <= upper)
            to_limits = (np.clip(alone, lower, upper) - values) * ~moving
            changed = bool((before != moving).any())
            late = iteration - wait * ITERATIONS_BEFORE_NEWTON
            if late >= 0 and (changed or late % (wait * NEWTON_EVERY) == 0):
                newton, changed = _newton_solver(likelihood, point, moving), True
            if changed:
                memory.clear()

        solve = newton or likelihood.first_step(point, moving)
        step = _two_loops(point.gradient * moving, memory, solve) + to_limits
        if step @ point.gradient < tolerance:
            return Maximum(point, step, iteration, converged=True)
        higher = _search(likelihood, point, step, lower, upper)
        if higher is None:
            if not memory:
                return Maximum(point, step, iteration, converged=False)
            memory.clear()
            continue
        move = layout.values(higher.parameters - point.parameters) * moving
        gradient_change = (point.gradient - higher.gradient) * moving
        if (curvature := float(move @ gradient_change)) > 0:
            memory.append((move, gradient_change, curvature))
        point = higher
    return Maximum(point, step, MAX_ITERATIONS, converged=False)


def invert(information: Floats) -> Floats | None:
    """The inverse of a positive definite matrix, and None for any other."""
    first = narrow_envelope(information)
    return invert_whole(information) if first is None else invert_by_blocks(information, first)


def _search(
    likelihood: Likelihood, point: Point, step: Floats, lower: Floats, upper: Floats
) -> Point | None:
    """The first point along ever shorter steps that is no lower, rounding error aside."""
    layout = likelihood.layout
    values = layout.values(point.parameters)
    length = 1 / max(1, (np.abs(step) / (1 + 0.5 * np.abs(values))).max())
    floor = point.value - 1e-10 * abs(point.value)
    for _ in range(20):
        moved = np.minimum(np.maximum(values + length * step, lower), upper)
        trial = likelihood.at(layout.with_values(point.parameters, moved))
        if trial is not None and trial.value >= floor:
            return trial
        length *= 0.4
    return None


def _two_loops(
    gradient: Floats, memory: list[tuple[Floats, Floats, float]], solve: Solver
) -> Floats:
    shares = []
    for move, gradient_change, curvature in reversed(memory):
        shares.append(move @ gradient / curvature)
        gradient = gradient - shares[-1] * gradient_change
    step = solve(gradient)
    for (move, gradient_change, curvature), share in zip(memory, reversed(shares), strict=True):
        step += (share - gradient_change @ step / curvature) * move
    return step


def _newton_solver(likelihood: Likelihood, point: Point, moving: Mask) -> Solver | None:
    """Where the objective is not concave, the information is damped towards EM's."""
    if not moving.any():
        return None
    chosen = np.ix_(moving, moving)
    information = likelihood.information(point)[chosen]
    own = likelihood.complete.matrix(point.curvature)[chosen]
    np.fill_diagonal(own, np.abs(own.diagonal()) * (1 + RIDGE) + RIDGE)
    for damping in np.logspace(-7, 2, 19):
        factor, failed = dpotrf(information + damping * own, lower=True)
        if not failed:
            break
    else:
        return None

    def solve(gradient: Floats) -> Floats:
        step = np.zeros_like(gradient)
        step[moving] = dpotrs(factor, gradient[moving], lower=True)[0]
        return step

    return solve
