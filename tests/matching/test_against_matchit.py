"""Matching against MatchIt's frozen output on simulated data: see oracles/matchit.R."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import itemfair

R = json.loads((Path(__file__).parents[1] / "oracles/matchit.json").read_text())
COVARIATES = {
    "all": {"covariates": "age,income,girl,region,track", "categorical": "track"},
    "numeric": {"covariates": "age,income"},
    "categorical": {"covariates": "region,track", "categorical": "track"},
}
LIMITS = {
    "free": {},
    "max_reference": {"max_reference": 3},
    "max_focal": {"max_focal": 2},
    "both_limits": {"max_reference": 2, "max_focal": 2},
}
MATCHINGS = LIMITS | {
    "exact": {"exact": "region"},
    "caliper": {"caliper": 0.05},
    "pair": {"balance": "pair", "caliper": float("inf")},
}


def frame_of(columns):
    answers = np.array([list(map(int, person)) for person in columns["answers"]])
    items = {f"Q{j + 1}": column for j, column in enumerate(answers.T)}
    return pl.DataFrame(columns).drop("answers").with_columns(**items)


PEOPLE, TIED = frame_of(R["people"]), frame_of(R["tied"])
FOCAL = PEOPLE["focal"].to_numpy() == 1


def load(frame, **options):
    return itemfair.load(frame, items="Q*", group="focal", focal=1, **options)


@pytest.fixture(scope="module")
def study():
    return load(PEOPLE, **COVARIATES["all"])


@pytest.fixture(scope="module")
def with_r_sets(study):
    return itemfair.match(study, sets=R["matchings"]["free"]["sets"])


def assert_close(found, expected):
    assert_allclose(found, np.array(expected, dtype=float), rtol=0, atol=1e-9)


def total_distance(scores, sets, focal=FOCAL):
    together = (sets[focal, None] == sets[~focal]) & (sets[~focal] >= 0)
    return np.abs(scores[focal, None] - scores[~focal])[together].sum()


@pytest.mark.parametrize("name", COVARIATES)
def test_propensity_scores(name):
    found = itemfair.match(load(PEOPLE, **COVARIATES[name])).propensity
    assert_close(found, R["propensity"][name])


@pytest.mark.parametrize("name", MATCHINGS)
def test_the_total_distance_is_optmatchs_at_a_tight_tolerance(study, name):
    result, expected = itemfair.match(study, **MATCHINGS[name]), R["matchings"][name]
    distance = total_distance(result.propensity, result.sets)
    assert distance <= expected["default"] + 1e-9
    assert_close(distance, expected["tight"])
    assert (result.sets < 0).tolist() == [label is None for label in expected["sets"]]


def test_every_option_binds_in_these_data_and_optmatchs_default_is_not_optimal():
    tight = sorted(matching["tight"] for matching in R["matchings"].values())
    assert np.diff(tight).min() > 0.1
    assert R["matchings"]["free"]["default"] > R["matchings"]["free"]["tight"] + 1e-3


@pytest.mark.parametrize("name", LIMITS)
def test_full_match_on_matchits_scores(name):
    scores, limits = np.array(R["propensity"]["all"]), LIMITS[name]
    sets = itemfair.full_match(scores, FOCAL, **limits)
    assert_close(total_distance(scores, sets), R["matchings"][name]["tight"])
    focal, reference = np.bincount(sets, FOCAL), np.bincount(sets, ~FOCAL)
    assert (np.minimum(focal, reference) == 1).all()
    assert focal.max() <= limits.get("max_focal", np.inf)
    assert reference.max() <= limits.get("max_reference", np.inf)


@pytest.mark.parametrize("target", ["att", "ate"])
def test_weights_are_matchits_but_for_a_factor_in_each_group(with_r_sets, target):
    found, expected = with_r_sets.people[f"{target}_weight"].to_numpy(), R["weights"][target]
    for side in (FOCAL, ~FOCAL):
        assert_close(found[side] / found[side].mean(), np.array(expected)[side])


@pytest.mark.parametrize(("stage", "target"), [("before", "ate"), ("after", "overlap")])
def test_the_balance_table_given_matchits_sets(with_r_sets, stage, target):
    table, expected = with_r_sets.balance, R[stage][target]
    terms = [term.replace("`factor(track)`", "track") for term in expected["term"]]
    assert [term.replace(" = ", "") for term in table["term"]] == terms
    for column in ("mean_focal", "mean_reference", "smd", "variance_ratio"):
        assert_close(table[f"{column}_{stage}"], expected[column])


def terms():
    """A column for each row of the balance table."""
    levels = [PEOPLE[c] == v for c in ("region", "track") for v in PEOPLE[c].unique().sort()]
    return np.column_stack([PEOPLE["age", "income", "girl"], *levels]).astype(float)


def sds(target):
    """MatchIt's divisor. A 0/1 term has the variance p (1 - p)."""
    values = terms()
    binary = np.isin(values, (0, 1)).all(axis=0)
    sides = [values[FOCAL]] if target == "att" else [values[FOCAL], values[~FOCAL]]
    return np.mean([np.where(binary, x.var(0), x.var(0, ddof=1)) for x in sides], axis=0) ** 0.5


def test_by_default_matchit_divides_by_the_focal_groups_sd(with_r_sets):
    found = with_r_sets.balance["smd_before"].to_numpy()
    assert_close(found * sds("ate") / sds("att"), R["before"]["att"]["smd"])


@pytest.mark.parametrize("target", ["att", "ate"])
def test_att_and_ate_weights_give_matchits_differences_after_matching(with_r_sets, target):
    weights, values = with_r_sets.people[f"{target}_weight"].to_numpy(), terms()
    focal, reference = (np.average(values, 0, weights * side) for side in (FOCAL, ~FOCAL))
    assert_close((focal - reference) / sds(target), R["after"][target]["smd"])


def test_with_tied_scores_the_order_of_rows_moves_matchits_flags_and_not_itemfairs():
    own, given = [], []
    for order in R["orders"]:
        frame = TIED[np.array(order["rows"]) - 1]
        study = load(frame, covariates="books,region")
        matched, focal = itemfair.match(study), frame["focal"].to_numpy() == 1
        for sets in (matched.sets, np.array(order["sets"])):
            assert_close(total_distance(matched.propensity, sets, focal), order["tight"])
        for found, options in ((own, {}), (given, {"sets": order["sets"]})):
            found.append(itemfair.analyze(study, procedure="wu2017", **options).table["bias_p"])
    assert_close(np.array(own), [own[0]] * 6)
    assert len(np.unique(np.array(given) < 0.05, axis=0)) > 1
