import numpy as np
import polars as pl
import pytest


def with_x(frame, values, *first):
    values = np.resize(values, frame.height).astype(float)
    values[: len(first)] = first
    return frame.with_columns(x=values)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        (np.arange(170, 200), [997, 999]),
        (np.arange(1, 6), [7, 9]),
        (np.arange(1, 3), [9]),
        (np.arange(0, 90_000, 400), [-9]),
        (np.arange(0, 40), [-1]),
        (np.arange(16, 91), [99] * 6),
        (np.linspace(-3, 3, 300), [-9] * 3),
    ],
)
def test_an_undeclared_code_stops(values, codes, frame, load, refused):
    frame = with_x(frame, values, *codes)
    refused(frame, "x has", *map(str, codes), "missing=", covariates="x")
    refused(frame, "x has", covariates="x", missing=codes)
    declared = load(frame, covariates="x", missing={"x": codes}).covariates[0].values
    assert np.flatnonzero(np.isnan(declared)).tolist() == list(range(len(codes)))
    assert load(frame, covariates="x", missing={"x": []}).covariates[0].values[0] == codes[0]


@pytest.mark.parametrize(
    ("values", "first"),
    [
        (np.arange(18, 81), [77] * 9),
        (np.arange(18, 66), [77] * 9),
        (np.arange(0, 100), []),
        (np.arange(1, 10), []),
        (np.arange(-3, 4), []),
        ([-1, 1], []),
        (np.random.default_rng(0).normal(50, 15, 300).round(), [-3, 1]),
        ([4, 8], []),
        ([0] * 20 + [1] * 9 + [2] * 3 + [3], [9]),
    ],
)
def test_real_values_that_look_like_codes_are_kept(values, first, frame, load):
    frame = with_x(frame, values, *first)
    np.testing.assert_array_equal(load(frame, covariates="x").covariates[0].values, frame["x"])


def test_declared_categories_are_used_and_reported(frame, load):
    frame = with_x(frame, [10, 2, 1])
    study = load(frame, covariates="x,age", categorical="x")
    assert study.covariates[0].levels == ("1", "2", "10")
    assert study.covariates[0].values[:3].tolist() == [2, 1, 0]
    assert "Covariate x is categorical: 1 (100), 2 (100), 10 (100)." in study.check
    assert "Covariate age is numeric" in repr(study)


def test_a_blank_covariate_drops_nobody_and_unused_columns_are_ignored(frame, load, put):
    frame = put(frame, "age", *[None] * 45).with_columns(notes=None, ratio=np.inf)
    study = load(frame, covariates="age")
    assert study.n_people == 300
    assert "blank for 45 people, who stay in with a missing indicator" in repr(study)


def test_columns_that_cannot_be_covariates(frame, refused, put):
    frame = frame.with_row_index("id").with_columns(
        name="P" + pl.col("id").cast(pl.String), notes=None
    )
    refused(frame, "name", "ID", covariates="name")
    refused(frame, "id is the id", covariates="id", id="id")
    refused(frame, "Q2", "items", covariates="age,Q2")
    refused(frame, "sex is the group", covariates="sex")
    refused(frame, "notes is blank", covariates="notes")
    refused(put(frame, "age", "about 14"), "age", "'about 14'", covariates="age")
    refused(put(frame, "age", np.inf), "age", "infinite", covariates="age")
