import json
from pathlib import Path

import numpy as np
import pytest

from itemfair.data.study import SurveyDesign
from itemfair.stats.gaps import mean_gaps
from itemfair.stats.survey import SumCovariance

FROZEN = json.loads((Path(__file__).parents[1] / "oracles" / "survey.json").read_text())
DATA = {name: np.array(values) for name, values in FROZEN["data"].items()}
REPLICATES = np.array(FROZEN["fay_factors"]) * DATA["weight"][:, None]
DESIGNS = {
    "weights": {},
    "strata": {"strata": DATA["stratum"]},
    "clusters": {"clusters": DATA["cluster"] - 1},
    "both": {"strata": DATA["stratum"], "clusters": DATA["cluster"] - 1},
    "fay": {
        "replicate_weights": REPLICATES,
        "replicate_factor": 4 / REPLICATES.shape[1],
        "replicate_df": 12,
    },
}


@pytest.mark.parametrize("name", DESIGNS)
def test_the_adjusted_gap_equals_r_survey(name):
    design, expected = SurveyDesign(DATA["weight"], **DESIGNS[name]), FROZEN["results"][name]
    gaps = mean_gaps(
        DATA["item"][:, None],
        DATA["focal"] == 1,
        DATA["weight"],
        design,
        counted=np.array([True]),
        background=DATA["x"][:, None],
    )
    estimate, se = gaps.total(np.array([True]))
    assert estimate == pytest.approx(expected["estimate"], abs=1e-9)
    # R refits on each replicate. Here they act on the linearised estimate, which for balanced
    # replicates gives exactly the Taylor error.
    assert se == pytest.approx(expected["se"], rel=0.05)
    assert se == pytest.approx(FROZEN["results"][name.replace("fay", "both")]["se"], rel=1e-9)
    assert gaps.df == (np.inf if name in ("weights", "strata") else expected["df"])


@pytest.mark.parametrize("name", DESIGNS)
def test_blocks_of_people_and_columns_add_up_to_the_whole(name):
    design = SurveyDesign(DATA["weight"], **DESIGNS[name])
    rng = np.random.default_rng(0)
    values = rng.normal(size=(240, 3))
    first, second = np.split(rng.permutation(240), [100])
    values[first, 1] = 0
    total = SumCovariance(design, 240, 3)
    total.add(first, values[first][:, [0, 2]], np.array([0, 2]))
    total.add(second, values[second])
    whole = SumCovariance(design, 240, 3)
    whole.add(np.arange(240), values)
    np.testing.assert_allclose(total.covariance(), whole.covariance())


def test_a_small_group_that_is_all_right_still_adds_error():
    is_focal = np.arange(5_030) < 30
    answers = (is_focal | (np.arange(5_030) % 50 > 0)).astype(np.int8)[:, None]
    gaps = mean_gaps(answers, is_focal, np.ones(5_030), SurveyDesign(), counted=np.array([True]))
    assert gaps.p[0] > 0.3
