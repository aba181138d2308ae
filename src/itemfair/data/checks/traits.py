"""Several traits among items that were declared as one scale.

The principal components beyond noise are rotated, and each item joins the one that it loads on
most. Two such clusters are distinct traits if both are reliable and their true scores clearly
correlate little. Only correlations within groups count, so neither DIF nor impact makes a cluster.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.data.checks.adaptive import is_adaptive
from itemfair.data.names import entries
from itemfair.data.study import Study
from itemfair.errors import InputError, opt

DISTINCT, _ALIKE = 0.4, 0.75
_RELIABLE, _FEWEST_ITEMS, _CLEARLY = 0.6, 3, 3.0
_MOST_PEOPLE, _MOST_ITEMS, _MOST_TRAITS = 5_000, 1_000, 12
_LEVELS_APART = 0.35
_COPIES, _MOST_COPIES = 0.75, 4


class _Cluster(NamedTuple):
    """`signs` is 0 for the other items, and -1 for an item that runs the other way."""

    signs: Floats

    @property
    def items(self) -> Ints:
        return np.flatnonzero(self.signs)


class _Correlations:
    """Of the scores within groups, each over the people who answered both items."""

    def __init__(self, responses: Ints, groups: Ints) -> None:
        given = (responses >= 0).astype(np.float32)
        scores = responses * given
        self.levels = scores.sum(axis=0) / given.sum(axis=0) / responses.max(axis=0)
        for group in np.unique(groups):
            own = groups == group
            scores[own] -= given[own] * scores[own].sum(axis=0) / given[own].sum(axis=0).clip(1)
        scores /= np.sqrt((scores**2).sum(axis=0) / given.sum(axis=0)) + 1e-9
        self.products, self.sizes = (
            1.0 * (each.T @ each).astype(float) for each in (scores, given)
        )
        self.takers = self.sizes.diagonal().copy()
        self.matrix = self.products / np.sqrt(np.outer(self.takers, self.takers))
        np.fill_diagonal(self.products, 0)
        np.fill_diagonal(self.sizes, 0)

    def mean(self, one: Floats, other: Floats) -> float:
        return float(one @ self.products @ other / (abs(one) @ self.sizes @ abs(other) + 1e-9))

    def reliability(self, cluster: _Cluster) -> float:
        """Standardised alpha, for as many of its items as a person answered."""
        own, r = abs(cluster.signs), max(self.mean(cluster.signs, cluster.signs), 0)
        n_items = 1 + own @ self.sizes @ own / (own @ self.takers)
        return n_items * r / (1 + (n_items - 1) * r)

    def between(self, one: _Cluster, other: _Cluster) -> tuple[float, float]:
        """The size of their true scores' correlation, and its standard error."""
        within = self.mean(one.signs, one.signs) * self.mean(other.signs, other.signs)
        shared = self.sizes[np.ix_(one.items, other.items)]
        precision = shared.max() * self.reliability(one) * self.reliability(other)
        size = abs(self.mean(one.signs, other.signs)) / np.sqrt(max(within, 1e-9))
        return size, 1 / np.sqrt(precision + 1e-9)


