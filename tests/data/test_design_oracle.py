"""Designs as `load` reads them, beside R's survey package."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import itemfair
from itemfair.batch.parts import DataFile, OpenFile
from itemfair.stats.gaps import mean_gaps
from itemfair.stats.survey import sum_covariance

FROZEN = json.loads((Path(__file__).parents[1] / "oracles" / "designs.json").read_text())
FRAME = pl.DataFrame(FROZEN["data"], strict=False)
ROLES = {"items": "Q*", "group": "group", "reference": "R", "focal": "F", "weights": "w"}
DESIGNS = {
    "weights": {},
    "strata": {"strata": "stratum"},
    "clusters": {"cluster": "school"},
    "both": {"strata": "stratum", "cluster": "school"},
}
SCHEMES = {
    "two_a_zone": {"replicate_method": "jk2"},
    "jk1": {"replicate_method": "jk1"},
    "brr": {"replicate_method": "brr"},
    "fay": {"fay": 0.3},
    "bootstrap": {"replicate_method": "bootstrap"},
    "negative": {"replicate_method": "bootstrap"},
}


def assert_gap(study, expected):
    design, first = study.design, np.arange(4) == 0
    gaps = mean_gaps(study.responses, study.is_focal, design.weights, design, counted=first)
    assert gaps.total(first) == pytest.approx((expected["estimate"], expected["se"]), rel=1e-9)
    assert gaps.df == (np.inf if design.clusters is None else expected["df"])


@pytest.mark.parametrize("name", DESIGNS)
def test_units_with_nobody_left_still_count(name):
    options = ROLES | DESIGNS[name]
    assert_gap(itemfair.load(FRAME, **options), FROZEN["all"][name])
    assert_gap(itemfair.load(FRAME, where="urban = 1", **options), FROZEN["urban"][name])
    several = itemfair.load(FRAME, **options | {"focal": "F,X"})
    assert_gap(several.comparison("F"), FROZEN["all"][name])


def test_they_count_in_the_parts_of_a_batch(tmp_path):
    FRAME.write_csv(path := tmp_path / "a.csv")
    options = ROLES | DESIGNS["both"]
    opened = OpenFile(DataFile("a", path, {"": options}))
    _, urban = opened.split("urban", options, [])
    assert_gap(opened.study(urban), FROZEN["urban"]["both"])


def with_replicates(name):
    factors = np.array(FROZEN["replicates"][name]["factors"])[FRAME["school"] - 1]
    weights = factors * FRAME["w"].to_numpy()[:, None]
    return FRAME.hstack(pl.from_numpy(weights, [f"rep{k}" for k in range(weights.shape[1])]))


def error_of_a_total(frame, **options):
    study = itemfair.load(frame, replicates="rep*", **ROLES | options)
    shares = study.responses[:, :1] * study.design.weights[:, None]
    return np.sqrt(sum_covariance(study.design, shares)[0, 0])


@pytest.mark.parametrize("name", SCHEMES)
def test_replicates_give_rs_error_and_no_declaration_gives_one_far_off(name):
    frame, expected = with_replicates(name), FROZEN["replicates"][name]["se"]
    assert error_of_a_total(frame, **SCHEMES[name]) == pytest.approx(expected, rel=1e-8)
    refusals = []
    for declared in (*SCHEMES.values(), {"replicate_method": "sdr"}, {"fay": 0.5}):
        try:
            assert error_of_a_total(frame, **declared) == pytest.approx(expected, rel=0.05)
        except itemfair.InputError as error:
            refusals.append(error.problem)
    assert len(refusals) > 3
    assert all("contradict" in problem for problem in refusals)


@pytest.mark.parametrize("name", ["two_a_zone", "fay", "bootstrap"])
def test_a_full_weight_that_the_replicates_contradict_stops(name):
    other = pl.col("w") * np.random.default_rng(0).lognormal(0, 0.5, FRAME.height)
    frame = with_replicates(name).with_columns(w=other)
    with pytest.raises(itemfair.InputError, match="not replicates of it"):
        error_of_a_total(frame, **SCHEMES[name])
    assert error_of_a_total(frame, as_is="w", **SCHEMES[name]) > 0


def test_a_part_of_the_replicates_stops():
    with pytest.raises(itemfair.InputError, match="Name all the columns"):
        itemfair.load(
            with_replicates("two_a_zone"), replicates="rep?", replicate_method="jk2", **ROLES
        )
