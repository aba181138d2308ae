"""The objective of a calibration, with its gradient and observed information."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.compiled import kernel
from itemfair.irt.blocks import AnswerBlock, booklets, split
from itemfair.irt.interpolation import grid_over, spread
from itemfair.irt.layout import Layout
from itemfair.irt.models import LOG_SD, SLOPE
from itemfair.irt.quadrature import choose_nodes
from itemfair.irt.sufficient import SufficientBlock

DIFFERENCE_STEP = 1e-7
FIXED_ABILITY_STEP = 0.04
BOOKLET_LENGTH = 0.5
"""A test comes in booklets if nobody answered more than this share of it."""

Solver = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Point:
    """The objective at `parameters`. `curvature` is each item's information, were ability known."""

    parameters: Floats
    value: float
    loglik: float
    gradient: Floats
    curvature: Floats
    counts: Floats
    log_p: Floats
    scores: Floats


class Likelihood(ABC):
    """A log-likelihood, plus log priors, whose gradient follows from counts at ability nodes."""

    layout: Layout
    nodes: Floats
    free: Mask

    @abstractmethod
    def _expect(self, parameters: Floats, log_p: Floats) -> tuple[float, Floats]:
        """The log-likelihood, and the count of each table row at each node."""

    def adapt(self, parameters: Floats) -> bool:
        """Move the nodes if `parameters` need it, and say whether they moved."""
        return False

    def slow_step(self, parameters: Floats, moving: Mask) -> Solver:
        """Multiplies a gradient by the covariance that `curvature` overlooks."""
        return np.zeros_like

    def at(self, parameters: Floats) -> Point | None:
        """None where the parameters give no probabilities, as with thresholds out of order."""
        log_p, scores = self.layout.tabulate(parameters, self.nodes)
        if not np.isfinite(log_p.sum()):
            return None
        loglik, counts = self._expect(parameters, log_p)
        log_prior, gradient, curvature = self._derivatives(parameters, counts, scores)
        gradient *= self.free
        return Point(
            parameters, loglik + log_prior, loglik, gradient, curvature, counts, log_p, scores
        )

    def _derivatives(
        self, parameters: Floats, counts: Floats, scores: Floats
    ) -> tuple[float, Floats, Floats]:
        layout, n = self.layout, self.layout.n_curves
        gradient, curvature = _sum_scores(counts, scores, layout.first_row)
        if layout.priors is None:
            return 0.0, gradient, curvature
        log_prior, score, hessian = layout.priors.terms(layout.model, parameters[:n], self.free[:n])
        gradient[:n] += score
        np.einsum("umm->um", curvature)[:n] += hessian
        return log_prior, gradient, curvature

    def information(self, point: Point) -> Floats:
        """Minus the Hessian at fixed counts, in the order of `Layout.position`.

        Items do not interact here, so one central difference of the gradient serves all of them.
        """
        layout = self.layout
        blocks = np.zeros_like(point.curvature)
        for m in np.flatnonzero(self.free.any(axis=0)):
            for sign in (-1, 1):
                moved = point.parameters.copy()
                moved[:, m] += sign * DIFFERENCE_STEP
                scores = layout.tabulate(moved, self.nodes)[1]
                blocks[:, m] -= sign * self._derivatives(moved, point.counts, scores)[1]
        return block_diagonal(layout, (blocks + blocks.mT) / (4 * DIFFERENCE_STEP))


