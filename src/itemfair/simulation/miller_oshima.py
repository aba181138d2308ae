"""One replication of the simulation of Miller and Oshima (1992): a baseline and 24 conditions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import polars as pl

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.study import Source, Study
from itemfair.detection.observed.counts import count_by_anchor_score
from itemfair.detection.observed.mantel_haenszel import mantel_haenszel
from itemfair.detection.parametric.area_baseline import baseline_criterion, draw_sample
from itemfair.detection.parametric.area_comparison import BILOG_PRIORS, AreaComparison
from itemfair.detection.parametric.area_indices import INDICES
from itemfair.detection.parametric.group_fits import GroupSample
from itemfair.detection.purification import Evidence, purify
from itemfair.simulation.design import draw_item_parameters

N_ITEMS = 40
N_REFERENCE = 1000
FOCAL_SIZES = (1000, 300)
SHIFTS = {"small": (0.20,), "moderate": (0.35,), "mixed": (0.20, 0.35)}
PERCENTS = (5, 10, 20, 40)
CONDITIONS = tuple(product(FOCAL_SIZES, SHIFTS, PERCENTS))
PROCEDURES = (*INDICES, "mh")
D = 1.7
_LINK = "mean-sigma"
_MIN_ANCHORS = 4


@dataclass(frozen=True)
class Replication:
    """`baseline` is indices x (mean, SD, criterion).

    `counts` is conditions x procedures x (true, false positives) x (stage 1, added by stage 2).
    """

    baseline: Floats
    counts: Ints


def replicate_once(seed: np.random.SeedSequence) -> Replication:
    """Draw a test, two baseline samples and a focal sample for each condition, and flag items."""
    rng = np.random.default_rng(seed)
    discriminations, difficulties = draw_item_parameters(N_ITEMS, rng)
    slopes = D * discriminations

    def sample(n_people: int, shifts: Floats | float) -> GroupSample:
        parameters = np.column_stack([slopes, -slopes * (difficulties + shifts)])
        return GroupSample(draw_sample(parameters, n_people, rng), BILOG_PRIORS)

    reference, second = sample(N_REFERENCE, 0.0), sample(N_REFERENCE, 0.0)
    everything = np.ones(N_ITEMS, dtype=bool)
    null = AreaComparison(reference.whole, second.whole, everything, _LINK).indices
    criteria = {name: baseline_criterion(values) for name, values in null.items()}
    baseline = [
        (np.nanmean(null[name]), np.nanstd(null[name], ddof=1), criteria[name]) for name in INDICES
    ]

    counts = []
    for n_focal, size, percent in CONDITIONS:
        shifts = np.zeros(N_ITEMS)
        chosen = rng.choice(N_ITEMS, N_ITEMS * percent // 100, replace=False)
        shifts[chosen] = np.resize(SHIFTS[size], len(chosen))
        flags = flag_in_two_stages(reference, sample(n_focal, shifts), criteria)
        counts.append(np.stack([flags[..., kind].sum(-1) for kind in (shifts > 0, shifts == 0)], 1))
    return Replication(np.array(baseline), np.array(counts))


def flag_in_two_stages(
    reference: GroupSample, focal: GroupSample, criteria: dict[str, float]
) -> Mask:
    """Procedures x (flagged in stage 1, added by stage 2) x items."""
    eligible = reference.whole.estimated & focal.whole.estimated
    no_p = np.full(len(eligible), np.nan)
    comparisons: dict[bytes, AreaComparison] = {}

    def by_index(name: str, anchors: Mask) -> Evidence:
        comparison = AreaComparison(reference.on(anchors), focal.on(anchors), anchors, _LINK)
        values = comparisons.setdefault(anchors.tobytes(), comparison).indices[name]
        return Evidence(p=no_p, statistic=values, exceeds=np.abs(values) > criteria[name])

    study = as_study(reference.responses, focal.responses)
    tests: list[Callable[[Mask], Evidence]] = [partial(by_index, name) for name in INDICES]
    tests.append(lambda anchors: mantel_haenszel(count_by_anchor_score(study, anchors)))
    flags = []
    for test in tests:
        rounds = purify(test, eligible, loop="two-stage", min_anchors=_MIN_ANCHORS).rounds
        flags.append([rounds[0].suspects, rounds[-1].suspects & ~rounds[0].suspects])
    return np.array(flags)


def as_study(reference: Ints, focal: Ints) -> Study:
    """Two samples of 0/1 answers as one study."""
    n_people, n_items = len(reference) + len(focal), reference.shape[1]
    return Study(
        items=tuple(f"Q{number + 1}" for number in range(n_items)),
        responses=np.concatenate([reference, focal]),
        max_scores=np.ones(n_items, dtype=np.int64),
        group="group",
        labels=("reference", "focal"),
        groups=(np.arange(n_people) >= len(reference)).astype(np.int8),
        rows=np.arange(n_people),
        source=Source("simulated data", "", n_people, pl.DataFrame()),
    )
