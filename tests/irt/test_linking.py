import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit

from itemfair import InputError
from itemfair.irt.linking import LINKS, NODES, link

SCALE, SHIFT = 1.4, -0.8


def two_scales(noise=0.0, seed=0, n_items=30):
    rng = np.random.default_rng(seed)
    a, b = rng.lognormal(0.2, 0.3, n_items), rng.normal(size=n_items)
    focal = np.column_stack([a * SCALE, -a * (b - SHIFT)])
    return np.column_stack([a, -a * b]), focal + rng.normal(0, noise, focal.shape)


def difficulties(items):
    return -items[:, 1] / items[:, 0]


@pytest.mark.parametrize("method", LINKS)
def test_an_exact_link_is_recovered_from_the_anchors_alone(method):
    reference, focal = two_scales()
    focal[:5, 1] += 1
    focal[5] = np.nan
    found = link(reference, focal, method=method, anchors=np.arange(30) >= 5)
    assert_allclose([found.scale, found.shift], [SCALE, SHIFT], atol=1e-7)
    assert_allclose(found.parameters(focal)[6:], reference[6:], atol=1e-6)
    assert_allclose(found.abilities(np.array([0.0, 1.0])), [SHIFT, SHIFT + SCALE], atol=1e-6)


@pytest.mark.parametrize("method", LINKS)
def test_graded_items_link_by_all_their_thresholds(method):
    reference, focal = (np.column_stack([x, x[:, 1] - 1]) for x in two_scales())
    reference[::2, 2] = focal[::2, 2] = np.nan
    found = link(reference, focal, method=method)
    assert_allclose([found.scale, found.shift], [SCALE, SHIFT], atol=1e-7)


def test_moment_links_match_their_moments():
    reference, focal = two_scales(noise=0.2)
    by_sigma = link(reference, focal, method="mean-sigma").parameters(focal)
    by_mean = link(reference, focal, method="mean-mean").parameters(focal)
    for linked in (by_sigma, by_mean):
        assert difficulties(linked).mean() == pytest.approx(difficulties(reference).mean())
    assert difficulties(by_sigma).std() == pytest.approx(difficulties(reference).std())
    assert by_mean[:, 0].mean() == pytest.approx(reference[:, 0].mean())


@pytest.mark.parametrize("method", ["haebara", "stocking-lord"])
@pytest.mark.parametrize("noise", [0.1, 0.7])
def test_curve_links_equal_a_brute_force_minimum(method, noise):
    reference, focal = two_scales(noise)

    def loss(guess):
        scale, shift = guess
        gaps = expit(reference[:, :1] * NODES + reference[:, 1:])
        gaps -= expit(focal[:, :1] * (NODES - shift) / scale + focal[:, 1:])
        squares = gaps.sum(axis=0) ** 2 if method == "stocking-lord" else (gaps**2).sum(axis=0)
        return squares @ np.exp(-(NODES**2) / 2)

    best = minimize(loss, [1, 0], method="BFGS", jac="3-point", tol=1e-9)
    found = link(reference, focal, method=method)
    assert_allclose([found.scale, found.shift], best.x, atol=1e-5)


def test_the_robust_link_resists_a_third_of_biased_anchors():
    errors = {"robust": [], "haebara": []}
    for seed in range(20):
        reference, focal = two_scales(noise=0.07, seed=seed)
        focal[:10, 1] -= 0.8
        for method, found in errors.items():
            found.append(link(reference, focal, method=method).shift - SHIFT)
    assert abs(np.mean(errors["robust"])) < 0.03
    assert abs(np.mean(errors["haebara"])) > 0.15


@pytest.mark.parametrize("method", LINKS)
def test_draws_are_linked_as_if_one_at_a_time(method):
    reference = two_scales()[0]
    draws = two_scales()[1] + np.random.default_rng(1).normal(0, 0.2, (6, 30, 2))
    together = link(reference, draws, method=method)
    alone = [link(reference, one, method=method).parameters(one) for one in draws]
    assert_allclose(together.parameters(draws), alone, atol=1e-9)


def test_covariances_follow_the_link():
    reference, focal = two_scales()
    found = link(reference, focal)
    draws = focal + np.random.default_rng(2).normal(0, 0.1, (50, 30, 2))
    before, after = np.cov(draws[:, 0].T), np.cov(found.parameters(draws)[:, 0].T)
    assert_allclose(found.item_covariances(before[None])[0], after)


def test_one_anchor_is_refused():
    with pytest.raises(InputError, match="two anchor"):
        link(*two_scales(), anchors=np.array([3]))
