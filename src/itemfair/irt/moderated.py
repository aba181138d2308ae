"""People whose moderators move their ability and their items' logits.

Both are corrections to the tables, so they hold for every family of curves. With o = exp(-t), a
shift t of all cumulative logits turns the chance s of at least some score into s / D, where
D = s + (1 - s) o. The chance of a score is then multiplied by o, and divided by the D of that score
and of the next. These two are the answer's thresholds; the lowest and highest score have one.
"""

import math

import numpy as np
from scipy.special import softmax

from itemfair.arrays import Floats, Ints
from itemfair.compiled import kernel
from itemfair.irt.blocks import AnswerBlock, Sums
from itemfair.irt.layout import Layout, Tables
from itemfair.irt.projections import add_projections

_LARGEST_LOG = 300.0


class ModeratedBlock(AnswerBlock):
    def __init__(
        self,
        layout: Layout,
        group: int,
        people: Ints,
        responses: Ints,
        weights: Floats,
        moderators: Floats,
    ) -> None:
        super().__init__(layout, group, people, responses, weights)
        self.moderators = np.ascontiguousarray(moderators[people])
        self._item_of = np.arange(len(self.units)).repeat(np.diff(self.first_row))

    def _offsets(self, tables: Tables) -> Floats:
        tilts = self._tilts(tables)
        log_priors = tilts + tables.log_p[self.rows[-1]]
        peaks = log_priors.max(axis=1, keepdims=True)
        tilts -= peaks + np.log(np.exp(log_priors - peaks).sum(axis=1, keepdims=True))
        if self._moves_items(tables):
            tilts -= np.log(_divisors(*self._thresholds(tables), tilts))
        return tilts

    def _add(self, tables: Tables, posterior: Floats, sums: Sums) -> None:
        super()._add(tables, posterior, sums)
        layout, group, weighted = tables.layout, self.units[-1], self.moderators.T * self.weights
        priors, deviations = self._priors(tables), (posterior @ tables.nodes)
        deviations -= priors @ tables.nodes
        sums.corrections[self.rows[-1]] -= self.weights @ priors
        sums.gradient[group, layout.moderators] += weighted @ deviations
        sums.curvature[group] += self._prior_variance(tables, priors)
        with_one = np.vstack([self.weights, weighted])
        sums.moments[self.units] += with_one @ posterior
        sums.squares[self.units] += weighted @ self.moderators
        if self._moves_items(tables):
            rates, gradient = _derivatives(*self._thresholds(tables), posterior, with_one.T.copy())
            sums.corrections[self.rows] += self._by_score(rates) * tables.chances[self.rows]
            sums.gradient[self.units, layout.moderators] += gradient

    def add_information(self, tables: Tables, blocks: Floats) -> None:
        if not self._moves_items(tables):
            return
        own, by = tables.at_least_gradients[self.rows], tables.layout.moderators
        squares, crosses, variances = _second_derivatives(
            *self._thresholds(tables), self.posterior(tables)[0], self.weights, self.moderators
        )
        information = -(own * squares[:, None]) @ own.mT
        across = crosses @ own.mT
        information[:, by] += across
        information[:, :, by] += across.mT
        information[:, by, by] += variances
        blocks[self.units] += np.add.reduceat(information, self.first_row[:-1])

    def _project(
        self, tables: Tables, basis: Floats, first: Ints, column: Ints, values: Floats
    ) -> None:
        super()._project(tables, basis, first, column, values)
        by, own, priors = tables.layout.moderators, column[-1], self._priors(tables)
        gradients = np.zeros((len(values), len(own)))
        gradients[first[:-1]] -= priors @ tables.scores[self.rows[-1]].T
        abilities = basis @ tables.nodes
        abilities[first[:-1]] -= priors @ tables.nodes
        gradients[:, by] = abilities[:, None] * self.moderators.repeat(np.diff(first), axis=0)
        values[:, own[own >= 0]] += gradients[:, own >= 0]
        if self._moves_items(tables):
            of_tails = tables.at_least_gradients[self.rows]
            _project_shifts(
                *self._thresholds(tables), of_tails, self.moderators, basis, first, column, values
            )

    def _moves_items(self, tables: Tables) -> bool:
        cells = self.units[:-1], tables.layout.moderators
        return bool(tables.layout.free[cells].any() or tables.parameters[cells].any())

    def _thresholds(self, tables: Tables) -> tuple[Ints, Ints, Ints, Floats, Floats]:
        """What each kernel starts from. The last of a person's given rows is the group's."""
        effects = tables.parameters[self.units, tables.layout.moderators]
        return *self._given, self._item_of, tables.at_least[self.rows], self.moderators @ effects.T

    def _tilts(self, tables: Tables) -> Floats:
        effects = tables.parameters[self.units[-1], tables.layout.moderators]
        return np.outer(self.moderators @ effects, tables.nodes)

    def _priors(self, tables: Tables) -> Floats:
        return softmax(self._tilts(tables) + tables.log_p[self.rows[-1]], axis=1)

    def _prior_variance(self, tables: Tables, priors: Floats) -> Floats:
        """The sum of each person's covariance, under their prior, of the group's gradient."""
        by, scores, nodes = tables.layout.moderators, tables.scores[self.rows[-1]], tables.nodes
        weighted = self.moderators.T * self.weights
        means = priors @ scores.T
        means[:, by] = self.moderators * (priors @ nodes)[:, None]
        products = (scores * (self.weights @ priors)) @ scores.T
        products[by] = (weighted @ priors * nodes) @ scores.T
        products[:, by] = products[by].T
        products[by, by] = (weighted * (priors @ nodes**2)) @ self.moderators
        return products - (means.T * self.weights) @ means

    def _by_score(self, by_threshold: Floats) -> Floats:
        """For each score, the sum over the thresholds that it reaches."""
        totals = by_threshold.cumsum(axis=0)
        return totals - totals[self.first_row[self._item_of]]


