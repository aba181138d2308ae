"""What an item's picture shows. Nothing here is computed until a report or a plot asks."""

import numpy as np

from itemfair.arrays import Floats
from itemfair.data.reading.codes import show
from itemfair.data.study import Study
from itemfair.detection.latent.display import drawn_curves, observed_means
from itemfair.detection.latent.item_tests import LatentTests
from itemfair.detection.method import Curves, ItemTests
from itemfair.detection.observed.counts import band_starts
from itemfair.detection.units import profiles_in_points
from itemfair.results.figures import FEWEST_PEOPLE, ItemFigures, OptionShares, Profiles
from itemfair.stats.pvalues import critical_value
from itemfair.stats.survey import effective_size, sampling_weights

_MOST_POINTS = 12
_MOST_OPTIONS = 8


def item_figures(
    study: Study, curves: Curves, tests: ItemTests | None, balancing: Floats | None = None
) -> ItemFigures:
    profiles = item_profiles(study, curves, tests, balancing)
    summed = study.in_score & ~np.isnan(profiles.lines).any(axis=(1, 2))
    return ItemFigures(
        profiles,
        tuple(zip(study.points[:, 0].tolist(), study.max_points.tolist(), strict=True)),
        tuple(option_shares(study, item, balancing) for item in range(len(study.items))),
        profiles.lines[summed].sum(axis=0),
        int(summed.sum()),
    )


def item_profiles(
    study: Study, curves: Curves, tests: ItemTests | None, balancing: Floats | None = None
) -> Profiles:
    """Add observed means and bands to `curves`. `balancing` weights include the sampling ones."""
    if isinstance(tests, LatentTests) and tests.fit is not None:
        return _latent(study, curves, tests, balancing)
    return profiles_in_points(study, curves, _in_steps(study, curves, balancing))


def _in_steps(study: Study, curves: Curves, balancing: Floats | None) -> Profiles:
    if curves.people is None:
        return Profiles(curves.axis, curves.points, curves.means, fitted=True)
    design, efficiency = study.design, np.ones(2)
    if any(
        part is not None for part in (design.weights, design.clusters, design.replicate_weights)
    ):
        return _observed(study, curves, None)
    if balancing is not None:
        groups = (balancing[study.groups == group] for group in (0, 1))
        efficiency = np.array([effective_size(weights) / len(weights) for weights in groups])
    return _observed(study, curves, efficiency)


def option_shares(study: Study, item: int, balancing: Floats | None = None) -> OptionShares | None:
    """Among those who answered: the raw answers, or else the scores of an ordinal item."""
    answers = study.answers
    if answers is not None and answers.options[item]:
        codes, options, key = answers.codes[:, item], answers.options[item], answers.key[item]
    elif study.max_scores[item] > 1:
        points = study.points[item, : study.max_scores[item] + 1].tolist()
        codes, options, key = study.responses[:, item], tuple(map(show, points)), ()
    else:
        return None
    weights = sampling_weights(study.design, study.n_people) if balancing is None else balancing
    cells, size = 2 * (codes.astype(np.intp) + 1) + study.is_focal, 2 * len(options) + 2
    mass, people = (np.bincount(cells, w, size).reshape(-1, 2)[1:] for w in (weights, None))
    if not mass.sum(axis=0).all():
        return None
    chosen, is_key = people.sum(axis=1), np.isin(options, key)
    ranks = np.argsort(np.lexsort((-chosen, ~is_key)))
    shown = (ranks < _MOST_OPTIONS) & (is_key | (chosen >= FEWEST_PEOPLE) | (not key))
    names = [option for option, keep in zip(options, shown, strict=True) if keep]
    columns = list(mass[shown])
    if chosen[~shown].any():
        names.append("(other)")
        columns.append(mass[~shown].sum(axis=0))
    return OptionShares(tuple(names), key, (np.array(columns) / mass.sum(axis=0)).T)


def _latent(study: Study, curves: Curves, tests: LatentTests, balancing: Floats | None) -> Profiles:
    fit, link = tests.fit, tests.link
    assert fit is not None
    assert link is not None

    def by_item(values: Floats) -> Floats:
        whole = np.full((len(study.items), *values.shape[1:]), np.nan)
        whole[tests.modelled] = values
        whole[~tests.tested] = np.nan
        return whole

    places, means, people = observed_means(fit, link, balancing)
    critical = critical_value(0.05, fit.df)
    bands = np.array([by_item(drawn_curves(fit.curves, link, side * critical)) for side in (-1, 1)])
    dots = np.array([by_item(places), by_item(np.where(people >= FEWEST_PEOPLE, means, np.nan))])
    return Profiles(curves.axis, curves.points, curves.means, True, bands, dots)


def _observed(study: Study, curves: Curves, efficiency: Floats | None) -> Profiles:
    """Pool neighbouring scores, and give each mean Wilson's 95% interval.

    `efficiency` is each group's effective share of its size, and None where there is no interval.
    An ordinal score varies at most as much as a binary one with its mean, so there it is wide.
    """
    assert curves.people is not None
    points, means = curves.points, curves.means
    people = np.where(np.isnan(means), 0, curves.people)
    if len(points) > _MOST_POINTS + 1:
        sizes = people.sum(axis=(0, 1)) + 1e-9
        starts = band_starts(sizes, _MOST_POINTS)
        points = np.add.reduceat(points * sizes, starts) / np.add.reduceat(sizes, starts)
        earned = np.add.reduceat(np.nan_to_num(means) * people, starts, axis=2)
        people = np.add.reduceat(people, starts, axis=2)
        means = earned / np.maximum(people, 1e-300)
    means = np.where(people >= FEWEST_PEOPLE, means, np.nan)
    bands = None
    if efficiency is not None:
        people = people * efficiency[:, None]
        top, z2 = study.max_scores[:, None, None], critical_value(0.05) ** 2 / (people + 1e-9)
        share = (means / top).clip(0, 1)
        centre, margin = share + z2 / 2, np.sqrt(z2 * share * (1 - share) + z2**2 / 4)
        bands = top * np.array([centre - margin, centre + margin]) / (1 + z2)
    dots = np.array([np.broadcast_to(points, means.shape), means])
    return Profiles(curves.axis, points, means, False, bands, dots)
