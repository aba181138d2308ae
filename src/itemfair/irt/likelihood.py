"""The objective of a fit, with its gradient and observed information."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.compiled import kernel
from itemfair.irt.blocks import AnswerBlock, Sums
from itemfair.irt.interpolation import grid_over, spread
from itemfair.irt.layout import Layout, Tables
from itemfair.irt.models import SLOPE
from itemfair.irt.quadrature import choose_nodes
from itemfair.irt.sample import Sample
from itemfair.irt.steps import CompleteData, SlowDirections, Solver

DIFFERENCE_STEP = 1e-7
FIXED_ABILITY_STEP = 0.04


@dataclass(frozen=True, eq=False)
class Point:
    """The objective at one parameter table, and its `gradient` by the free parameters.

    `curvature` is about the information of each row of the table, were ability known.
    """

    tables: Tables
    value: float
    loglik: float
    gradient: Floats
    curvature: Floats
    sums: Sums

    @property
    def parameters(self) -> Floats:
        return self.tables.parameters


class Likelihood(ABC):
    """A log-likelihood, plus log priors, whose gradient follows from counts at ability nodes."""

    layout: Layout
    nodes: Floats
    complete: CompleteData

    @abstractmethod
    def _expect(self, tables: Tables) -> tuple[float, Sums]:
        """The log-likelihood, and what its derivatives need."""

    def adapt(self, parameters: Floats) -> bool:
        """Move the nodes if `parameters` need it, and say whether they moved."""
        return False

    def first_step(self, point: Point, moving: Mask) -> Solver:
        """Multiplies a gradient by a rough inverse information."""
        return self.complete.solver(point.curvature, moving)

    def at(self, parameters: Floats) -> Point | None:
        """None where the parameters give no probabilities, as with thresholds out of order."""
        layout = self.layout
        tables = layout.tabulate(parameters, self.nodes)
        if not np.isfinite(tables.log_p.sum()):
            return None
        loglik, sums = self._expect(tables)
        log_prior, gradient, curvature = self._derivatives(tables, sums.signed_counts)
        if layout.n_moderators:
            gradient += sums.gradient
            curvature = _moderated_curvature(tables, sums)
        if layout.penalty:
            log_penalty, pull = layout.penalty.terms(parameters)
            log_prior, gradient = log_prior + log_penalty, gradient + pull
        if not np.isfinite(loglik + gradient.sum()):
            return None
        return Point(tables, loglik + log_prior, loglik, layout.pooled(gradient), curvature, sums)

    def information(self, point: Point) -> Floats:
        """Minus the Hessian of the objective, over the free parameters."""
        return self.complete.matrix(self._complete_blocks(point))

    def _derivatives(self, tables: Tables, counts: Floats) -> tuple[float, Floats, Floats]:
        layout, n = self.layout, self.layout.n_curves
        gradient, curvature = _sum_scores(counts, tables.scores, layout.first_row)
        if layout.priors is None:
            return 0.0, gradient, curvature
        items = tables.parameters[:n]
        log_prior, score, hessian = layout.priors.terms(layout.model, items, layout.free[:n])
        gradient[:n] += score
        np.einsum("umm->um", curvature)[:n] += hessian
        return log_prior, gradient, curvature

    def _complete_blocks(self, point: Point) -> Floats:
        """At fixed counts items do not interact, so one difference of the gradient serves all."""
        layout, counts = self.layout, point.sums.signed_counts
        blocks = np.zeros_like(point.curvature)
        for m in np.flatnonzero(layout.free[:, : layout.moderators.start].any(axis=0)):
            for sign in (-1, 1):
                moved = point.parameters.copy()
                moved[:, m] += sign * DIFFERENCE_STEP
                tables = layout.tabulate(moved, self.nodes)
                blocks[:, m] -= sign * self._derivatives(tables, counts)[1]
        return (blocks + blocks.mT) / (4 * DIFFERENCE_STEP)


class MarginalLikelihood(Likelihood):
    """Ability is integrated out."""

    def __init__(self, layout: Layout, sample: Sample, start: Floats) -> None:
        self.blocks: list[AnswerBlock] = list(sample.blocks(layout))
        self._most_answers = max(block.most_answers for block in self.blocks)
        self._constrain(layout)
        self._checked = start
        self.nodes = choose_nodes(layout, start, self._most_answers)

    def under(self, layout: Layout) -> Self:
        """The likelihood of the same people under other constraints or priors."""
        other = copy(self)
        other._constrain(layout)
        return other

    def _constrain(self, layout: Layout) -> None:
        self.layout, self.complete = layout, CompleteData(layout)
        self._slow = SlowDirections(layout, self.blocks, self._most_answers)

    def _expect(self, tables: Tables) -> tuple[float, Sums]:
        sums = Sums(tables)
        return sum(block.expect(tables, sums) for block in self.blocks), sums

    def adapt(self, parameters: Floats) -> bool:
        n, moved = self.layout.n_curves, np.abs(parameters - self._checked)
        if moved[:n, SLOPE].max() < 0.1 and moved[n:].max() < 0.03:
            return False
        before, self._checked = self.nodes, parameters
        self.nodes = choose_nodes(self.layout, parameters, self._most_answers, before)
        return self.nodes is not before

    def first_step(self, point: Point, moving: Mask) -> Solver:
        own, slow = super().first_step(point, moving), self._slow.solver(point.parameters, moving)
        return lambda gradient: own(gradient) + slow(gradient)

    def information(self, point: Point) -> Floats:
        """The observed information: complete-data information less missing information."""
        information = super().information(point)
        for block in self.blocks:
            positions, missing = block.missing_information(point.tables)
            information[positions[:, None], positions] -= missing
        return information

    def person_scores(self, tables: Tables) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Block by block: people, parameter positions, and the people's weighted gradients."""
        for whole in self.blocks:
            for block in whole.parts():
                found = block.projections(tables, spread=False)
                yield block.people, found.positions, found.values * block.weights[:, None]

    def _complete_blocks(self, point: Point) -> Floats:
        blocks, layout, n = super()._complete_blocks(point), self.layout, self.layout.n_curves
        if layout.n_moderators:
            corrected = _sum_scores(point.sums.corrections, point.tables.scores, layout.first_row)
            blocks[:n] -= corrected[1][:n]
            blocks[n:] += point.sums.curvature[n:]
            for block in self.blocks:
                block.add_information(point.tables, blocks)
        return blocks


