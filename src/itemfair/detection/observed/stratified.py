"""Comparing two groups' item scores within strata: what Mantel's test and standardisation share."""

from functools import cached_property

import numpy as np

from itemfair.arrays import Floats, Mask
from itemfair.detection.observed.counts import CountTable

NO_STRATUM = "no matching score has both groups and different answers"


def ratio(top: Floats, bottom: Floats) -> Floats:
    """0 where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.inf)


def positive(values: Floats) -> Floats:
    """NaN in place of 0, so that a test without information has no p-value."""
    return np.where(values > 0, values, np.nan)


class Strata:
    """The margins of a table, as items x strata, and by group or by score along a third axis.

    `variance` is that of the item score within a stratum if the groups answer alike. `unbias` is
    its factor n / (n - 1), on the effective number of people, and 0 where nothing can be compared.
    """

    def __init__(self, table: CountTable) -> None:
        self.table, counts = table, table.counts
        self.scores = np.arange(counts.shape[3], dtype=float)
        self.by_group, self.by_score = table.by_group, np.einsum("isgk->isk", counts)
        self.size = np.einsum("isg->is", self.by_group)
        self.mean = ratio(self.by_score @ self.scores, self.size)
        self.deviations = self.scores - self.mean[:, :, None]
        self.informative = _several(self.by_group) & _several(self.by_score)
        lost = ratio(np.einsum("isg->is", table.squares), self.size**2)
        self.unbias = self.informative / (1 - np.minimum(lost, 0.5))
        squares = np.einsum("isk,isk->is", self.by_score, self.deviations**2)
        self.variance = self.unbias * ratio(squares, self.size)

    @cached_property
    def memberships(self) -> Floats:
        """A person's focal groups less their shares: items x strata x groups x focal groups."""
        shares = ratio(self.by_group[:, :, 1:], self.size[:, :, None])
        return np.eye(self.by_group.shape[2])[:, 1:] - shares[:, :, None]

    @cached_property
    def item_sd(self) -> Floats:
        """Pooled within groups."""
        counts = self.table.counts.sum(axis=1)
        means = ratio(counts @ self.scores, counts.sum(axis=2))
        squares = (counts * (self.scores - means[:, :, None]) ** 2).sum(axis=(1, 2))
        return positive(np.sqrt(ratio(squares, counts.sum(axis=(1, 2)) - counts.shape[1])))

    def contrast(self, loadings: Floats) -> tuple[Floats, Floats, Floats]:
        """The sum over people of a loading times the item score's deviation within the stratum.

        `loadings` is items x strata x groups and sums to 0 over a stratum's people. With the sum
        come its variance without DIF, and the factor for the design's clusters within that.
        """
        table = self.table
        excess = np.einsum("isgk,isk->isg", table.counts, self.deviations)
        total = np.einsum("isg,isg,is->i", excess, loadings, self.informative)
        variance = np.einsum("isg,isg,is->i", table.squares, loadings**2, self.variance)
        clustering: Floats = np.ones(len(total))
        if table.sampling is not None:
            influence = loadings[..., None] * self.deviations[:, :, None]
            clustering = table.clustering(influence[..., None])
        return total, positive(variance * clustering), clustering

    def mean_difference(self, focal: int = 1) -> tuple[Floats, Floats, Floats]:
        """Focal less reference mean, averaged over the focal group (Dorans and Kulick 1986)."""
        reference = self.by_group[:, :, 0]
        matched = self.by_group[:, :, focal] * (reference > 0)
        shares = ratio(matched, matched.sum(axis=1, keepdims=True))
        loadings = np.zeros_like(self.by_group)
        loadings[:, :, 0], loadings[:, :, focal] = -ratio(shares, reference), ratio(shares, matched)
        return self.contrast(loadings)


def _several(margins: Floats) -> Mask:
    return np.einsum("isk->is", np.sign(margins)) > 1
