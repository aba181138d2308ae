"""Posteriors, expected counts and missing information for people with any pattern of answers."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.compiled import kernel
from itemfair.irt.layout import Layout, Tables
from itemfair.irt.models import FLEXIBLE, SLOPE
from itemfair.irt.pairs import score_products
from itemfair.irt.projections import Projections, polynomials, project

MAX_BLOCK = 4096
"""Bounds the people x nodes arrays, whatever the size of the sample."""
NEGLIGIBLE_LOG = -100.0


class Sums:
    """What a pass over the people adds up. `counts` are those expected in each row at each node.

    Moderators add `corrections` to them, and their own `gradient` and the groups' `curvature`.
    `moments` holds the people and their moderators at each node, and `squares` the products.
    """

    def __init__(self, tables: Tables) -> None:
        (n_units, width), n = tables.parameters.shape, tables.layout.n_moderators
        self.counts = np.zeros_like(tables.log_p)
        self._is_moderated = n > 0
        if self._is_moderated:
            self.corrections = np.zeros_like(tables.log_p)
            self.gradient = np.zeros((n_units, width))
            self.curvature = np.zeros((n_units, width, width))
            self.moments = np.zeros((n_units, 1 + n, len(tables.nodes)))
            self.squares = np.zeros((n_units, n, n))

    @property
    def signed_counts(self) -> Floats:
        return self.counts + self.corrections if self._is_moderated else self.counts


class AnswerBlock:
    """People of one group, with only the items that some of them answered.

    Their group counts as one more item, whose single table row is the ability distribution.
    `units` are their rows of the parameter table.
    """

    def __init__(
        self, layout: Layout, group: int, people: Ints, responses: Ints, weights: Floats
    ) -> None:
        answers = responses if len(people) == len(responses) else responses[people]
        curves = layout.curve[group]
        self.is_complete = bool(answers.min() >= 0)
        kept = layout.varies[curves]
        if not self.is_complete:
            kept &= answers.max(axis=0) >= 0
        if not kept.all():
            answers = np.ascontiguousarray(answers[:, kept])
            self.is_complete = bool(answers.min(initial=0) >= 0)
        self.people, self.weights = people, weights[people]
        self.answers = answers
        self.units = np.append(curves[kept], layout.n_curves + group)
        sizes = layout.first_row[self.units + 1] - layout.first_row[self.units]
        self.first_row = np.append(0, sizes.cumsum())
        offsets = layout.first_row[self.units] - self.first_row[:-1]
        self.rows = offsets.repeat(sizes) + np.arange(self.first_row[-1])

    @property
    def most_answers(self) -> int:
        if self.is_complete:
            return self.answers.shape[1]
        return int((self.answers >= 0).sum(axis=1).max())

    @cached_property
    def _given(self) -> tuple[Ints, Ints]:
        """The table rows of all answers, person after person, and where each person starts."""
        answers = np.column_stack([self.answers, np.zeros(len(self.people), dtype=np.int8)])
        given = answers >= 0
        rows = (answers + self.first_row[:-1].astype(np.int32))[given]
        return rows.view(np.uint32), np.append(0, given.sum(axis=1).cumsum())

    def parts(self) -> Iterator["AnswerBlock"]:
        """The same people in blocks that can be walked person by person."""
        yield self

    def posterior(self, tables: Tables) -> tuple[Floats, Floats]:
        """Each person's posterior on the nodes, and log marginal likelihood."""
        posterior = self._offsets(tables)
        peaks = _log_joint(*self._given, tables.log_p[self.rows], posterior)
        np.exp(posterior, out=posterior)
        return posterior, peaks + np.log(_normalise(posterior))

    def expect(self, tables: Tables, sums: Sums) -> float:
        """Add these people to the `sums`, and return their log-likelihood."""
        posterior, logliks = self.posterior(tables)
        self._add(tables, posterior, sums)
        return float(self.weights @ logliks)

    def projections(self, tables: Tables, *, spread: bool) -> Projections:
        """Each person's gradient, and with `spread` how it varies over the posterior."""
        positions, column = self._columns(tables.layout)
        basis = self.posterior(tables)[0]
        first: Ints = np.arange(len(self.people) + 1)
        if spread:
            steepest = np.abs(tables.parameters[self.units[:-1], SLOPE]).max(initial=0)
            # Guessing puts a sharp bend in an item's gradient, and leaves little information.
            steepest *= 6 if tables.layout.model == "3pl" else 1
            basis, first = polynomials(basis, tables.nodes, steepest)
        values = np.zeros((len(basis), len(positions)))
        self._project(tables, basis, first, column, values)
        return Projections(values, first, positions)

    def missing_information(self, tables: Tables) -> tuple[Ints, Floats]:
        """Positions, and the sum of the posterior covariances of the complete-data gradient."""
        if tables.layout.model == FLEXIBLE or tables.layout.n_moderators:
            found = self.projections(tables, spread=True)
            return found.positions, found.variance(self.weights)
        (positions, column), posterior = self._columns(tables.layout), self.posterior(tables)[0]
        means = np.zeros((len(posterior), len(positions)))
        self._project(tables, posterior, np.arange(len(posterior) + 1), column, means)
        means *= np.sqrt(self.weights)[:, None]
        posterior *= self.weights[:, None]
        half, scores = np.zeros((len(positions), len(positions))), tables.scores[self.rows]
        score_products(*self._given, posterior, scores, self.first_row, column, half)
        return positions, half + half.T - means.T @ means

    def add_information(self, tables: Tables, blocks: Floats) -> None:
        """Add whatever the `Sums` leave out of the complete-data information."""

    def _columns(self, layout: Layout) -> tuple[Ints, Ints]:
        """The positions of the units' free parameters, and each cell's index among those."""
        position = layout.position[self.units]
        free = position >= 0
        return position[free], np.where(free, free.cumsum().reshape(free.shape) - 1, -1)

    def _offsets(self, tables: Tables) -> Floats:
        """People x nodes: what is added to the sum of each person's rows of `log_p`."""
        return np.zeros((len(self.people), len(tables.nodes)))

    def _add(self, tables: Tables, posterior: Floats, sums: Sums) -> None:
        sums.counts[self.rows] += _count(*self._given, posterior, self.weights, len(self.rows))

    def _project(
        self, tables: Tables, basis: Floats, first: Ints, column: Ints, values: Floats
    ) -> None:
        own, by_row = tables.scores[self.rows], column.repeat(np.diff(self.first_row), axis=0)
        by_row[~own.any(axis=2)] = -1
        project(*self._given, basis, first, own, by_row, values)


