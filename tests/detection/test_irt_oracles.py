"""The methods that compare item parameters, beside R, a published value and brute force."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from detection.dif_cases import row, simulated, study_of
from irt.irt_cases import chances
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import f
from statsmodels.tools.numdiff import approx_fprime

import itemfair
from itemfair.data.study import SurveyDesign
from itemfair.detection.parametric.gap_tails import radial_p, unit_gaps
from itemfair.detection.parametric.group_fits import fit_groups
from itemfair.detection.parametric.linked import Linked, Linker
from itemfair.detection.parametric.raju import unsigned_area
from itemfair.irt.curves import expected_scores, score_gradients

MIRT = json.loads((Path(__file__).parents[1] / "oracles" / "irt_dif.json").read_text())
WIDE = np.linspace(-60, 60, 60_001)


def frozen_study(model):
    columns = [[np.nan if x == "." else int(x) for x in item] for item in MIRT[model]["answers"]]
    return study_of(np.array(columns, dtype=float).T, np.array(MIRT["focal"]) == 1)


@pytest.mark.parametrize("model", ["rasch", "2pl", "graded", "gpcm"])
def test_likelihood_ratios_agree_with_mirt_and_lords_test_comes_close(model):
    study = frozen_study(model)
    options = {"model": model, "anchors": study.items[2:]}
    ratio, wald = (itemfair.dif(study, method=m, **options).table for m in ("irt-lr", "lord"))
    assert_allclose(ratio["statistic"], MIRT[model]["statistic"], atol=0.005)
    assert ratio["df"].to_list() == wald["df"].to_list() == MIRT[model]["df"]
    assert_allclose(wald["statistic"].sqrt(), np.sqrt(MIRT[model]["statistic"]), atol=0.25)
    assert_allclose(wald["effect_se"][:2], ratio["effect_se"][:2], rtol=0.03)


def test_plain_rmsd_agrees_with_mirt():
    table = itemfair.dif(frozen_study("2pl"), method="rmsd").table
    plain = table.select("plain_rmsd_reference", "plain_rmsd_focal").to_numpy().T
    assert_allclose(plain, MIRT["rmsd"], atol=2e-4)


def test_the_published_lord_statistic_is_on_a_and_b_with_the_link_taken_as_known(shared):
    frame = pl.read_csv(shared / "data" / "msatb.csv")
    study = itemfair.load(frame, items="Item*", group="gender", focal=1)
    fits = fit_groups(study, "lord")
    linked = Linked(*(sample.whole for sample in fits.samples), fits.eligible, "mean-sigma")
    gap, covariance = 0, 0
    for (a, d), own in zip(linked.parameters[:, 0], linked.covariances[:, 0], strict=True):
        to_a_and_b = np.array([[1, 0], [d / a**2, -1 / a]])
        gap, covariance = np.array([a, -d / a]) - gap, covariance + to_a_and_b @ own @ to_a_and_b.T
    assert gap @ np.linalg.solve(covariance, gap) == pytest.approx(9.5230, abs=0.02)
    wald, ratio = (
        row(itemfair.dif(study, method=method, purify="none"), "Item49")["statistic"]
        for method in ("lord", "irt-lr")
    )
    assert wald == pytest.approx(ratio, rel=0.1)


@pytest.mark.parametrize(
    ("slope", "b"), [(1.2, 0.7), (1.2 + 1e-12, -0.4), (1.2001, 2), (0.5, 0), (3, -1)]
)
def test_the_unsigned_area_is_the_integral_even_where_slopes_nearly_agree(slope, b):
    integral = np.trapezoid(np.abs(expit(slope * (WIDE - b)) - expit(1.2 * WIDE)), WIDE)
    assert unsigned_area(np.array([1 / 1.2 - 1 / slope, -b])) == pytest.approx(integral, abs=1e-6)


@pytest.mark.parametrize("model", ["rasch", "2pl", "3pl", "graded"])
def test_rajus_columns_are_the_integrals_of_the_linked_curves(model):
    study = frozen_study(model) if model != "3pl" else simulated(2000, 2000, guessing=0.2, biased=2)
    table = itemfair.dif(study, method="raju", model=model, purify="none").table
    fits = fit_groups(study, "raju", model)
    parameters = Linker(fits).gaps(fits.eligible).parameters
    for item in range(4):
        reference, focal = (chances(model, own, WIDE) for own in parameters[:, item])
        at_least = (focal - reference)[:0:-1].cumsum(axis=0)
        areas = [np.trapezoid(each.sum(axis=0), WIDE) for each in (at_least, np.abs(at_least))]
        assert_allclose(table.select("sa", "ua").row(item), areas, atol=1e-5)


@pytest.mark.parametrize("n", [1, 2, 5])
def test_the_radial_tail_agrees_with_plain_draws(n):
    rng = np.random.default_rng(n)
    root = rng.normal(size=(n, n))
    draws = np.abs(rng.normal(size=(200_000, n)) @ root).sum(axis=1)
    sizes = np.abs(unit_gaps(root.T @ root)).sum(axis=1)
    assert radial_p(np.quantile(draws, 0.95), sizes, n) == pytest.approx(0.05, abs=0.003)


@pytest.mark.parametrize("model", ["3pl", "graded", "gpcm"])
def test_expected_scores_and_gradients_agree_with_plain_curves(model):
    item = np.array([1.3, 0.4, 0.2] if model == "3pl" else [1.3, 0.4, -0.7, np.nan])
    abilities = np.linspace(-3, 3, 7)

    def plain(own):
        table = chances(model, own, abilities)
        return np.arange(len(table)) @ table

    assert_allclose(expected_scores(model, item, abilities), plain(item))
    gradients = score_gradients(model, item, abilities)
    assert_allclose(gradients[:3].T, approx_fprime(item[:3], plain), atol=1e-6)
    assert not gradients[3:].any()


def test_the_design_covariance_of_gaps_agrees_with_refitting_every_replicate():
    study, rng = simulated(1200, 1200, 6, impact=-0.5), np.random.default_rng(0)
    weights, schools = rng.lognormal(0, 0.4, 2400), rng.integers(12, size=2400)
    nudged = weights[:, None] * (1 + 0.5 * (schools[:, None] == np.arange(12)))
    design = SurveyDesign(weights, replicate_weights=nudged, replicate_factor=4.0)

    def gaps(design):
        fits = fit_groups(replace(study, design=design), "lord")
        return Linker(fits).gaps(np.arange(6) > 1)

    whole = gaps(design)
    refits = np.array([np.diff(gaps(SurveyDesign(own)).parameters, axis=0)[0] for own in nudged.T])
    variances = 4 * ((refits - np.diff(whole.parameters, axis=0)) ** 2).sum(axis=0)
    assert_allclose(whole.covariance.diagonal(axis1=1, axis2=2) ** 0.5, variances**0.5, rtol=0.12)
    table = itemfair.dif(replace(study, design=design), method="lord").table
    assert_allclose(table["p"], f.sf(table["statistic"] * 10 / 22, 2, 10))
