"""Which parameters a fit has, where they are stored, and their limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.compiled import kernel
from itemfair.irt.models import GUESSING, LOG_SD, MEAN, SLOPE, Priors, tabulate

MAX_SLOPE = 15.0
"""Steeper than any real item. A slope that gets here has no finite estimate."""
MAX_INTERCEPT = 100.0
MAX_GUESSING = 0.9
MAX_MEAN = 15.0
MAX_LOG_SD = 3.0


@dataclass(frozen=True, eq=False)
class Layout:
    """The parameter array has a row for each curve and then a row for each group.

    `curve[g, j]` is the curve of item j in group g: one for all groups, unless the item is free.
    `tallies[c, k]` is the weight of the people with score k on curve c. A score that nobody has
    gets no intercept, which is the maximum likelihood solution.
    """

    model: str
    curve: Ints
    tallies: Floats
    priors: Priors | None

    @property
    def n_curves(self) -> int:
        return len(self.tallies)

    @property
    def n_groups(self) -> int:
        return len(self.curve)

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
    def free(self) -> Mask:
        """The parameters that are estimated. The first group sets the scale."""
        n, width = self.observed.shape
        free = np.zeros((n + self.n_groups, width + (self.model == "3pl")), dtype=bool)
        free[:n, :width] = self.observed & (self.observed.cumsum(axis=1) > 1)
        free[:n, SLOPE] = self.varies & (self.model != "rasch")
        if self.model == "3pl":
            free[:n, GUESSING] = self.varies
        free[n + 1 :, : LOG_SD + 1] = True
        free[n, LOG_SD] = self.model == "rasch"
        return free

    @cached_property
    def position(self) -> Ints:
        """Each free parameter's row in the information matrix, and -1 for the others."""
        return np.where(self.free, self.free.cumsum().reshape(self.free.shape) - 1, -1)

    @cached_property
    def limits(self) -> tuple[Floats, Floats]:
        n = self.n_curves
        upper = np.full(self.free.shape, MAX_INTERCEPT)
        upper[:n, SLOPE], upper[n:, MEAN], upper[n:, LOG_SD] = MAX_SLOPE, MAX_MEAN, MAX_LOG_SD
        lower = -upper
        if self.priors:
            lower[:n, SLOPE] = 1e-3
        if self.model == "3pl":
            lower[:n, GUESSING], upper[:n, GUESSING] = 1e-4 if self.priors else 0, MAX_GUESSING
        return lower, upper

    @cached_property
    def _shift_multiples(self) -> Floats:
        multiples = self.free[: self.n_curves, 1 : self.observed.shape[1]].astype(float)
        if self.model == "gpcm":
            lowest = self.observed.argmax(axis=1)[:, None]
            multiples *= np.arange(1, self.observed.shape[1]) - lowest
        return multiples

    def scale_directions(self, parameters: Floats) -> Floats:
        """How the parameters change if the first group's mean, or its log SD, grows by one."""
        n = self.n_curves
        directions = np.zeros((2, *parameters.shape))
        shift, rescale = directions
        shift[:n, 1 : self.observed.shape[1]] = parameters[:n, :1] * self._shift_multiples
        shift[n + 1 :, MEAN] = -1
        if self.model != "rasch":
            rescale[:n, SLOPE] = parameters[:n, SLOPE]
            rescale[n + 1 :, MEAN] = -parameters[n + 1 :, MEAN]
            rescale[n + 1 :, LOG_SD] = -1
        return directions

    def tabulate(self, parameters: Floats, nodes: Floats) -> tuple[Floats, Floats]:
        return tabulate(self.model, parameters, self.observed, self.first_row, nodes)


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
