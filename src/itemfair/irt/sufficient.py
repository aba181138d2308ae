"""The short cut for people who all answered the same Rasch or 2PL items.

Their posterior depends on the answers only through t, the sum of the slopes of the items they got
right. It is evaluated on a grid of t and interpolated, so nothing costs people x nodes.
"""

from collections.abc import Iterator

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.compiled import kernel
from itemfair.irt.blocks import MAX_BLOCK, NEGLIGIBLE_LOG, AnswerBlock, Sums
from itemfair.irt.distribution import LOG_SD
from itemfair.irt.interpolation import grid_over, interpolate, spread
from itemfair.irt.layout import Layout, Tables
from itemfair.irt.models import INTERCEPT, SLOPE

STEP_TIMES_SD = 0.25
"""The grid step in t times the SD of ability, which bounds how fast the posterior can move."""
SMALL_GRID = 1000


class SufficientBlock(AnswerBlock):
    """A complete block of binary items. Its table rows run wrong, right, ..., group."""

    def __init__(
        self, layout: Layout, group: int, people: Ints, responses: Ints, weights: Floats
    ) -> None:
        super().__init__(layout, group, people, responses, weights)
        self._source = layout, group, responses, weights

    def parts(self) -> Iterator[AnswerBlock]:
        layout, group, responses, weights = self._source
        for start in range(0, len(self.people), MAX_BLOCK):
            people = self.people[start : start + MAX_BLOCK]
            yield AnswerBlock(layout, group, people, responses, weights)

    def _sums_and_grid(self, parameters: Floats) -> tuple[Floats, Floats | None]:
        """Each person's t, and a grid over it unless that is more work than the people are."""
        sums = _slope_sums(self.answers, parameters[self.units[:-1], SLOPE])
        sd = np.exp(parameters[self.units[-1], LOG_SD])
        grid = grid_over(sums.min(), sums.max(), STEP_TIMES_SD / max(sd, 1))
        return sums, grid if len(grid) <= max(len(sums), SMALL_GRID) else None

    def _on_grid(self, grid: Floats, nodes: Floats, log_p: Floats) -> tuple[Floats, Floats]:
        """The posterior at each t of the grid, and the log of its normaliser."""
        joint, peaks = _tilt(log_p[self.rows[::2]].sum(axis=0), grid, nodes)
        np.exp(joint, out=joint)
        totals = joint.sum(axis=1)
        joint /= totals[:, None]
        return joint, peaks + np.log(totals)

    def expect(self, tables: Tables, sums: Sums) -> float:
        parameters, counts = tables.parameters, sums.counts
        totals, grid = self._sums_and_grid(parameters)
        if grid is None:
            return super().expect(tables, sums)
        posterior, log_totals = self._on_grid(grid, tables.nodes, tables.log_p)
        people, right = spread(totals, grid, self.weights, self.answers)
        right_at_nodes = right.T @ posterior
        counts[self.rows[::2]] += people @ posterior
        counts[self.rows[:-1:2]] -= right_at_nodes
        counts[self.rows[1::2]] += right_at_nodes
        intercepts = parameters[self.units[:-1], INTERCEPT]
        return float(people @ log_totals + (right @ intercepts).sum())

    def missing_information(self, tables: Tables) -> tuple[Ints, Floats]:
        """Up to a constant, a gradient is that of all answers wrong, plus answer x ability."""
        (sums, grid), nodes = self._sums_and_grid(tables.parameters), tables.nodes
        if grid is None:
            return super().missing_information(tables)
        positions, column = self._columns(tables.layout)
        posterior, _ = self._on_grid(grid, nodes, tables.log_p)
        people, right = spread(sums, grid, self.weights, self.answers)
        all_wrong = tables.scores[self.rows[::2]][column >= 0]
        of_nodes = np.diag(people @ posterior) - (posterior.T * people) @ posterior
        missing = all_wrong @ of_nodes @ all_wrong.T
        free = column[:-1, SLOPE] >= 0
        if not free.any():
            return positions, missing
        slopes = column[:-1, SLOPE][free]
        deviations = posterior * (nodes - (posterior @ nodes)[:, None])
        cross = right.T[free] @ deviations @ all_wrong.T
        missing[slopes] += cross
        missing[:, slopes] += cross.T
        variances = interpolate(sums, grid, deviations @ nodes)
        sds = np.sqrt(self.weights * np.maximum(variances, 0))
        for start in range(0, len(sds), MAX_BLOCK):
            scaled = self.answers[start : start + MAX_BLOCK] * sds[start : start + MAX_BLOCK, None]
            missing[slopes[:, None], slopes] += (scaled.T @ scaled)[np.ix_(free, free)]
        return positions, missing


@kernel(fastmath=True)
def _slope_sums(answers: Ints, slopes: Floats) -> Floats:
    sums = np.empty(len(answers))
    for i in range(len(answers)):
        total = 0.0
        for j in range(len(slopes)):
            total += answers[i, j] * slopes[j]
        sums[i] = total
    return sums


@kernel(fastmath=True)
def _tilt(all_wrong: Floats, grid: Floats, nodes: Floats) -> tuple[Floats, Floats]:
    joint, peaks = np.empty((len(grid), len(nodes))), np.empty(len(grid))
    for g in range(len(grid)):
        peak = all_wrong[0] + grid[g] * nodes[0]
        for q in range(len(nodes)):
            peak = max(peak, all_wrong[q] + grid[g] * nodes[q])
        for q in range(len(nodes)):
            joint[g, q] = max(all_wrong[q] + grid[g] * nodes[q] - peak, NEGLIGIBLE_LOG)
        peaks[g] = peak
    return joint, peaks