@kernel(inline="always")
def _ends(row: np.int64, item_of: Ints) -> tuple[np.int64, np.int64]:
    """The range of the rows of an answer's thresholds."""
    is_lowest = row == 0 or item_of[row - 1] != item_of[row]
    return row + is_lowest, row + 1 + (item_of[row + 1] == item_of[row])


@kernel(fastmath=True, error_model="numpy")
def _divisors(
    rows: Ints, starts: Ints, item_of: Ints, at_least: Floats, shifts: Floats, logs: Floats
) -> Floats:
    """Each person's product of D over the thresholds. Whatever else there is goes into `logs`."""
    products = np.ones(logs.shape)
    for i in range(len(logs)):
        constant = reach = 0.0
        for at in range(starts[i], starts[i + 1] - 1):
            row = np.int64(rows[at])
            shift, (low, high) = shifts[i, item_of[row]], _ends(row, item_of)
            odds = math.exp(-shift)
            constant -= shift * (high - row - 1)
            for threshold in range(low, high):
                for q in range(logs.shape[1]):
                    products[i, q] *= odds + (1 - odds) * at_least[threshold, q]
            reach += 2 * abs(shift)
            if reach > _LARGEST_LOG:
                reach = 0.0
                for q in range(logs.shape[1]):
                    logs[i, q] -= math.log(products[i, q])
                    products[i, q] = 1.0
        for q in range(logs.shape[1]):
            logs[i, q] += constant
    return products


