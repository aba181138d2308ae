import numpy as np
import polars as pl
import pytest
from scipy.linalg import hadamard

N_ZONES = 15


@pytest.fixture
def survey(frame):
    zone, half = np.arange(300) // 20, np.arange(300) % 2
    weights = np.random.default_rng(0).uniform(5, 50, 300)
    signs = hadamard(16)[:, 1:][:, zone] * (2 * half - 1)
    fay = {f"W_FSTR{r + 1}": weights * (1 + 0.5 * row) for r, row in enumerate(signs)}
    brr = {f"brr{r}": weights * (1 + row) for r, row in enumerate(signs)}
    jk2 = {f"pair{z}": weights * np.where(zone == z, 2 * half, 1) for z in range(N_ZONES)}
    columns = {"JKZONE": zone + 1, "JKREP": half, "TOTWGT": weights, "W_FSTUWT": weights}
    return frame.hstack(pl.DataFrame(columns | fay | brr | jk2))


def replicate_variance(study):
    design, score = study.design, study.responses.sum(axis=1)
    deviations = score @ design.replicate_weights - score @ design.weights
    return design.replicate_factor * (deviations**2).sum()


def school_totals(study):
    totals = np.zeros((N_ZONES, 2))
    school = (study.column("JKZONE").to_numpy() - 1, study.column("JKREP").to_numpy())
    np.add.at(totals, school, study.responses.sum(axis=1) * study.design.weights)
    return totals


@pytest.mark.parametrize(
    "options",
    [
        {"replicates": "timss"},
        {"replicates": "PISA"},
        {"replicates": "W_FSTR*"},
        {"replicates": "W_FST*", "weights": "W_FSTUWT", "fay": 0.5},
        {"replicates": "W_FSTR*", "weights": "TOTWGT", "replicate_method": "sdr"},
        {"replicates": "brr*", "weights": "TOTWGT", "replicate_method": "brr"},
        {"replicates": "pair*", "weights": "TOTWGT", "replicate_method": "jk2"},
    ],
)
def test_replicates_give_the_textbook_variance_of_a_total(options, survey, load):
    # With two clusters a stratum, it is the sum of the squared differences of the cluster totals.
    study = load(survey, **options)
    assert replicate_variance(study) == pytest.approx((np.diff(school_totals(study)) ** 2).sum())
    assert study.design.replicate_df == N_ZONES


def test_the_delete_one_jackknife(survey, load):
    kept = {f"jk{z}": pl.col("TOTWGT") * (pl.col("JKZONE") != z + 1) * 15 / 14 for z in range(15)}
    study = load(
        survey.with_columns(**kept), weights="TOTWGT", replicates="jk0:jk14", replicate_method="jk1"
    )
    assert replicate_variance(study) == pytest.approx(15 * school_totals(study).sum(1).var(ddof=1))


def test_clusters_are_nested_in_strata(survey, load):
    design = load(survey, strata="JKZONE", cluster="JKREP").design
    np.testing.assert_array_equal(design.clusters, 2 * (survey["JKZONE"] - 1) + survey["JKREP"])


def test_people_without_weight_are_counted(survey, load, put):
    study = load(put(survey, "TOTWGT", 0.0, None), weights="TOTWGT")
    np.testing.assert_array_equal(study.design.weights, survey["TOTWGT"][2:])
    assert "Left out 2 people whose TOTWGT is 0 or blank." in study.check


def test_faults_of_a_design(survey, frame, refused, put):
    weighted = {"weights": "TOTWGT"}
    refused(put(survey, "TOTWGT", -2.5), "TOTWGT", "negative", "-2.5", **weighted)
    refused(put(survey, "JKZONE", None), "JKZONE is blank", cluster="JKZONE")
    refused(put(survey, "JKREP", 2), "JKREP", "0 or 1", replicates="timss")
    refused(put(survey, "W_FSTR3", None), "W_FSTR3", replicates="pisa")
    refused(frame, "JKZONE", replicates="timss")
    refused(frame, "W_FSTR1", replicates="pisa")
    refused(survey, "weights=", replicates="brr*", replicate_method="brr")
    refused(survey, "replicate_method=", replicates="brr*", **weighted)
    refused(survey, "fay=0.5", replicates="W_FSTR*", replicate_method="brr", **weighted)
    refused(survey, "not replicates of it", replicates="pisa", weights="age")
    refused(survey, "fay=1", replicates="brr*", fay=1, **weighted)


def test_strata_that_all_hold_one_unit_are_refused(survey, refused):
    schools = survey.with_columns(school=pl.col("JKZONE") * 2 + pl.col("JKREP"))
    refused(schools, "one cluster of JKZONE", "swapped", strata="school", cluster="JKZONE")
    refused(survey.with_row_index("pupil"), "one person", strata="pupil")
