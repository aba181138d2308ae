"""Estimates, standard errors and scores beside the frozen output of tests/oracles/mirt.R."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from itemfair.irt.estimate import fit_items
from itemfair.irt.models import Priors
from itemfair.irt.scoring import score_abilities

FROZEN = json.loads((Path(__file__).parents[1] / "oracles" / "mirt.json").read_text())
OPTIONS = {
    "rasch": {"model": "rasch"},
    "two": {},
    "weighted": {"weights": np.array(FROZEN["weighted"]["weights"])},
    "three": {"model": "3pl"},
    "priors": {"priors": Priors()},
    "graded": {"model": "graded"},
    "gpcm": {"model": "gpcm"},
    "groups": {"free_items": [0, 1]},
    "graded_groups": {"model": "graded", "free_items": [0]},
}


def digits(text):
    return np.array([-1 if letter == "." else int(letter) for letter in text])


def refit(name):
    case = FROZEN[name]
    answers = np.column_stack([digits(column) for column in case["answers"]])
    groups = digits(case["groups"]) if case["groups"] else None
    return case, answers, groups, fit_items(answers, groups=groups, **OPTIONS[name])


def numbers(values):
    return np.atleast_1d(np.array(values, dtype=float))


@pytest.mark.parametrize("name", OPTIONS)
def test_estimates_and_scores(name):
    case, answers, groups, fit = refit(name)
    assert fit.converged
    assert fit.loglik == pytest.approx(case["loglik"], abs=1e-3)
    for group, frozen in enumerate(case["by_group"]):
        for ours, item in zip(fit.parameters(group), frozen["items"], strict=True):
            theirs = numbers(item["estimate"])
            if fit.model == "3pl":
                theirs[2] = 1 / (1 + np.exp(-theirs[2]))
            assert_allclose(ours[~np.isnan(ours)], theirs, atol=1e-3)
        assert_allclose([fit.means[group], fit.variances[group]], frozen["moments"], atol=2e-4)
    scores = np.column_stack(score_abilities(fit, answers, groups=groups))
    assert_allclose(scores[:20], case["abilities"], atol=2e-4)


# With weights or priors the covariance is defined differently, and is checked by brute force.
@pytest.mark.parametrize("name", [name for name in OPTIONS if name not in ("weighted", "priors")])
def test_standard_errors(name):
    case, _, _, fit = refit(name)
    for group, frozen in enumerate(case["by_group"]):
        errors = np.sqrt(fit.item_covariances(group).diagonal(axis1=1, axis2=2))
        if fit.model == "3pl":
            guessing = fit.parameters()[:, 2]
            errors[:, 2] /= guessing * (1 - guessing)
        for ours, item in zip(errors, frozen["items"], strict=True):
            theirs = numbers(item["se"])
            assert_allclose(ours[: len(theirs)], theirs, rtol=5e-3)
        assert_allclose(fit.moment_errors()[group], numbers(frozen["moments_se"]), rtol=5e-3)