@kernel(fastmath=True, error_model="numpy")
def _derivatives(
    rows: Ints,
    starts: Ints,
    item_of: Ints,
    at_least: Floats,
    shifts: Floats,
    posterior: Floats,
    weights: Floats,
) -> tuple[Floats, Floats]:
    """By `at_least`, and by the coefficients. `weights` are plain, then times each moderator."""
    rates, gradient = np.zeros(at_least.shape), np.zeros((shifts.shape[1], weights.shape[1] - 1))
    for i in range(len(posterior)):
        for at in range(starts[i], starts[i + 1] - 1):
            row = np.int64(rows[at])
            item, (low, high) = item_of[row], _ends(row, item_of)
            odds = math.exp(-shifts[i, item])
            residual, factor = 1.0 - (low - row), weights[i, 0] * (odds - 1)
            for threshold in range(low, high):
                for q in range(posterior.shape[1]):
                    share = posterior[i, q] / (odds + (1 - odds) * at_least[threshold, q])
                    rates[threshold, q] += factor * share
                    residual -= share * at_least[threshold, q]
            for u in range(gradient.shape[1]):
                gradient[item, u] += residual * weights[i, u + 1]
    return rates, gradient


@kernel(fastmath=True, error_model="numpy")
def _second_derivatives(
    rows: Ints,
    starts: Ints,
    item_of: Ints,
    at_least: Floats,
    shifts: Floats,
    posterior: Floats,
    weights: Floats,
    moderators: Floats,
) -> tuple[Floats, Floats, Floats]:
    """For each threshold, their size: twice by `at_least`, across, and twice by coefficients."""
    (n_rows, n_nodes), width = at_least.shape, moderators.shape[1]
    squares, crosses = np.zeros((n_rows, n_nodes)), np.zeros((n_rows, width, n_nodes))
    variances, shares = np.zeros((n_rows, width, width)), np.empty(n_nodes)
    for i in range(len(posterior)):
        for at in range(starts[i], starts[i + 1] - 1):
            row = np.int64(rows[at])
            odds, (low, high) = math.exp(-shifts[i, item_of[row]]), _ends(row, item_of)
            for threshold in range(low, high):
                variance = 0.0
                for q in range(n_nodes):
                    chance = at_least[threshold, q]
                    shares[q] = weights[i] * posterior[i, q] / (odds + (1 - odds) * chance) ** 2
                    squares[threshold, q] += (1 - odds) ** 2 * shares[q]
                    variance += odds * shares[q] * chance * (1 - chance)
                for u in range(width):
                    factor = odds * moderators[i, u]
                    for q in range(n_nodes):
                        crosses[threshold, u, q] += factor * shares[q]
                    for v in range(width):
                        variances[threshold, u, v] += variance * moderators[i, u] * moderators[i, v]
    return squares, crosses, variances


@kernel(fastmath=True, error_model="numpy")
def _project_shifts(
    rows: Ints,
    starts: Ints,
    item_of: Ints,
    at_least: Floats,
    shifts: Floats,
    of_tails: Floats,
    moderators: Floats,
    basis: Floats,
    first: Ints,
    column: Ints,
    values: Floats,
) -> None:
    """Add the projections of what the shifts add to each answer's gradient."""
    n_nodes, width = at_least.shape[1], of_tails.shape[1] - moderators.shape[1]
    rates, function = np.empty(n_nodes), np.empty(n_nodes)
    residuals = np.empty(n_nodes)
    for i in range(len(moderators)):
        for at in range(starts[i], starts[i + 1] - 1):
            row = np.int64(rows[at])
            item, (low, high) = item_of[row], _ends(row, item_of)
            odds = math.exp(-shifts[i, item])
            residuals[:] = 1.0 - (low - row)
            for threshold in range(low, high):
                for q in range(n_nodes):
                    share = 1 / (odds + (1 - odds) * at_least[threshold, q])
                    rates[q] = (odds - 1) * share
                    residuals[q] -= share * at_least[threshold, q]
                for m in range(width):
                    if column[item, m] >= 0:
                        for q in range(n_nodes):
                            function[q] = rates[q] * of_tails[threshold, m, q]
                        add_projections(
                            function, basis, first[i], first[i + 1], values, column[item, m]
                        )
            for u in range(moderators.shape[1]):
                if column[item, width + u] >= 0:
                    for q in range(n_nodes):
                        function[q] = residuals[q] * moderators[i, u]
                    add_projections(
                        function, basis, first[i], first[i + 1], values, column[item, width + u]
                    )