class FixedAbilityLikelihood(Likelihood):
    """Abilities are known, so the counts never change. The layout must fix the group."""

    def __init__(self, layout: Layout, responses: Ints, weights: Floats, abilities: Floats) -> None:
        self.layout, self.complete = layout, CompleteData(layout)
        self.nodes = grid_over(abilities.min(), abilities.max(), FIXED_ABILITY_STEP)
        self._counts = np.zeros((layout.first_row[-1], len(self.nodes)))
        for score, observed in enumerate(layout.observed.T):
            marked = spread(abilities, self.nodes, weights, (responses == score).view(np.int8))[1]
            self._counts[layout.first_row[: layout.n_curves][observed] + score] = marked.T[observed]

    def _expect(self, tables: Tables) -> tuple[float, Sums]:
        sums = Sums(tables)
        sums.counts = self._counts
        return float(np.vdot(self._counts, tables.log_p)), sums


def _moderated_curvature(tables: Tables, sums: Sums) -> Floats:
    """A moderator is split into its mean at each ability and a rest that is free of ability."""
    layout, by, n = tables.layout, tables.layout.moderators, tables.layout.n_curves
    people = sums.moments[:, :1] + 1e-100
    means = sums.moments[:, 1:] / people
    rest = (sums.squares - means @ sums.moments[:, 1:].mT) / people.sum(axis=2, keepdims=True)
    # The gradient by a shift of all cumulative logits.
    residuals = 1 - 2 * tables.at_least + tables.chances
    scores = tables.scores.copy()
    scores[:, by] = residuals[:, None] * means.repeat(np.diff(layout.first_row), axis=0)
    curvature = _sum_scores(sums.counts, scores, layout.first_row)[1]
    shifts = np.add.reduceat((sums.counts * residuals**2).sum(axis=1), layout.first_row[:-1])
    curvature[:, by, by] += shifts[:, None, None] * rest
    curvature[n:] = sums.curvature[n:]
    return curvature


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