@kernel(fastmath=True)
def _log_joint(rows: Ints, starts: Ints, log_p: Floats, joint: Floats) -> Floats:
    """Add each person's rows to `joint`, take off its peak, and return the peaks."""
    n_people, n_nodes = joint.shape
    peaks = np.empty(n_people)
    for i in range(n_people):
        at, stop = starts[i], starts[i + 1]
        while at + 4 <= stop:
            a, b, c, d = rows[at], rows[at + 1], rows[at + 2], rows[at + 3]
            for q in range(n_nodes):
                joint[i, q] += log_p[a, q] + log_p[b, q] + log_p[c, q] + log_p[d, q]
            at += 4
        for rest in range(at, stop):
            a = rows[rest]
            for q in range(n_nodes):
                joint[i, q] += log_p[a, q]
        peak = joint[i, 0]
        for q in range(n_nodes):
            peak = max(peak, joint[i, q])
        for q in range(n_nodes):
            joint[i, q] = max(joint[i, q] - peak, NEGLIGIBLE_LOG)
        peaks[i] = peak
    return peaks


@kernel(fastmath=True)
def _normalise(joint: Floats) -> Floats:
    totals = np.empty(len(joint))
    for i in range(len(joint)):
        total = 0.0
        for q in range(joint.shape[1]):
            total += joint[i, q]
        for q in range(joint.shape[1]):
            joint[i, q] *= 1 / total
        totals[i] = total
    return totals


@kernel(fastmath=True)
def _count(rows: Ints, starts: Ints, posterior: Floats, weights: Floats, n_rows: int) -> Floats:
    counts = np.zeros((n_rows, posterior.shape[1]))
    for i in range(len(posterior)):
        weight = weights[i]
        for at in range(starts[i], starts[i + 1]):
            row = rows[at]
            for q in range(posterior.shape[1]):
                counts[row, q] += weight * posterior[i, q]
    return counts
