"""Normal priors on the parameter table, which may pull the groups' values towards each other."""

from dataclasses import dataclass

import numpy as np

from itemfair.arrays import Floats, Ints, sums_by


@dataclass(frozen=True, eq=False)
class Penalty:
    """A normal prior about the table `mean`. Its precision has `entries` at pairs of cells."""

    mean: Floats
    cells: Ints
    entries: Floats

    def terms(self, parameters: Floats) -> tuple[float, Floats]:
        """The log prior and its gradient."""
        distance = (self.mean - parameters).ravel()
        gradient = sums_by(self.cells[0], self.entries * distance[self.cells[1]], len(distance))
        return -float(distance @ gradient) / 2, gradient.reshape(parameters.shape)


def across_groups(units: Ints, mean: Floats, sd: Floats, gap_sd: Floats) -> Penalty:
    """A prior on each parameter's mean over the groups, and on its gap between any two of them.

    `units` is groups x items: rows of the parameter table. The other arrays have a row an item.
    """
    n_groups, width = len(units), mean.shape[1]
    table = np.zeros((units.max() + 1, width))
    table[units] = mean
    cells = units[:, :, None] * width + np.arange(width)
    centring = np.eye(n_groups)[:, :, None, None] - 1 / n_groups
    entries = (n_groups * sd) ** -2.0 + 2 * centring * gap_sd**-2.0
    pairs = np.array(np.broadcast_arrays(cells[:, None], cells[None]))
    return Penalty(table, pairs[:, entries != 0], entries[entries != 0])
