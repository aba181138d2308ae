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
from itemfair.irt.likelihood import Likelihood, Point, Solver, block_diagonal

TOLERANCE = 1e-7
"""On gradient x step, which is about the squared distance from the top in standard errors."""
MAX_ITERATIONS = 400
ITERATIONS_BEFORE_NEWTON = 14
NEWTON_EVERY = 4
PARAMETERS_PER_WAIT = 400
"""Newton's step costs more as the model grows, so both waits grow with it."""
RIDGE = 1e-8


@dataclass(frozen=True, eq=False)
class Maximum:
    point: Point
    iterations: int
    converged: bool


def maximise(likelihood: Likelihood, point: Point) -> Maximum:
    lower, upper = likelihood.layout.limits
    memory: list[tuple[Floats, Floats, float]] = []
    moving, newton = likelihood.free, None
    wait = 1 + int(moving.sum()) // PARAMETERS_PER_WAIT
    for iteration in range(MAX_ITERATIONS):
        if likelihood.adapt(point.parameters):
            point = likelihood.at(point.parameters) or point
        # A parameter that its own gradient would carry past a limit goes straight to that limit.
        alone = point.gradient / (np.abs(np.einsum("umm->um", point.curvature)) + RIDGE)
        alone = point.parameters + np.clip(alone, -0.01, 0.01)
        pinned = (alone < lower) | (alone > upper)
        before, moving = moving, likelihood.free & ~pinned
        changed = bool((before != moving).any())
        late = iteration - wait * ITERATIONS_BEFORE_NEWTON
        if late >= 0 and (changed or late % (wait * NEWTON_EVERY) == 0):
            newton, changed = _newton_solver(likelihood, point, moving), True
        if changed:
            memory.clear()

        solver = newton or _expanded_em_solver(likelihood, point, moving)
        step = two_loops((point.gradient * moving).ravel(), memory, solver).reshape(moving.shape)
        if pinned.any():
            step[pinned] = (np.clip(alone, lower, upper) - point.parameters)[pinned]
            step *= likelihood.free
        if np.vdot(step, point.gradient) < TOLERANCE:
            return Maximum(point, iteration, converged=True)
        higher = search(likelihood, point, step)
        if higher is None:
            if not memory:
                return Maximum(point, iteration, converged=False)
            memory.clear()
            continue
        move = ((higher.parameters - point.parameters) * moving).ravel()
        gradient_change = ((point.gradient - higher.gradient) * moving).ravel()
        if (curvature := move @ gradient_change) > 0:
            memory.append((move, gradient_change, curvature))
        point = higher
    return Maximum(point, MAX_ITERATIONS, converged=False)


def search(likelihood: Likelihood, point: Point, step: Floats) -> Point | None:
    """The first point along ever shorter steps that is no lower, rounding error aside."""
    lower, upper = likelihood.layout.limits
    length = 1 / max(1, (np.abs(step) / (1 + 0.5 * np.abs(point.parameters))).max())
    floor = point.value - 1e-10 * abs(point.value)
    for _ in range(20):
        trial = likelihood.at(
            np.minimum(np.maximum(point.parameters + length * step, lower), upper)
        )
        if trial is not None and trial.value >= floor:
            return trial
        length *= 0.4
    return None


def two_loops(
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


def own_curvature(point: Point, moving: Mask) -> Floats:
    """The blocks of `point.curvature` for the `moving` parameters, made safe to invert."""
    blocks = point.curvature * (moving[:, :, None] & moving[:, None, :])
    diagonal = np.einsum("umm->um", blocks)
    diagonal[:] = np.abs(diagonal) * (1 + RIDGE) + RIDGE
    return blocks


def _expanded_em_solver(likelihood: Likelihood, point: Point, moving: Mask) -> Solver:
    blocks = own_curvature(point, moving)
    slow = likelihood.slow_step(point.parameters, moving)

    def solve(gradient: Floats) -> Floats:
        by_item = np.linalg.solve(blocks, gradient.reshape(len(blocks), -1, 1))
        return by_item.ravel() + slow(gradient)

    return solve


def _newton_solver(likelihood: Likelihood, point: Point, moving: Mask) -> Solver | None:
    """Where the objective is not concave, the information is damped towards EM's."""
    if not moving.any():
        return None
    layout = likelihood.layout
    chosen = np.ix_(layout.position[moving], layout.position[moving])
    information = likelihood.information(point)[chosen]
    own = block_diagonal(layout, own_curvature(point, moving))[chosen]
    for damping in np.logspace(-7, 2, 19):
        factor, failed = dpotrf(information + damping * own, lower=True)
        if not failed:
            break
    else:
        return None

    def solve(gradient: Floats) -> Floats:
        step = np.zeros_like(gradient)
        step[moving.ravel()] = dpotrs(factor, gradient[moving.ravel()], lower=True)[0]
        return step

    return solve


def invert(information: Floats) -> Floats | None:
    """The inverse of a positive definite matrix, and None for any other."""
    first = narrow_envelope(information)
    return invert_whole(information) if first is None else invert_by_blocks(information, first)
