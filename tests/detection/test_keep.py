"""An item is kept only if a 95% interval rules out an effect of class C."""

import numpy as np
import pytest
from detection.dif_cases import simulated, study_of
from scipy.optimize import brentq
from scipy.special import expit, ndtri

import itemfair
from itemfair.detection.methods import METHODS

KEEPERS = ["mh", "std", "gmh", "sibtest", "lord", "raju", "irt-lr", "rmsd"]
ABILITIES = ndtri((np.arange(200) + 0.5) / 200)
N_ANCHORS = 20


def shift_to_class_c(method, thresholds, sizes, gap):
    """In logits towards the middle, for an item of slope 1.2 whose true effect is at the cut."""
    top, sign = len(thresholds), -np.sign(thresholds.mean() - 1.2 * gap)
    if method not in ("std", "sibtest", "gmh") and (method, top > 1) != ("mh", True):
        return sign * 1.5 / 2.35

    def moments(shift):
        at_least = expit(1.2 * ABILITIES[:, None] + thresholds + shift).mean(axis=0)
        return at_least.sum(), at_least @ (2 * np.arange(top) + 1) - at_least.sum() ** 2

    def excess(shift):
        mean, variance = moments(shift - 1.2 * gap)
        sd = np.sqrt(np.average([moments(0)[1], variance], weights=sizes))
        cut = {"std": 0.1 * top, "sibtest": 0.088 * top}.get(method, 0.25 * sd)
        return mean - moments(-1.2 * gap)[0] - sign * cut

    return brentq(excess, 0, 10 * sign)


def share_kept(method, sizes, top, easiness, runs, gap=0.0):
    """Of items at the cut, each shifted towards the middle, against fair anchors.

    Nothing is flagged at this level, so the interval alone stands between an item and `keep`.
    """
    rng, is_focal = np.random.default_rng(0), np.arange(sum(sizes)) >= sizes[0]
    levels = np.append(np.linspace(-1.5, 1.5, N_ANCHORS), easiness)
    thresholds = levels[:, None] + np.linspace(1, -1, top + 2)[1:-1]
    shifts = [shift_to_class_c(method, own, sizes, gap) for own in thresholds[N_ANCHORS:]]
    kept = []
    for _ in range(runs):
        ability = rng.normal(size=len(is_focal)) - gap * is_focal
        latent = 1.2 * ability[:, None] + rng.logistic(size=(len(ability), len(levels)))
        latent[is_focal, N_ANCHORS:] += shifts
        study = study_of((latent[..., None] + thresholds > 0).sum(axis=2), is_focal)
        table = itemfair.dif(study, method=method, anchors=f"Q1:Q{N_ANCHORS}", alpha=1e-300).table
        kept.append((table["action"] == "keep")[N_ANCHORS:].mean())
    return np.mean(kept)


@pytest.mark.parametrize(
    ("method", "top"), [("mh", 1), ("mh", 3), ("std", 1), ("sibtest", 1), ("gmh", 3), ("lord", 1)]
)
def test_an_item_at_the_cut_is_seldom_kept(method, top):
    runs = 5 if method == "lord" else 15
    assert share_kept(method, (1000, 500), top, np.linspace(-2, 2, 30), runs) < 0.05


def test_nor_is_a_very_easy_item_in_a_small_group():
    assert share_kept("std", (2000, 60), 1, np.full(40, 4.0), 15) < 0.05


@pytest.mark.parametrize("method", [name for name in METHODS if name != "latent"])
def test_fair_items_are_kept_in_a_large_sample_by_the_methods_with_an_interval(method):
    table = itemfair.dif(simulated(8000, 8000, 10), method=method, alpha=0.001).table
    assert set(table["action"]) == {"keep" if method in KEEPERS else "undecided"}


@pytest.mark.parametrize("method", KEEPERS)
def test_a_small_sample_keeps_nothing(method):
    assert "keep" not in itemfair.dif(simulated(300, 30), method=method).table["action"]
