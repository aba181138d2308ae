"""Posteriors, expected counts and missing information for people with any pattern of answers."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.compiled import kernel
from itemfair.irt.layout import Layout

MIN_BOOKLET = 100
"""The fewest people with the same items for whom a block of their own pays."""
MAX_BLOCK = 4096
"""Bounds the people x nodes arrays, whatever the size of the sample."""
NEGLIGIBLE_LOG = -100.0


class AnswerBlock:
    """People of one group, with only the items that some of them answered.

    Their group counts as one more item, whose single table row is the ability distribution.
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
        self.layout, self.people, self.weights = layout, people, weights[people]
        self.answers = answers
        self.units = np.append(curves[kept], layout.n_curves + group)
        sizes = layout.first_row[self.units + 1] - layout.first_row[self.units]
        self.first_row = np.append(0, sizes.cumsum())
        offsets = layout.first_row[self.units] - self.first_row[:-1]
        self.rows = offsets.repeat(sizes) + np.arange(self.first_row[-1])
        position = layout.position[self.units]
        self.free = position >= 0
        self.positions = position[self.free]
        self.column = np.where(self.free, self.free.cumsum().reshape(position.shape) - 1, -1)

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

    def posterior(self, log_p: Floats) -> tuple[Floats, Floats]:
        """Each person's posterior on the nodes, and log marginal likelihood."""
        posterior, peaks = _log_joint(*self._given, log_p[self.rows])
        np.exp(posterior, out=posterior)
        return posterior, peaks + np.log(_normalise(posterior))

    def expect(self, parameters: Floats, nodes: Floats, log_p: Floats, counts: Floats) -> float:
        """Add the expected count of each table row at each node; return the log-likelihood."""
        posterior, logliks = self.posterior(log_p)
        counts[self.rows] += _count(*self._given, posterior, self.weights, len(self.rows))
        return float(self.weights @ logliks)

    def person_scores(self, posterior: Floats, scores: Floats) -> Floats:
        """The gradient of each person's log-likelihood by the parameters at `positions`."""
        own = scores[self.rows]
        column = self.column.repeat(np.diff(self.first_row), axis=0)
        column[~own.any(axis=2)] = -1
        return _mean_scores(*self._given, posterior, own, column, len(self.positions))

    def missing_information(
        self, parameters: Floats, nodes: Floats, log_p: Floats, scores: Floats
    ) -> Floats:
        """The sum over people of the posterior covariance of the complete-data gradient."""
        posterior, _ = self.posterior(log_p)
        means = self.person_scores(posterior, scores)
        means *= np.sqrt(self.weights)[:, None]
        posterior *= self.weights[:, None]
        half = np.zeros((len(self.positions), len(self.positions)))
        _score_products(
            *self._given, posterior, scores[self.rows], self.first_row, self.column, half
        )
        return half + half.T - means.T @ means


def booklets(responses: Ints, groups: Ints, weights: Floats) -> Iterator[tuple[int, Ints, bool]]:
    """Yield a group, some of its people, and whether those all answered the same items."""
    for group in range(int(groups.max()) + 1):
        people = np.flatnonzero((groups == group) & (weights > 0))
        answers = responses if len(people) == len(responses) else responses[people]
        if answers.min(initial=0) >= 0:
            yield group, people, True
            continue
        patterns = np.packbits(answers >= 0, axis=1)
        order = np.lexsort(patterns.T[::-1])
        people, patterns = people[order], patterns[order]
        starts = np.flatnonzero(np.append(True, (patterns[1:] != patterns[:-1]).any(axis=1)))
        sizes = np.diff(starts, append=len(people))
        common = sizes >= MIN_BOOKLET
        for start, size in zip(starts[common], sizes[common], strict=True):
            yield group, people[start : start + size], True
        yield group, people[~common.repeat(sizes)], False


def split(
    layout: Layout, group: int, people: Ints, responses: Ints, weights: Floats
) -> Iterator[AnswerBlock]:
    for start in range(0, len(people), MAX_BLOCK):
        yield AnswerBlock(layout, group, people[start : start + MAX_BLOCK], responses, weights)


def each_block(
    layout: Layout, responses: Ints, groups: Ints, weights: Floats
) -> Iterator[AnswerBlock]:
    for group, people, _ in booklets(responses, groups, weights):
        yield from split(layout, group, people, responses, weights)


@kernel(fastmath=True)
def _log_joint(rows: Ints, starts: Ints, log_p: Floats) -> tuple[Floats, Floats]:
    """Each person's log joint probability at each node, less its peak, and that peak."""
    n_people, n_nodes = len(starts) - 1, log_p.shape[1]
    joint, peaks = np.zeros((n_people, n_nodes)), np.empty(n_people)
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
    return joint, peaks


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


@kernel(fastmath=True)
def _mean_scores(
    rows: Ints, starts: Ints, posterior: Floats, scores: Floats, column: Ints, n_columns: int
) -> Floats:
    means = np.zeros((len(posterior), n_columns))
    for i in range(len(posterior)):
        for at in range(starts[i], starts[i + 1]):
            row = rows[at]
            for m in range(scores.shape[1]):
                if column[row, m] >= 0:
                    total = 0.0
                    for q in range(posterior.shape[1]):
                        total += posterior[i, q] * scores[row, m, q]
                    means[i, column[row, m]] = total
    return means


@kernel(fastmath=True)
def _score_products(
    rows: Ints,
    starts: Ints,
    posterior: Floats,
    scores: Floats,
    first_row: Ints,
    column: Ints,
    half: Floats,
) -> None:
    """Fill `half`, which with its transpose sums the posterior means of gradient x gradient.

    Two items' gradients depend on a person only through the two answers, so it is enough to count
    the pairs of answers at each node. One item at a time keeps that table small.
    """
    n_nodes, width = posterior.shape[1], scores.shape[1]
    cursor = starts[:-1].copy()
    product = np.empty(n_nodes)
    for j in range(len(column)):
        first, stop = first_row[j], first_row[j + 1]
        pairs = np.zeros((stop - first, stop, n_nodes))
        for i in range(len(posterior)):
            if rows[cursor[i]] >= stop:
                continue
            answer = np.uint32(rows[cursor[i]] - first)
            cursor[i] += 1
            for at in range(starts[i], cursor[i]):
                row = rows[at]
                for q in range(n_nodes):
                    pairs[answer, row, q] += posterior[i, q]
        for other in range(j + 1):
            share = 0.5 if other == j else 1.0
            for row in range(first_row[other], first_row[other + 1]):
                for m in range(width):
                    if column[j, m] < 0:
                        continue
                    for q in range(n_nodes):
                        product[q] = 0.0
                    for k in range(stop - first):
                        for q in range(n_nodes):
                            product[q] += pairs[k, row, q] * scores[first + k, m, q]
                    for n in range(width):
                        if column[other, n] >= 0:
                            total = 0.0
                            for q in range(n_nodes):
                                total += product[q] * scores[row, n, q]
                            half[column[j, m], column[other, n]] += share * total
