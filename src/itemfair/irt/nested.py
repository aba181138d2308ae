"""Likelihood ratios between two-group models that differ in whether one item is tied.

Every model lives in one likelihood, in which each item has a curve for each group. The coordinates
are the first group's parameters and the gaps to the second's, so a tie holds a gap at 0. Freeing or
tying one item changes the baseline's inverse information by a matrix of low rank. From that start
a quasi-Newton search needs one or two passes over the data.
"""

from dataclasses import dataclass

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.irt.fit import Fit
from itemfair.irt.layout import lay_out
from itemfair.irt.likelihood import MarginalLikelihood, Point
from itemfair.irt.models import GUESSING
from itemfair.irt.optimise import invert, maximise
from itemfair.irt.sample import as_sample
from itemfair.irt.steps import Solver

TOLERANCE = 1e-4
"""On the Newton decrement, which is the chi-square still to gain and is added to the result."""
ROUNDING = 0.05
"""A chi-square further below 0 than this shows that the freer model missed its maximum."""


@dataclass(frozen=True, eq=False)
class Ratio:
    """One item's chi-square, and with the item free: its parameters and their gap's covariance."""

    statistic: float
    parameters: Floats
    covariance: Floats


@dataclass(frozen=True, eq=False)
class _Top:
    point: Point
    value: float
    parameters: Floats


class NestedModels:
    """The neighbours of `baseline`, a fit in which both groups have the same scores on each item.

    A lower asymptote is always tied. With priors the ratios are those of the penalised likelihood,
    in which a tied curve counts its prior once for each group, so that the models stay nested.
    """

    def __init__(self, baseline: Fit, responses: Ints, groups: Ints) -> None:
        sample = as_sample(responses, groups)
        old, n = baseline.layout, sample.answers.shape[1]
        layout = lay_out(
            old.model, sample.answers, sample.groups, sample.weights, range(n), old.priors
        )
        start = baseline.estimates[np.append(old.curve, [-2, -1])]
        self._n_items, self._free = n, layout.free
        self._first, self._second = (layout.position[own][layout.free[own]] for own in layout.curve)
        self._gaps = layout.position[n : 2 * n].copy()
        self._moving = np.ones(layout.free.sum(), dtype=bool)
        self._tied = old.curve[0] == old.curve[1]
        held = np.tile(self._tied[:, None], layout.free.shape[1])
        if old.model == "3pl":
            start[layout.curve, GUESSING] = start[layout.curve, GUESSING].mean(axis=0)
            held[:, GUESSING] = True
        self._moving[self._gaps[held & (self._gaps >= 0)]] = False
        if old.model == "3pl":
            self._gaps[:, GUESSING] = -1
        self._likelihood = MarginalLikelihood(layout, sample, start)
        self._top = self._settle(start)

    def ratio(self, item: int) -> Ratio | None:
        """Free the item if the baseline ties it, and tie it if not. None if a fit fails."""
        if self._top is None:
            return None
        top, own, tied = self._top, self._gaps[item][self._gaps[item] >= 0], self._tied[item]
        moving = self._moving.copy()
        moving[own] = tied
        start: Point | None = top.point
        directions: Floats
        if tied:
            directions = -self._inverse @ self._information[:, own]
            directions[own] = np.eye(len(own))
            sizes, axes = np.linalg.eigh(directions.T @ self._information @ directions)
            update = covariance = axes / np.maximum(np.abs(sizes), 1e-9) @ axes.T
        else:
            directions = self._inverse[:, own]
            covariance = directions[own]
            update = -np.linalg.inv(covariance)
            gap = self._coordinates(top.point.parameters)[own]
            start = self._tie(item, top.point.parameters, directions @ (update @ gap))

        def solve(gradient: Floats) -> Floats:
            return self._inverse @ gradient + directions @ (update @ (gradient @ directions))

        other = start and self._maximise(start, solve, moving)
        if other is None:
            return None
        free, bound = (other, top) if tied else (top, other)
        if (statistic := 2 * (free.value - bound.value)) < -ROUNDING:
            return None
        return Ratio(max(statistic, 0), free.parameters[[item, self._n_items + item]], covariance)

    def _settle(self, start: Floats) -> _Top | None:
        """Climb to the baseline's top in this likelihood, and keep the information there."""
        point, square = self._likelihood.at(start), np.ix_(self._moving, self._moving)
        for _ in range(4):
            if point is None:
                break
            information = self._likelihood.information(point)
            information[self._first] += information[self._second]
            information[:, self._first] += information[:, self._second]
            block = information[square]
            ridge = np.diag(np.abs(block.diagonal()))
            exact = invert(block)
            inverse = invert(block + ridge) if exact is None else exact
            if inverse is None:
                break
            self._information, self._inverse = information, np.zeros_like(information)
            self._inverse[square] = inverse
            top = self._maximise(point, self._inverse.dot, self._moving)
            if top and top.point is point and exact is not None:
                return top
            point = top.point if top else None
        return None

    def _tie(self, item: int, parameters: Floats, step: Floats) -> Point | None:
        """A start with the item tied: after `step` if that is a valid model, else without it."""
        lower, upper = self._likelihood.layout.limits
        rows = [item, self._n_items + item]
        for trial in (parameters + self._change(step), parameters.copy()):
            trial[rows] = trial[rows].mean(axis=0)
            inside = ((trial > lower) & (trial < upper))[self._free].all()
            if inside and (point := self._likelihood.at(trial)):
                return point
        return None

    def _maximise(self, point: Point, solve: Solver, moving: Mask) -> _Top | None:
        def by_cells(gradient: Floats) -> Floats:
            gradient = gradient.copy()
            gradient[self._first] += gradient[self._second]
            return self._change(solve(gradient * moving) * moving)[self._free]

        found = maximise(self._likelihood, point, tolerance=TOLERANCE, solver=by_cells)
        if not found.converged:
            return None
        top, parameters = found.point, found.point.parameters.copy()
        parameters[self._free] += found.step
        return _Top(top, top.value + float(found.step @ top.gradient) / 2, parameters)

    def _coordinates(self, parameters: Floats) -> Floats:
        coordinates = parameters[self._free]
        coordinates[self._second] -= coordinates[self._first]
        return coordinates

    def _change(self, step: Floats) -> Floats:
        """The inverse of `_coordinates`."""
        moved, change = step.copy(), np.zeros(self._free.shape)
        moved[self._second] += step[self._first]
        change[self._free] = moved
        return change
