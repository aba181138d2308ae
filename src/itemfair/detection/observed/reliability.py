"""When a matching score is too weak to use.

Matching on a score of reliability r removes only that share of a gap in ability, and SIBTEST
divides by r to make up the rest.
"""

from collections.abc import Sequence

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.detection.observed.counts import CountTable
from itemfair.detection.observed.stratified import ratio

LEAST_RELIABILITY = 0.2
"""About that of one ordinary item. No item is tested on a weaker score."""
_MORE_SIGNAL_THAN_NOISE = 0.5


def reliability_to_keep(of_all_items: float) -> float:
    """What purification must leave: more true variance than error, if half the test has that.

    Purification assumes that at least half of the items are sound, so on a weak test it may go
    down to the reliability of half, by Spearman-Brown.
    """
    of_half = of_all_items / (2 - of_all_items)
    return max(min(of_half, _MORE_SIGNAL_THAN_NOISE), LEAST_RELIABILITY)


def table_reliability(table: CountTable, anchors: Mask) -> float:
    """Of the score on the `anchors`, from a table without booklets."""
    return anchor_reliability([(table.counts[anchors], table.levels)])


def anchor_reliability(booklets: Sequence[tuple[Floats, Floats]]) -> float:
    """Coefficient alpha within groups, from each booklet's counts and levels for its anchors.

    The counts are anchors x scores x groups x item scores, and the levels are the scores equated.
    Each booklet gives its error variance, but the total variance is over all of them: people who
    were routed by ability differ little within a booklet, though the score tells them apart.
    """
    error, everyone, equated = 0.0, [], []
    for counts, levels in booklets:
        n, people = len(counts), np.einsum("isgk->sg", counts)
        variance = _squares(people, np.arange(len(people))) / max(people.sum(), 1e-300)
        by_item = np.einsum("isgk->ikg", counts)
        own = ratio(_squares(by_item, np.arange(counts.shape[3])), by_item.sum(axis=(1, 2))).sum()
        alpha = n / (n - 1) * (1 - own / variance) if n > 1 and variance > 0 else 0.0
        error += float((1 - alpha) * _squares(people, levels))
        everyone.append(people)
        equated.append(levels)
    total = _squares(np.concatenate(everyone), np.concatenate(equated)) if everyone else 0.0
    return min(float(1 - error / total), 1.0) if total > 0 else 0.0


def _squares(people: Floats, values: Floats | Ints) -> Floats:
    """The sum of squares within groups, from counts of (..., values, groups)."""
    means = ratio(values @ people, people.sum(axis=-2))
    return (people * (values[:, None] - means[..., None, :]) ** 2).sum(axis=(-2, -1))