class MarginalLikelihood(Likelihood):
    """Ability is normal in each group and is integrated out."""

    def __init__(
        self, layout: Layout, responses: Ints, groups: Ints, weights: Floats, start: Floats
    ) -> None:
        self.layout, self.free = layout, layout.free
        has_sufficient_sum = layout.model != "3pl" and layout.tallies.shape[1] == 2
        self.blocks: list[AnswerBlock] = []
        for group, people, same_items in booklets(responses, groups, weights):
            if has_sufficient_sum and same_items and len(people):
                self.blocks.append(SufficientBlock(layout, group, people, responses, weights))
            else:
                self.blocks.extend(split(layout, group, people, responses, weights))
        self._most_answers = max(block.most_answers for block in self.blocks)
        self._first_group_size = weights @ (groups == 0)
        self._checked = start
        self.nodes = choose_nodes(layout, start, self._most_answers)

    def _expect(self, parameters: Floats, log_p: Floats) -> tuple[float, Floats]:
        counts = np.zeros_like(log_p)
        loglik = sum(block.expect(parameters, self.nodes, log_p, counts) for block in self.blocks)
        return loglik, counts

    def adapt(self, parameters: Floats) -> bool:
        n, moved = self.layout.n_curves, np.abs(parameters - self._checked)
        if moved[:n, SLOPE].max() < 0.1 and moved[n:].max() < 0.03:
            return False
        before, self._checked = self.nodes, parameters
        self.nodes = choose_nodes(self.layout, parameters, self._most_answers, before)
        return self.nodes is not before

    def slow_step(self, parameters: Floats, moving: Mask) -> Solver:
        """The origin and unit of the scale, which only the first group's distribution fixes.

        With booklets, each one's people also pull the origin and unit of their own items.
        """
        directions = self.layout.scale_directions(parameters) * moving
        directions[0] *= np.exp(parameters[self.layout.n_curves, LOG_SD])
        directions[1] *= 0.5**0.5
        flat = directions.reshape(2, -1) / self._first_group_size**0.5
        if self._booklet_shares is None:
            return lambda gradient: (flat @ gradient) @ flat
        blocks, curves, shares = self._booklet_shares

        def step(gradient: Floats) -> Floats:
            local = np.zeros_like(parameters)
            for direction in directions:
                projections = (direction * gradient.reshape(local.shape)).sum(axis=1)
                by_block = np.bincount(blocks, shares * projections[curves])
                by_curve = np.bincount(curves, shares * by_block[blocks], len(local))
                local += by_curve[:, None] * direction
            # Shared items undo part of a booklet's pull, so the truth lies between the two.
            return (local.ravel() + (flat @ gradient) @ flat) / 2

        return step

    @cached_property
    def _booklet_shares(self) -> tuple[Ints, Ints, Floats] | None:
        """For pairs of a block and a curve: its share of the answers, over the root of its size."""
        if self._most_answers > BOOKLET_LENGTH * self.layout.varies[self.layout.curve[0]].sum():
            return None
        sizes = np.array([block.weights.sum() for block in self.blocks])
        blocks = np.arange(len(sizes)).repeat([len(block.units) - 1 for block in self.blocks])
        curves = np.concatenate([block.units[:-1] for block in self.blocks])
        answers = np.concatenate([block.weights @ (block.answers >= 0) for block in self.blocks])
        return blocks, curves, answers / np.bincount(curves, answers)[curves] / sizes[blocks] ** 0.5

    def information(self, point: Point) -> Floats:
        """The observed information: complete-data information less missing information."""
        information = super().information(point)
        for block in self.blocks:
            information[block.positions[:, None], block.positions] -= block.missing_information(
                point.parameters, self.nodes, point.log_p, point.scores
            )
        return information


class FixedAbilityLikelihood(Likelihood):
    """Abilities are known, so the counts never change."""

    def __init__(self, layout: Layout, responses: Ints, weights: Floats, abilities: Floats) -> None:
        self.layout, self.free = layout, layout.free.copy()
        self.free[layout.n_curves :] = False
        self.nodes = grid_over(abilities.min(), abilities.max(), FIXED_ABILITY_STEP)
        self._counts = np.zeros((layout.first_row[-1], len(self.nodes)))
        for score, observed in enumerate(layout.observed.T):
            marked = spread(abilities, self.nodes, weights, (responses == score).view(np.int8))[1]
            self._counts[layout.first_row[: layout.n_curves][observed] + score] = marked.T[observed]

    def _expect(self, parameters: Floats, log_p: Floats) -> tuple[float, Floats]:
        return float(np.vdot(self._counts, log_p)), self._counts


def block_diagonal(layout: Layout, blocks: Floats) -> Floats:
    """One matrix over the free parameters from a block for each curve and group."""
    size = int(layout.position.max()) + 1
    # Position -1 lands in a spare last row and column.
    matrix = np.zeros((size + 1, size + 1))
    matrix[layout.position[:, :, None], layout.position[:, None, :]] = blocks
    return matrix[:size, :size]


@kernel(fastmath=True)
def _sum_scores(counts: Floats, scores: Floats, first_row: Ints) -> tuple[Floats, Floats]:
    n_units, width = len(first_row) - 1, scores.shape[1]
    gradient, curvature = np.zeros((n_units, width)), np.zeros((n_units, width, width))
    for unit in range(n_units):
        for row in range(first_row[unit], first_row[unit + 1]):
            for m in range(width):
                total = 0.0
                for q in range(counts.shape[1]):
                    total += counts[row, q] * scores[row, m, q]
                gradient[unit, m] += total
                for n in range(m + 1):
                    total = 0.0
                    for q in range(counts.shape[1]):
                        total += counts[row, q] * scores[row, m, q] * scores[row, n, q]
                    curvature[unit, m, n] += total
                    curvature[unit, n, m] = curvature[unit, m, n]
    return gradient, curvature
