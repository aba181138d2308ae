"""The parameter table: what a model has, and which values are free, fixed or tied to each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from itemfair.arrays import Floats, Ints, Mask, Table, sums_by
from itemfair.compiled import kernel
from itemfair.irt import distribution, flexible
from itemfair.irt.distribution import LOG_SD, MEAN, SHAPES
from itemfair.irt.models import FLEXIBLE, GUESSING, SLOPE, Priors, tabulate
from itemfair.irt.penalty import Penalty

MAX_SLOPE = 15.0
"""Steeper than any real item. A slope that gets here has no finite estimate."""
MAX_INTERCEPT = 100.0
MAX_GUESSING = 0.9
MAX_MEAN = 15.0
MAX_LOG_SD = 3.0
MAX_FLEXIBLE_LOG_SD, MAX_SHAPE = 0.8, 0.8


@dataclass(frozen=True, eq=False)
class Layout:
    """The parameter table has a row for each curve and then a row for each group.

    `curve[g, j]` is the curve of item j in group g: one for all groups, unless the item is free.
    `tallies[c, k]` is the weight of the people with score k on curve c. A score that nobody has
    gets no intercept, which is the maximum likelihood solution.

    The last columns belong to the moderators. A unit of one adds its coefficient to a curve's
    cumulative logits, and its coefficient times the variance to a group's mean.

    `fixed` marks the cells that keep their values; by default the first group sets the scale.
    `tied`, items x columns, marks what is equal on all of an item's curves.
    """

    model: str
    curve: Ints
    tallies: Floats
    priors: Priors | None = None
    n_moderators: int = 0
    fixed: Mask | None = None
    tied: Mask | None = None
    penalty: Penalty | None = None
    steepest: float = MAX_SLOPE
    span: float = 1.0
    """The SD of ability that a flexible curve's knots are spread over."""

    @property
    def n_curves(self) -> int:
        return len(self.tallies)

    @property
    def n_groups(self) -> int:
        return len(self.curve)

    @property
    def moderators(self) -> slice:
        """Their columns."""
        width = self.exists.shape[1]
        return slice(width - self.n_moderators, width)

    @cached_property
    def observed(self) -> Mask:
        return self.tallies > 0

    @cached_property
    def varies(self) -> Mask:
        return self.observed.sum(axis=1) > 1

    @cached_property
    def first_row(self) -> Ints:
        """Where each curve and each group starts in the tables of `tabulate`."""
        sizes = np.ones(self.n_curves + self.n_groups + 1, dtype=np.int64)
        sizes[0] = 0
        highest = (self.observed * np.arange(self.observed.shape[1])).max(axis=1)
        sizes[1 : self.n_curves + 1] += np.maximum(highest, 1)
        return sizes.cumsum()

    @cached_property
    def exists(self) -> Mask:
        """The cells that hold a parameter."""
        if self.model == FLEXIBLE:
            own = flexible.existing(self.observed)
        else:
            own = self.observed & (self.observed.cumsum(axis=1) > 1)
            own[:, SLOPE] = self.varies
        n, width = own.shape
        exists = np.zeros((n + self.n_groups, width + (self.model == "3pl")), dtype=bool)
        exists[:n, :width], exists[:n, width:] = own, self.varies[:, None]
        exists[n:, : SHAPES.stop if self.model == FLEXIBLE else SHAPES.start] = True
        return np.hstack([exists, exists[:, :1].repeat(self.n_moderators, axis=1)])

    @cached_property
    def free(self) -> Mask:
        """The parameters that are estimated."""
        if self.fixed is not None:
            return self.exists & ~self.fixed
        free, is_rasch = self.exists.copy(), self.model == "rasch"
        free[: self.n_curves, SLOPE] &= not is_rasch
        free[self.n_curves, [MEAN, LOG_SD]] = False, is_rasch
        return free

    @cached_property
    def item_of(self) -> Ints:
        """Each row's item. The groups count as one more."""
        items = np.full(len(self.exists), self.curve.shape[1])
        items[self.curve] = np.arange(self.curve.shape[1])
        return items

    @cached_property
    def position(self) -> Ints:
        """Each cell's place in the vector of free parameters, or -1. Tied cells share one."""
        order = np.arange(self.free.size).reshape(self.free.shape)
        if self.tied is not None:
            # Item by item, which keeps the information of a test in booklets narrow.
            order += self.item_of[:, None] * self.free.size
            order[self.curve] = np.where(self.tied, order[self.curve[0]], order[self.curve])
        position = np.full(self.free.shape, -1)
        position[self.free] = np.unique(order[self.free], return_inverse=True)[1]
        return position

    @cached_property
    def size(self) -> int:
        return int(self.position.max()) + 1

    @cached_property
    def cell(self) -> Ints:
        """For each free parameter, one cell of the flattened table that holds it."""
        cells = np.empty(self.size, dtype=np.int64)
        cells[self.position[self.free]] = np.flatnonzero(self.free)
        return cells

    def values(self, table: Table) -> Table:
        """The vector of the free parameters."""
        return cast(Table, table.ravel()[self.cell])

    def pooled(self, table: Floats) -> Floats:
        """Derivatives by the free parameters, from those by the cells."""
        return sums_by(self.position.ravel() + 1, table.ravel(), self.size + 1)[1:]

    def with_values(self, table: Floats, values: Floats) -> Floats:
        return np.where(self.free, values[self.position], table)

    @cached_property
    def limits(self) -> tuple[Floats, Floats]:
        n = self.n_curves
        upper = np.full(self.free.shape, MAX_INTERCEPT)
        upper[:n, SLOPE], upper[n:, MEAN], upper[n:, LOG_SD] = self.steepest, MAX_MEAN, MAX_LOG_SD
        if self.model == FLEXIBLE:
            upper[n:, LOG_SD], upper[n:, SHAPES] = MAX_FLEXIBLE_LOG_SD, MAX_SHAPE
        lower = -upper
        if self.priors:
            lower[:n, SLOPE] = 1e-3
        if self.model == "3pl":
            lower[:n, GUESSING], upper[:n, GUESSING] = 1e-4 if self.priors else 0, MAX_GUESSING
        return lower, upper

    @cached_property
    def _shift_multiples(self) -> Floats:
        n_intercepts = 1 if self.model == FLEXIBLE else self.observed.shape[1] - 1
        multiples = self.exists[: self.n_curves, 1 : 1 + n_intercepts].astype(float)
        if self.model == "gpcm":
            lowest = self.observed.argmax(axis=1)[:, None]
            multiples *= np.arange(1, self.observed.shape[1]) - lowest
        return multiples

    def scale_directions(self, parameters: Floats) -> Floats:
        """How the curves' parameters change if all abilities grow by 1, or by their own value."""
        n, multiples = self.n_curves, self._shift_multiples
        directions = np.zeros((2, *parameters.shape))
        directions[0, :n, 1 : 1 + multiples.shape[1]] = parameters[:n, :1] * multiples
        directions[1, :n, SLOPE] = parameters[:n, SLOPE]
        return directions

    def tabulate(self, parameters: Floats, nodes: Floats) -> "Tables":
        n, n_rows = self.n_curves, self.first_row[-1]
        log_p = np.zeros((n_rows, len(nodes)))
        scores = np.zeros((n_rows, parameters.shape[1], len(nodes)))
        if is_flexible := self.model == FLEXIBLE:
            basis = flexible.spline_basis(nodes, self.span)
            flexible.fill_tables(parameters, self.observed, self.first_row, basis, log_p, scores)
        else:
            tabulate(self.model, parameters, self.observed, self.first_row, nodes, log_p, scores)
        groups = slice(self.first_row[n], None)
        distribution.fill_tables(parameters[n:], nodes, is_flexible, log_p[groups], scores[groups])
        return Tables(self, parameters, nodes, log_p, scores)

    @cached_property
    def rows_by_score(self) -> list[Ints]:
        """For each score, the table rows of the curves that go at least that high."""
        first, sizes = self.first_row[: self.n_curves], np.diff(self.first_row)[: self.n_curves]
        return [first[sizes > score] + score for score in range(sizes.max())]