def refuse_several_traits(study: Study) -> None:
    people = np.random.default_rng(0).permutation(study.n_people)[:_MOST_PEOPLE]
    responses = study.responses[people]
    lowest = np.where(responses < 0, responses.max(axis=0), responses).min(axis=0)
    varied = np.flatnonzero(responses.max(axis=0) > lowest)
    if not 2 * _FEWEST_ITEMS <= len(varied) <= _MOST_ITEMS:
        return
    found = _Correlations(responses[:, varied], study.groups[people])
    clusters = _clusters(found)
    pairs = {
        pair: found.between(*(clusters[k] for k in pair))
        for pair in combinations(range(len(clusters)), 2)
    }
    distinct = [
        size
        for (one, other), (size, error) in pairs.items()
        if size + _CLEARLY * error < DISTINCT
        and not _differ_in_level(found, clusters[one], clusters[other], size, error)
    ]
    # Where earlier answers choose the items, correlations say nothing.
    if not distinct or is_adaptive(study.responses):
        return
    homes = np.full(len(study.items), 0)
    homes[varied] = _homes(found, clusters, pairs)
    names = np.array(study.items)
    order = dict.fromkeys(homes.tolist())
    scales = {f"scale{k}": ",".join(names[homes == home]) for k, home in enumerate(order, 1)}
    raise InputError(
        f"The items measure {len(scales)} traits, which correlate as little as "
        f"{min(distinct):.2f}. As one scale, a gap on one of them would pass for bias.",
        f"Declare your scales. The data suggest {opt('scales', scales)}. If they are meant as one, "
        f"say {opt('scales', {'all': _as_given(study)})}.",
        scales,
    )


def _clusters(found: _Correlations) -> list[_Cluster]:
    """The reliable ones. Noise gives eigenvalues up to the Marchenko-Pastur edge."""
    values, vectors = np.linalg.eigh(found.matrix)
    together = np.median((found.sizes.sum(axis=1) + found.takers) / found.takers)
    edge = (1 + np.sqrt(together / np.median(found.takers))) ** 2
    if (n := min(int((values > edge).sum()), _MOST_TRAITS)) < 2:
        return []
    loadings = _varimax(vectors[:, -n:] * np.sqrt(values[-n:]))
    homes = np.abs(loadings).argmax(axis=1)
    clusters = (_Cluster(np.sign(loadings[:, k]) * (homes == k)) for k in range(n))
    return [cluster for cluster in clusters if _is_trait(found, cluster)]


def _is_trait(found: _Correlations, cluster: _Cluster) -> bool:
    """A few near copies are one item, whose own error they share, and so no trait."""
    n_items, alike = len(cluster.items), found.mean(cluster.signs, cluster.signs)
    if n_items < _FEWEST_ITEMS or (n_items <= _MOST_COPIES and alike > _COPIES):
        return False
    return found.reliability(cluster) >= _RELIABLE


def _varimax(loadings: Floats) -> Floats:
    rotated = loadings
    for _ in range(100):
        gradient = loadings.T @ (rotated**3 - rotated * (rotated**2).mean(axis=0))
        left, _, right = np.linalg.svd(gradient)
        before, rotated = rotated, loadings @ left @ right
        if np.abs(rotated - before).max() < 1e-4:
            break
    return rotated


def _differ_in_level(
    found: _Correlations, one: _Cluster, other: _Cluster, size: float, error: float
) -> bool:
    """On one trait, very easy and very hard items correlate little too, though above 0."""
    levels = [
        np.where(c.signs > 0, found.levels, 1 - found.levels)[c.items].mean() for c in (one, other)
    ]
    same_way = found.mean(one.signs, other.signs) > 0
    return (
        abs(levels[0] - (levels[1] if same_way else 1 - levels[1])) > _LEVELS_APART and size > error
    )


def _homes(
    found: _Correlations,
    clusters: list[_Cluster],
    pairs: dict[tuple[int, int], tuple[float, float]],
) -> Ints:
    """Each item's suggested scale. Clusters that are nearly one trait are joined."""
    joined = np.arange(len(clusters))
    for (one, other), (size, _) in pairs.items():
        if size > _ALIKE:
            joined[joined == joined[other]] = joined[one]
    signs = np.array([cluster.signs for cluster in clusters])
    closeness = np.abs(signs @ found.products) / (np.abs(signs) @ found.sizes + 1e-9)
    return joined[(closeness + 2 * np.abs(signs)).argmax(axis=0)]


def _as_given(study: Study) -> str:
    options = study.source.options
    if (
        options.get("items")
        and not options.get("pretest")
        and not any(n.code == "answer_strings" for n in study.notices)
    ):
        return ",".join(map(str, entries(options["items"])))
    return ",".join(study.items)
