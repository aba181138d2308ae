"""Which items and people of a study the latent model is fitted to."""

import numpy as np

from itemfair.arrays import Floats, Ints, Mask
from itemfair.data.names import listing
from itemfair.data.study import Study
from itemfair.detection.observed.counts import count_by_stratum
from itemfair.detection.observed.procedure import item_obstacle
from itemfair.irt.latent.dependence import Dependence
from itemfair.irt.latent.sample import LatentSample, ability_proxy, observed_scores
from itemfair.messages import Notice, info, warning
from itemfair.stats.ordering import neutral_order

MIN_ANSWERS = 10
_PILOT_GROUP = 10_000


def screen_items(study: Study, weights: Floats) -> tuple[Floats, list[str]]:
    """Counts of items x groups x scores among people with weight, and each item's obstacle."""
    counts = count_by_stratum(study, (weights > 0) - 1, 1)[:, 0]
    return counts, [_obstacle(study, item) for item in counts]


def make_sample(
    study: Study, counts: Floats, modelled: Mask, weights: Floats, background: Floats
) -> LatentSample:
    responses = study.responses if modelled.all() else study.responses[:, modelled]
    return LatentSample(
        *observed_scores(responses, counts[modelled].sum(axis=1)),
        groups=study.groups,
        weights=_as_people(weights, study.groups),
        background=background,
        proxy=ability_proxy(study.responses, counts.sum(axis=1), modelled & study.in_score),
    )


def pilot_people(study: Study, weights: Floats, background: Floats | None = None) -> Ints | None:
    """A part of a large sample to start from, the same in any row order."""
    takers = (study.responses >= 0).sum(axis=0).min() if study.responses.min() < 0 else len(weights)
    if takers < 4 * _PILOT_GROUP:
        return None
    columns = [weights, *([] if background is None else background.T)]
    chosen = []
    for group in (0, 1):
        people = np.flatnonzero((study.groups == group) & (weights > 0))
        order = neutral_order(study.responses[people], [each[people].round(5) for each in columns])
        first, rest = np.split(people[order], [_PILOT_GROUP * study.n_people // takers])
        chosen += [first, _with_unseen_scores(study, first, rest)]
    return np.concatenate(chosen)


def describe_dependence(items: list[str], dependence: Dependence) -> list[Notice]:
    pairs = [(items[i], items[j]) for i, j in np.argwhere(np.triu(dependence.pairs))]
    found = (
        "Some items go together more closely than ability explains: "
        f"{listing(map(' and '.join, pairs), 8)}. The model allows for that."
    )
    unresolved = (
        "The items do not seem to measure one trait, so flags may be inflated where the groups "
        "differ in ability. Analyse distinct scales apart, or add up the parts of each task."
    )
    paired = np.array(items)[dependence.pairs.any(axis=0)]
    notices = [info("dependent_items", found, paired, pairs=pairs)] * bool(pairs)
    return notices + [warning("several_traits", unresolved)] * dependence.unresolved


def _with_unseen_scores(study: Study, first: Ints, rest: Ints) -> Ints:
    """Of the `rest`, the earliest person with each item score that none of the `first` has."""
    answers, found = study.responses[first], []
    for score in range(int(study.max_scores.max()) + 1):
        for item in np.flatnonzero(~(answers == score).any(axis=0) & (score <= study.max_scores)):
            found += rest[study.responses[rest, item] == score][:1].tolist()
    return np.unique(np.array(found, dtype=np.int64))


def _obstacle(study: Study, counts: Floats) -> str:
    answers = counts.sum(axis=1)
    few = f"only {answers.min():.0f} in group {study.labels[answers.argmin()]} answered it"
    return item_obstacle(study, counts) or few * bool(answers.min() < MIN_ANSWERS)


def _as_people(weights: Floats, groups: Ints) -> Floats:
    """Scale each group's weights to sum to its effective size, which the priors are weak beside."""
    totals, squares = (np.bincount(groups, weights**power) for power in (1, 2))
    return weights * (totals / squares)[groups]
