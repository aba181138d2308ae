import pickle
from pathlib import Path

import cyclopts
import numpy as np
import polars as pl
import pytest

import itemfair
from itemfair.cli.flags import with_flags
from itemfair.data.checks.features import Feature, require
from itemfair.options import described


def test_nothing_depends_on_row_order(frame, load, put):
    frame = put(put(frame, "region", "south", "SOUTH", None), "Q1", None, 9)
    frame = frame.with_columns(school=pl.col("age").round().cast(pl.String) + "b")
    options = {"covariates": "age,region", "missing": 9, "cluster": "school", "booklet": "school"}
    order = np.random.default_rng(0).permutation(300)
    study, shuffled = load(frame, **options), load(frame[order], **options)
    assert shuffled.check == study.check
    assert shuffled.covariates[1].levels == study.covariates[1].levels
    for part in (
        lambda s: s.responses,
        lambda s: s.groups,
        lambda s: s.booklets,
        lambda s: s.design.clusters,
        lambda s: s.covariates[1].values,
    ):
        np.testing.assert_array_equal(part(shuffled), part(study)[order])


def test_arrays_are_read_only(frame, load):
    study = load(frame, covariates="age", weights="age")
    assert not pickle.loads(pickle.dumps(study)).responses.flags.writeable
    arrays = [
        study.responses,
        study.groups,
        study.rows,
        study.covariates[0].values,
        study.design.weights,
    ]
    assert not any(array.flags.writeable for array in arrays)


def test_column_follows_the_people_of_the_study(frame, load, put, tmp_path):
    put(put(frame, "sex", None), "age", 1.0, 99.0).write_csv(tmp_path / "a.csv")
    study = load(tmp_path / "a.csv", missing={"age": 99})
    assert study.column("AGE").to_list() == [None, *frame["age"][2:]]
    assert study.column("region").to_list() == frame["region"][1:].to_list()
    for name, message in (("aeg", "Did you mean age"), ("Q1", "is an item")):
        with pytest.raises(itemfair.InputError, match=message):
            study.column(name)


@pytest.mark.parametrize(
    ("feature", "first", "options", "found"),
    [
        ("missing answers", None, {}, "1 of them on Q2"),
        ("ordinal items", 2, {}, "Q2 has 3 scores"),
        ("weights", 1, {"weights": "age"}, "weights='age'"),
        ("clusters", 1, {"cluster": "region"}, "cluster='region'"),
        ("pretest items", 1, {"pretest": "Q6"}, "pretest='Q6'"),
        ("several focal groups", 1, {"group": "region", "focal": ["South", "West"]}, "South, West"),
    ],
)
def test_require_names_what_it_found(feature, first, options, found, frame, load, put):
    study = load(put(frame, "Q2", first), **options)
    flag = Feature.__members__.get(feature.upper().replace(" ", "_"), Feature.SURVEY_DESIGNS)
    require(study, "This test", flag)
    with pytest.raises(itemfair.InputError, match=f"This test cannot use {feature}.*{found}"):
        require(study, "This test", ~flag)


def test_pretest_items_are_tested_but_not_scored(frame, load):
    study = load(frame, items="Q1:Q3", pretest="Q3,Q6")
    assert study.items == ("Q1", "Q2", "Q3", "Q6")
    assert study.in_score.tolist() == [True, True, False, False]


def test_the_command_line_mirrors_load(frame, load, put, assert_same, tmp_path):
    app = cyclopts.App(result_action="return_value")

    @app.default
    @with_flags(described(itemfair.load))
    def command(file: Path, /, **options):
        return itemfair.load(file, **options)

    frame = put(put(frame, "Q1", -9, 7, None), "age", 999.0)
    frame.write_csv(tmp_path / "a.csv")
    typed = "--items Q1:Q6 --group sex --focal F --covariates age,region --omitted blank"
    study = app(
        [str(tmp_path / "a.csv"), *typed.split(), "--missing", "-9,7", "--missing", "age=997:"]
    )
    missing = {"Q1": [-9, 7], "age": [999]}
    assert_same(study, load(frame, covariates=["age", "region"], missing=missing, omitted=[None]))
