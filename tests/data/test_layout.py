import numpy as np
import polars as pl
import pytest


@pytest.fixture
def long(simulate):
    wide = simulate(n_items=11).with_row_index("id")
    return wide.unpivot(
        index=["id", "sex", "age", "region"], variable_name="item", value_name="score"
    )


LONG = {"items": None, "id": "id", "long": "item,score"}


def test_a_long_file_equals_the_wide_one(long, simulate, load, assert_same, tmp_path):
    long.sort("id", "item").write_csv(tmp_path / "a.csv")
    study = load(tmp_path / "a.csv", covariates="age,region", **LONG)
    assert study.items == tuple(f"Q{j}" for j in range(1, 12))
    assert_same(study, load(simulate(n_items=11), covariates="age,region"))


def test_an_absent_row_is_not_given_but_a_blank_can_be_omitted(long, load, put):
    study = load(put(long, "score", 1, None).slice(1), omitted="blank", **LONG)
    first = dict(zip(study.column("id"), study.responses[:, 0], strict=True))
    assert (first[0], first[1]) == (-1, 0)


def test_faults_of_a_long_file(long, load, refused, put):
    refused(pl.concat([long, long.head(1)]), "id 0", "Q1", "several rows", **LONG)
    refused(put(long, "id", None), "1 row with no id", **LONG)
    refused(put(long, "age", 3.0), "age differs", covariates="age", **LONG)
    refused(long, "id repeats", "long=", items="score", id="id")
    assert load(put(long, "age", 3.0), **LONG).n_people == 300


def test_background_joins_by_id_whatever_its_order_and_spelling(frame, load, refused):
    frame = frame.with_row_index("id")
    answers = frame.drop("sex", "age").with_columns(pl.col("id").cast(pl.String).str.zfill(5))
    background = frame.select(pl.col("id").cast(pl.Float64).alias("ID"), "sex", "age").reverse()
    study = load(answers, background=background.head(298), id="id", covariates="age")
    np.testing.assert_array_equal(study.covariates[0].values, frame["age"][2:])
    assert study.column("id")[0] == "00002"
    assert "a row for 298" in repr(study)
    refused(answers, "repeats", background=pl.concat([background] * 2), id="id")
    refused(answers, "No id", background=background.with_columns(pl.col("ID") + 999), id="id")
    refused(answers, "id=", background=background)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("age >= 14", pl.col("age") >= 14),
        (
            "age<14 AND region = north east",
            (pl.col("age") < 14) & (pl.col("region") == "North East"),
        ),
        (
            "region in ('South', 'Hills and Sea')",
            pl.col("region").is_in(["South", "Hills and Sea"]),
        ),
        ("region != South & Q1 == 1", (pl.col("region") != "South") & (pl.col("Q1") == 1)),
        ("region not in (South, West)", ~pl.col("region").is_in(["South", "West"])),
        ("age != blank", pl.col("age").is_not_null()),
        ({"region": ["West", None]}, (pl.col("region") == "West") | pl.col("region").is_null()),
    ],
)
def test_row_filter(where, expected, frame, load, put):
    frame = put(put(frame, "region", "Hills and Sea", None), "age", 13.0, 13.0, None)
    rows = frame.with_row_index().filter(expected)["index"]
    np.testing.assert_array_equal(load(frame, where=where).rows, rows)


@pytest.mark.parametrize(
    "where",
    ["region = Suoth", "age > old", "age > 99", "age > 13 or age < 12", "print(1)", "region > 1"],
)
def test_a_filter_in_doubt_is_refused(where, frame, refused):
    refused(frame, where=where)


@pytest.mark.parametrize("items", ["Q1:Q3", "q1, Q2,Q3", ["Q1", "Q2:Q3"], ("Q1", "Q2", "Q3", "Q1")])
def test_ways_to_name_items(items, frame, load):
    assert load(frame, items=items).items == ("Q1", "Q2", "Q3")


def test_wrong_names(simulate, refused):
    frame = simulate(n_items=11)
    refused(frame, "'regoin'", "region", covariates="regoin")
    refused(frame, "'X*'", items="X*")
    refused(frame, "items=", items=None)
    refused(frame.select(sorted(frame.columns)), "skip Q2", items="Q1:Q11")


def test_odd_item_names_stay_as_they_are(frame, load):
    names = ("=SUM(A1)", "<script>", "$x_1$", "a,b", "^Q.*$", "*")
    frame = frame.rename(dict(zip(frame.columns[3:], names, strict=True)))
    study = load(frame, items=names, pretest=["<script>"])
    assert study.items == names
    assert "<script>" not in study._repr_html_()
