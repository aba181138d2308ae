"""Miller and Oshima's (1992) criterion: mean + 2 SD of an index between samples without bias."""

import numpy as np

from itemfair.arrays import Floats, Ints
from itemfair.data.study import MISSING
from itemfair.detection.parametric.area_comparison import AreaComparison
from itemfair.detection.parametric.area_indices import item_curves
from itemfair.detection.parametric.group_fits import GroupCalibration, GroupSample
from itemfair.irt.draw import draw_answers

_PAIRS = 10
_BLOCK = 20_000


def baseline_criterion(values: Floats) -> float:
    """The size that an index must exceed, from its `values` on the baseline's items.

    A signed index has this cut to either side of zero, as in the paper's Table 1.
    """
    return float(np.nanmean(values) + 2 * np.nanstd(values, ddof=1))


def simulate_criterion(reference: GroupSample, name: str, link: str, seed: int) -> float:
    """The criterion for a user who has no second reference sample.

    Both baseline samples are drawn from the reference group's curves at that group's size, as in
    the paper, and with its blanks. One pair gives a noisy criterion, so this is the median of
    several.
    """
    rng = np.random.default_rng(seed)
    items = np.flatnonzero(reference.whole.estimated)
    items = items[np.argsort(reference.whole.parameters[items, 1])]
    blank = reference.responses[:, items] == MISSING
    if blank.any():
        # In the order of their blanks, so that the order of people cannot matter.
        blank = blank[np.lexsort(np.packbits(blank, axis=1).T)]

    def calibrate() -> GroupCalibration:
        answers = draw_sample(reference.whole.parameters[items], len(blank), rng)
        answers[blank] = MISSING
        return GroupSample(answers, reference.priors).whole

    criteria = []
    for _ in range(_PAIRS):
        first, second = calibrate(), calibrate()
        comparison = AreaComparison(first, second, first.estimated & second.estimated, link)
        criteria.append(baseline_criterion(comparison.indices[name]))
    return float(np.median(criteria))


def draw_sample(parameters: Floats, n_people: int, rng: np.random.Generator) -> Ints:
    """Answers of people with standard normal abilities to items of these slopes and intercepts."""
    blocks = np.array_split(rng.standard_normal(n_people), n_people // _BLOCK + 1)
    return np.concatenate([draw_answers(item_curves(parameters, x).T, rng) for x in blocks]).copy(
        "C"
    )
