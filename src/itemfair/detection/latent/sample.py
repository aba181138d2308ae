"""Which items and people of a study the latent model is fitted to."""

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.study import Study
from itemfair.detection.observed.counts import count_by_stratum
from itemfair.detection.observed.procedure import item_obstacle
from itemfair.irt.sample import Sample
from itemfair.stats.ordering import neutral_order

MIN_ANSWERS = 10
_PILOT_GROUP = 10_000

Points = tuple[Floats, ...]
"""For each item, the points of the scores that somebody has."""


def screen_items(study: Study, weights: Floats) -> tuple[Floats, list[str]]:
    """Counts of items x groups x scores among people with weight, and each item's obstacle."""
    counts = count_by_stratum(study, (weights > 0) - 1, 1)[:, 0]
    return counts, [_obstacle(study, item) for item in counts]


def make_sample(
    study: Study, counts: Floats, modelled: Mask, weights: Floats, background: Floats
) -> tuple[Sample, Points]:
    """The answers close the gaps that unused scores leave."""
    counted = counts[modelled].sum(axis=1)
    scores = [np.flatnonzero(row) for row in counted]
    points = tuple(own[used] for own, used in zip(study.points[modelled], scores, strict=True))
    answers = np.array(study.responses[:, modelled], dtype=np.int8, order="C")
    for item, values in enumerate(scores):
        if values[-1] >= len(values):
            ranks = np.append(np.cumsum(counted[item] > 0) - 1, -1)
            answers[:, item] = ranks[answers[:, item]]
    answers[weights == 0] = -1
    groups = study.groups.astype(np.int64)
    return Sample(answers, groups, _as_people(weights, groups), background), points


def pilot_people(sample: Sample) -> Ints | None:
    """A part of a large sample to start from, the same in any row order."""
    answers, n_people = sample.answers, len(sample.groups)
    takers = (answers >= 0).sum(axis=0).min() if answers.min() < 0 else n_people
    if takers < 4 * _PILOT_GROUP:
        return None
    columns, chosen = [sample.weights, *sample.moderators.T], []
    for group in (0, 1):
        people = np.flatnonzero((sample.groups == group) & (sample.weights > 0))
        order = neutral_order(answers[people], [each[people].round(5) for each in columns])
        chosen.append(people[order[: _PILOT_GROUP * n_people // takers]])
    return np.concatenate(chosen)


def _obstacle(study: Study, counts: Floats) -> str:
    answers = counts.sum(axis=1)
    few = f"only {answers.min():.0f} in group {study.labels[answers.argmin()]} answered it"
    return item_obstacle(study, counts) or few * bool(answers.min() < MIN_ANSWERS)


def _as_people(weights: Floats, groups: Ints) -> Floats:
    """Scale each group's weights to sum to its effective size, which the priors are weak beside."""
    totals, squares = (np.bincount(groups, weights**power) for power in (1, 2))
    return weights * (totals / squares)[groups]