@dataclass(frozen=True, eq=False)
class Tables:
    """The model at ability `nodes`, for people whose moderators are 0.

    A curve has a row for each score and a group has one row. `log_p` is rows x nodes, and `scores`
    holds its gradient, as rows x columns of the parameter table x nodes.
    """

    layout: Layout
    parameters: Floats
    nodes: Floats
    log_p: Floats
    scores: Floats

    @cached_property
    def chances(self) -> Floats:
        layout, chances = self.layout, np.exp(self.log_p)
        curves, scores = np.nonzero(~layout.observed)
        rows = layout.first_row[curves] + scores
        chances[rows[rows < layout.first_row[curves + 1]]] = 0
        return chances

    @cached_property
    def at_least(self) -> Floats:
        """The chance of each row's score or a higher one."""
        return np.minimum(self._from_the_top(self.chances.copy()), 1)

    @cached_property
    def at_least_gradients(self) -> Floats:
        return self._from_the_top(self.chances[:, None] * self.scores)

    def _from_the_top(self, values: Floats) -> Floats:
        for rows in self.layout.rows_by_score[:0:-1]:
            values[rows - 1] += values[rows]
        return values


def lay_out(
    model: str,
    responses: Ints,
    groups: Ints,
    weights: Floats,
    free_items: Sequence[int] | Ints,
    priors: Priors | None,
) -> Layout:
    n_groups, n_items = int(groups.max()) + 1, responses.shape[1]
    by_group = np.zeros((n_groups, n_items, max(int(responses.max()), 1) + 2))
    _tally(responses, groups, weights, by_group)
    curve = np.tile(np.arange(n_items), (n_groups, 1))
    apart = sorted(set(free_items))
    extra = np.arange((n_groups - 1) * len(apart))
    curve[1:, apart] = n_items + extra.reshape(n_groups - 1, len(apart))
    tallies = np.zeros((n_items + len(extra), by_group.shape[2] - 1))
    np.add.at(tallies, curve, by_group[:, :, 1:])
    return Layout(model, curve, tallies, priors)


@kernel()
def _tally(responses: Ints, groups: Ints, weights: Floats, tallies: Floats) -> None:
    """Column 0 takes the missing answers."""
    for i in range(len(responses)):
        own, weight = tallies[groups[i]], weights[i]
        for j in range(responses.shape[1]):
            own[j, np.uint8(responses[i, j] + 1)] += weight
