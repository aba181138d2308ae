"""The design-based covariance of sums over people: the one variance module for all methods.

An estimate is, to first order, a sum of weighted contributions, one a person. Its covariance
follows from their totals by cluster within strata (Taylor linearisation, sampling with
replacement), or from the change in their total under each set of replicate weights.
"""

from dataclasses import replace

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.data.study import Study, SurveyDesign
from itemfair.errors import InputError
from itemfair.messages import Notice, warning

_BLOCK = 4_096
_FEW_CLUSTERS = 15
_MOST_OF_THEM = 0.8
_ONE_CLUSTER = 1.2


class SumCovariance:
    """Collects contributions a block of people at a time, so that none need be stored."""

    def __init__(self, design: SurveyDesign, n_people: int, n_columns: int) -> None:
        self._design = design
        self._products = np.zeros((n_columns, n_columns))
        self._strata = np.zeros(n_people, np.int64) if design.strata is None else design.strata
        self._units = self._strata if design.clusters is None else design.clusters
        replicates = design.replicate_weights
        n_totals = int(self._units.max()) + 1 if replicates is None else replicates.shape[1]
        self._totals = np.zeros((n_totals, n_columns))
        sizes = np.array(design.units_by_stratum() or [n_people])
        others = np.maximum(sizes - 1, 1)
        self._factors, self._centring = sizes / others, (sizes > 1) / others
        self._within_strata = None
        if replicates is None and design.clusters is None and design.strata is not None:
            self._within_strata = np.zeros((n_columns, n_columns))

    def add(self, people: Ints, contributions: Floats, columns: Ints | None = None) -> None:
        """`contributions` is people x columns and includes the sampling weights."""
        columns = np.arange(len(self._products)) if columns is None else columns
        square = np.ix_(columns, columns)
        self._products[square] += contributions.T @ contributions
        if self._design.replicate_weights is not None:
            self._totals[:, columns] += _weight_changes(self._design, people).T @ contributions
            return
        units, unit_of = np.unique(self._units[people], return_inverse=True)
        order = np.argsort(unit_of, kind="stable")
        starts = np.searchsorted(unit_of[order], np.arange(len(units)))
        self._totals[np.ix_(units, columns)] += np.add.reduceat(contributions[order], starts)
        if self._within_strata is not None:
            factors = self._factors[self._strata[people]]
            self._within_strata[square] += (contributions.T * factors) @ contributions

    @property
    def independent(self) -> Floats:
        """The sum of squares and products, as if people had been sampled one by one."""
        return self._products

    def covariance(self) -> Floats:
        few = self._design.group_clusters
        return self._spread() * (1 if few is None else few / (few - 1))

    def _spread(self) -> Floats:
        """Sum over strata of n / (n - 1) times the spread of their n cluster totals.

        A stratum with one cluster is centred on 0, the mean of all clusters at the estimate.
        """
        design, totals = self._design, self._totals
        factors, centring = self._factors, self._centring
        if design.replicate_weights is not None:
            return design.replicate_factor * totals.T @ totals
        if design.clusters is None:
            products = self._within_strata
            products = self._products * factors[0] if products is None else products
            return products - (totals.T * centring[: len(totals)]) @ totals
        present, first = np.unique(design.clusters, return_index=True)
        totals, strata = totals[present], self._strata[first]
        by_stratum = np.zeros((len(factors), totals.shape[1]))
        np.add.at(by_stratum, strata, totals)
        return (totals.T * factors[strata]) @ totals - (by_stratum.T * centring) @ by_stratum


def sum_covariance(design: SurveyDesign, contributions: Floats) -> Floats:
    """Of the column sums of people x columns."""
    sums = SumCovariance(design, *contributions.shape)
    for start in range(0, len(contributions), _BLOCK):
        block = contributions[start : start + _BLOCK].astype(float)
        sums.add(start + np.arange(len(block)), block)
    return sums.covariance()


def degrees_of_freedom(design: SurveyDesign) -> float:
    """Those of the replicates, or clusters less strata; infinite if there are neither."""
    if design.group_clusters is not None:
        return max(design.group_clusters - 1, 1.0)
    if design.replicate_weights is not None:
        return float(design.replicate_df or design.replicate_weights.shape[1] - 1)
    if design.clusters is None:
        return np.inf
    n_strata = 1 if design.strata is None else len(np.unique(design.strata))
    return float(max(len(np.unique(design.clusters)) - n_strata, 1))


def allow_for_few_clusters(study: Study) -> tuple[Study, list[Notice]]:
    """The study with `design.group_clusters` set, and a notice, if a group lies in few clusters.

    A group's error is estimated from the spread of its own clusters, however many the design has.
    With k of them, by Kish's formula on their weights, it runs (k - 1) / k too small and has k - 1
    degrees of freedom.
    """
    design = replace(study.design, group_clusters=None)
    if design.clusters is None and design.replicate_weights is None:
        return study, []
    weights, counts = sampling_weights(design, study.n_people), []
    for group in range(len(study.labels)):
        people = np.flatnonzero(study.groups == group)
        if design.replicate_weights is None:
            assert design.clusters is not None
            shares: Floats = np.bincount(design.clusters[people], weights[people]) * 1.0
        else:
            changes = _weight_changes(design, people) * np.sqrt(weights[people, None])
            shares = np.linalg.eigvalsh(changes.T @ changes)
        counts.append(effective_size(shares))
    fewest, label = min(zip(counts, study.labels, strict=True))
    if fewest >= min(_FEW_CLUSTERS, _MOST_OF_THEM * (degrees_of_freedom(design) + 1)):
        return study, []
    if fewest < _ONE_CLUSTER:
        raise InputError(
            f"Group {label} lies almost wholly in one cluster, so a difference of the group "
            "cannot be told from one of that cluster.",
            "To describe these people only, leave out the clusters and replicates.",
            label,
            "cluster" if design.replicate_weights is None else "replicates",
        )
    remark = (
        f"Group {label} lies in effect in {fewest:.1f} clusters, so the tests have wider errors "
        f"and {max(fewest - 1, 1):.1f} degrees of freedom."
    )
    notice = warning("few_clusters", remark, group=label, clusters=fewest)
    return replace(study, design=replace(design, group_clusters=fewest)), [notice]


def effective_size(weights: Floats | Ints) -> float:
    """Kish's (sum w)^2 / sum w^2."""
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


def sampling_weights(design: SurveyDesign, n_people: int) -> Floats:
    """Weights of mean 1, so that their sum stands for the size of the sample."""
    return np.ones(n_people) if design.weights is None else design.weights / design.weights.mean()


def _weight_changes(design: SurveyDesign, people: Ints) -> Floats:
    assert design.replicate_weights is not None
    full = np.ones(len(people)) if design.weights is None else design.weights[people]
    changes = design.replicate_weights[people] - full[:, None]
    return changes / np.where(full > 0, full, np.inf)[:, None]
