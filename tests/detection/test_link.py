"""The link, on gaps that are drawn directly and so have a known truth."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtr

from itemfair.detection.latent.camps import find_camps
from itemfair.detection.latent.item_tests import UNIFORM_SHARE
from itemfair.detection.latent.link import Gaps, averaged_link, link_on_anchors
from itemfair.stats.pvalues import critical_value


def draw_gaps(departures, sd, seed, *, shared=0.0):
    """The true link is 0. Neighbouring items in fours have `shared` of their noise in common."""
    rng, n = np.random.default_rng(seed), len(departures)
    slopes = np.zeros((2, n, 2))
    slopes[0, :, 0] = slopes[1, :, 1] = rng.permutation(np.linspace(0.7, 1.8, n))
    fours = np.arange(2 * n) // 4
    covariance = sd**2 * ((1 - shared) * np.eye(2 * n) + shared * (fours == fours[:, None]))
    # Every item feels the sampling error of the groups' means and SDs.
    covariance += 2 * sd**2 * slopes.reshape(-1, 2) @ slopes.reshape(-1, 2).T
    noise = np.linalg.cholesky(covariance) @ rng.normal(size=2 * n)
    values = noise.reshape(2, n) + np.outer([1, 0], departures * slopes[0, :, 0])
    return Gaps(values, slopes, covariance)


def everyone(gaps):
    return averaged_link(gaps, np.ones(gaps.values.shape[1], dtype=bool))


def z_of(departures, sd, runs, **options):
    return np.array([everyone(draw_gaps(departures, sd, s, **options)).z[0] for s in range(runs)])


@pytest.mark.parametrize("shared", [0, 0.8])
def test_fair_items_have_standard_normal_statistics(shared):
    assert 0.88 < z_of(np.zeros(12), 0.1, 150, shared=shared).std() < 1.08


def test_two_fifths_of_the_items_biased_one_way_leave_level_and_power():
    biased = np.arange(25) < 10
    flagged = np.abs(z_of(-0.6 * biased, 0.27, 200)) > critical_value(UNIFORM_SHARE * 0.05)
    assert flagged[:, ~biased].mean() < 0.07
    assert flagged[:, biased].mean() > 0.5


def test_the_majority_is_fair_however_tight_the_other_camp():
    biased = np.arange(11) < 5
    flagged = np.abs(z_of(0.5 * biased, 0.03, 20)) > 3
    assert (flagged == biased).mean() > 0.98


def test_a_few_small_departures_beside_a_camp_do_not_pull_the_link():
    departures = np.repeat([-0.8, 0.15, 0], [10, 3, 17])
    assert abs(z_of(departures, 0.025, 40)[:, 13:].mean()) < 0.15


def test_where_every_item_differs_the_error_of_the_link_says_so():
    z = []
    for seed in range(60):
        gaps = draw_gaps(np.random.default_rng([1, seed]).normal(0, 0.25, 20), 0.02, seed)
        link = everyone(gaps)
        sampling = link.weights[0] @ gaps.covariance @ link.weights[0]
        z.append(link.value[0] / np.sqrt(sampling + link.doubt[0]))
    assert 0.7 < np.std(z) < 1.3


def test_the_link_moves_smoothly_as_an_item_drifts_off():
    gaps, links = draw_gaps(np.zeros(5), 0.1, 1), []
    for shift in np.arange(0, 1, 0.02):
        moved = gaps.values + np.outer([shift, 0], np.eye(5)[0])
        links.append(everyone(Gaps(moved, gaps.slopes, gaps.covariance)).value[0])
    assert np.abs(np.diff(links)).max() < 0.01


def test_an_interval_ends_where_the_test_would_just_reject():
    gaps = draw_gaps(0.4 * (np.arange(7) < 3), 0.12, 2)
    link = everyone(gaps)
    for end, sign in zip(link.limits(1.96)[:, 0], (1, -1), strict=True):
        posterior, values, slopes, sds = link._averaged[0]
        tails = ndtr(((values - end)[:, None] - np.outer(slopes, posterior.links)) / sds[:, None])
        assert_allclose((posterior.without * tails).sum(axis=1), ndtr(sign * 1.96), atol=1e-4)


def test_given_anchors_give_the_errors_of_brute_force():
    anchors = np.arange(12) < 6
    draws = [draw_gaps(np.zeros(12), 0.1, seed, shared=0.5) for seed in range(300)]
    z = np.array([link_on_anchors(gaps, anchors).z for gaps in draws])
    assert_allclose(z.std(axis=0), 1, atol=0.15)


def test_camps_are_named_only_where_two_are_about_as_good():
    def camps(departures, sd=0.03):
        gaps = draw_gaps(departures, sd, 3)
        return {tuple(np.flatnonzero(each)) for each in find_camps(gaps, everyone(gaps), 0.2)}

    assert camps(0.5 * (np.arange(9) < 4)) == {(0, 1, 2, 3), (4, 5, 6, 7, 8)}
    assert not camps(0.5 * (np.arange(20) < 4))
    assert not camps(0.14 * (np.arange(10) < 5), 0.005)
    assert not camps(np.linspace(-1, 1, 20))
