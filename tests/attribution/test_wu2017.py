import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from helpers import reload

import itemfair
from itemfair import InputError

FROZEN = json.loads((Path(__file__).parents[1] / "oracles" / "clogit.json").read_text())


def wu2017(study, **options):
    return itemfair.analyze(study, procedure="wu2017", **options)


def test_mathexam_with_r_sets_gives_r_coefficients(shared):
    study = itemfair.load(
        shared / "data" / "mathexam14w.csv",
        items="quad:lagrange",
        group="group",
        focal=2,
        covariates="tests,gender,study,semester,attempt",
    )
    sets = pl.read_csv(shared / "expected" / "mathexam14w_sets.csv")["set"]
    expected = pl.read_csv(shared / "expected" / "mathexam14w_wu2017.csv").drop("item")
    # By default glm stops early and takes its errors from the iteration before the last. These
    # two are what it gives for hesse with epsilon = 1e-14; the default is off by 4e-5.
    expected[10, "dif_b2_se"], expected[10, "dif_b3_se"] = 0.2655592588, 0.2633060380
    table = wu2017(study, sets=sets).table
    np.testing.assert_allclose(table[expected.columns], expected, atol=1e-5, rtol=0)


def test_simulated_data_give_frozen_r_coefficients():
    study = itemfair.load(pl.DataFrame(FROZEN["data"]), items="Q*", group="focal", focal=1)
    expected = pl.DataFrame(FROZEN["results"])
    table = wu2017(study, sets="set").table
    np.testing.assert_allclose(table[expected.columns], expected, atol=1e-5, rtol=0)
    assert (
        table["bias_p"].to_list() == np.minimum(table["uniform_p"], table["nonuniform_p"]).to_list()
    )
    assert table["bias_p_adjusted"].to_list() == table["bias_p"].to_list()
    assert table.row(1, named=True)["favours"] == "0"


def test_anchors_and_blanks_change_the_rest_score_as_documented():
    frame = itemfair.simulate(1_500, 8, seed=1).to_frame()
    answers = frame.select("^Q.*$").to_numpy().astype(float)
    answers[np.random.default_rng(0).random(answers.shape) < 0.03] = np.nan
    study = reload(frame.with_columns(**{f"Q{j + 1}": answers[:, j] for j in range(8)}))
    table = wu2017(study, anchors="Q1:Q6").table
    for item in (0, 7):
        given = ~np.isnan(answers[:, item])
        rest = np.nanmean(answers[given][:, [j for j in range(6) if j != item]], axis=1)
        t, g = (rest - rest.mean()) / rest.std(ddof=1), study.is_focal[given]
        peer = sm.Logit(answers[given, item], np.column_stack([t**0, t, g, t * g])).fit(disp=0)
        assert table["dif_b2", "dif_b3"].row(item) == pytest.approx(
            tuple(peer.params[2:]), abs=1e-6
        )


def test_effects_in_points_are_near_the_truth_where_the_rest_score_is_reliable():
    study = itemfair.simulate(20_000, 60, biased=3, seed=2)
    table = wu2017(study).table
    np.testing.assert_allclose(table["bias_effect"], study.truth["bias_effect"], atol=0.035)


def test_one_large_set_gives_the_conditional_odds_ratio():
    rng = np.random.default_rng(3)
    answer = np.repeat([1, 0, 1, 0], [600, 400, 400, 600])
    others = {f"Q{j}": rng.integers(2, size=2_000) for j in (2, 3, 4)}
    frame = pl.DataFrame(
        {"group": np.repeat(["reference", "focal"], 1_000), "Q1": answer, **others}
    )
    row = wu2017(reload(frame, covariates=None), sets=np.zeros(2_000)).table.row(0, named=True)
    assert np.exp(-row["impact_b1"]) == pytest.approx(2.249, abs=5e-4)
    assert row["impact_b1_se"] == pytest.approx(0.0912, abs=1e-3)


def test_a_gap_in_ability_brings_a_warning_that_points_to_the_default():
    def remarks(impact):
        return " ".join(wu2017(itemfair.simulate(5_000, impact=impact, seed=4)).remarks)

    assert "procedure='latent'" in remarks(1.0)
    assert "inflated" not in remarks(0.0)


def test_booklets_are_matched_within():
    frame = itemfair.simulate(1_200, 12, seed=5).to_frame().with_columns(form=np.arange(1_200) % 2)
    hidden = [pl.when(pl.col("form") == j % 2).then(f"Q{j}").alias(f"Q{j}") for j in range(1, 9)]
    result = wu2017(reload(frame.with_columns(hidden), booklet="form"))
    forms = (
        frame.with_columns(set=result.matching.sets).group_by("set").agg(pl.col("form").n_unique())
    )
    assert forms["form"].max() == 1
    assert result.table["bias_p"].null_count() == 0


@pytest.mark.parametrize(
    ("change", "load", "options", "message"),
    [
        ({"w": 1 + pl.col("x1").abs()}, {"weights": "w"}, {}, "cannot use weights"),
        ({"Q1": pl.col("Q1") + pl.col("Q2")}, {}, {}, "cannot use ordinal items: Q1"),
        ({}, {}, {"balance": "overlap"}, "needs matched sets"),
        ({}, {}, {"cut_score": 3}, "cannot use cut_score"),
        ({}, {}, {"anchors": ["Q1"]}, "at least two items"),
    ],
)
def test_what_the_equations_cannot_honour_is_refused(change, load, options, message):
    frame = itemfair.simulate(300, 6, covariates=2, seed=6).to_frame().with_columns(**change)
    with pytest.raises(InputError, match=message):
        wu2017(reload(frame, **load), **options)
