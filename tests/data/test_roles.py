"""A column must fit its role."""

import numpy as np
import polars as pl
import pytest

import itemfair

ITEMS = pl.col("^Q[0-9]+$")
TOTAL = pl.sum_horizontal(ITEMS)


@pytest.fixture
def test(simulate):
    return simulate(600, 12)


def total(first, last):
    return pl.sum_horizontal(f"Q{j}" for j in range(first, last + 1))


SUMS = {
    "subtotal": total(1, 4),
    "percentage": (100 * TOTAL / 12).round(),
    "with items that are not in the file": TOTAL
    + pl.col("age").gt(14)
    + pl.col("Q1").shift(fill_value=0),
    "weighted": TOTAL + 2 * total(1, 3),
    "corrected by hand": TOTAL + (pl.int_range(600) % 20 == 0),
    "lost for a few": TOTAL * (pl.int_range(600) % 40 > 0),
    "passed": 1 * (TOTAL > 6),
    "scaled": (20 + 30 * (TOTAL / 12) ** 1.5).round(),
}


@pytest.mark.parametrize("kind", SUMS)
def test_a_total_is_neither_an_item_nor_a_covariate(kind, test, doubted):
    doubted(test.with_columns(Qsum=SUMS[kind]), "Qsum", "items=", missing={"Qsum": []})
    doubted(test.with_columns(score=SUMS[kind]), "score", "covariates=", covariates="age,score")


def test_all_subtotals_are_named_at_once_also_with_blanks(test, doubted):
    test = test.with_columns(
        pl.when(pl.int_range(600) % 7 != j % 7).then(f"Q{j}") for j in range(1, 13)
    )
    sums = {"Qa": total(1, 6), "Qb": total(7, 12), "Qall": TOTAL}
    doubted(test.with_columns(**sums), "of Qa", "of Qb", "of Qall")


def test_another_measure_of_the_trait_is_no_total(load):
    for n_items in (4, 60):
        study = itemfair.simulate(2_000, n_items, seed=2)
        essay = np.digitize(study.abilities, np.linspace(-2, 2, 20))
        frame = study.to_frame().with_columns(Qessay=essay, trait=study.abilities)
        for options in ({}, {"items": f"Q1:Q{n_items}", "covariates": "trait"}):
            assert load(frame, group="group", focal="focal", **options).n_people == 2_000


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("pupil", np.random.default_rng(0).permutation(600) + 1001),
        ("pupil", np.arange(600) // 20 * 10_000 + np.arange(600) % 20),
        ("number", np.random.default_rng(0).integers(10**8, 10**9, 600)),
        ("pupil", np.random.default_rng(0).permutation(800_000)[:600] + 100_000),
        ("x", np.arange(600) * 10),
        ("IDSCHOOL", np.arange(600) // 20),
    ],
)
def test_an_id_is_no_covariate(name, values, test, doubted):
    doubted(test.with_columns(**{name: values}), name, "an ID", covariates=name)


@pytest.mark.parametrize(
    ("usual", "wild"),
    [
        (np.arange(18, 71), [1970, 1971, 1972, 1976, 1987, 1995]),
        (np.arange(18, 71), [450]),
        (np.arange(18, 71), np.arange(1900, 2020)),
        (np.arange(12, 17), [2010] * 60),
        (np.arange(1950, 2005), [34, 61]),
        (np.linspace(1.5, 2, 77), [175, 182]),
        (np.arange(1, 6), [44]),
    ],
)
def test_a_wild_value_in_a_covariate_stops(usual, wild, test, load, doubted):
    test = test.with_columns(x=np.append(wild, np.resize(usual, 600 - len(wild))))
    doubted(test, "x has", str(max(wild)), f"{len(wild)} pe", covariates="x")
    with pytest.raises(itemfair.InputError) as caught:
        load(test, covariates="x")
    code = caught.value.remedy.split("['")[1].split("']")[0]
    assert np.isnan(
        load(test, covariates="x", missing={"x": code}).covariates[0].values
    ).sum() == len(wild)


def test_a_long_tail_is_not_wild(test, load):
    wealth = np.random.default_rng(1).pareto(1, 600)
    wealth[0] = 6 * wealth.max()
    test = test.with_columns(x=wealth, IDADE=18 + pl.int_range(600) % 50)
    test = test.with_columns(years=np.resize([10, 11, 12, 38, 45], 600))
    assert load(test, covariates="x,IDADE,years").n_people == 600


@pytest.mark.parametrize("code", [9999, 99])
def test_a_weight_that_leaves_no_effective_size_stops(code, test, put, doubted):
    doubted(put(test.with_columns(w=1), "w", code), "w leaves", str(code), weights="w")


def test_copied_rows_stop_a_file_and_are_noted_in_a_frame(test, load, doubted, refused, tmp_path):
    test, path = test.with_row_index("pupil"), tmp_path / "a.csv"
    pl.concat([test, test]).write_csv(path)
    doubted(path, "1,200 of 1,200 rows", "pupil")
    refused(path, "pupil repeats", id="pupil")
    resampled = load(test.sample(fraction=1, with_replacement=True, seed=0))
    assert "copied_rows" in [notice.code for notice in resampled.notices]
    # Few patterns and a column of schools make many equal rows too.
    test.select("sex", "Q1", "Q2", school=pl.col("pupil") // 24).write_csv(path)
    assert load(path).n_people == 600


def test_a_group_too_small_to_test_stops(test, doubted):
    doubted(test.filter((pl.col("sex") == "M") | (pl.int_range(600) < 12)), "sex is F for only")


@pytest.mark.parametrize(("cell", "omitted"), [(None, "blank"), (9, 9)])
def test_people_who_answered_nothing_are_absent(cell, omitted, test, load, assert_same):
    with_absent = test.with_columns(pl.when(pl.int_range(600) >= 100).then(ITEMS).otherwise(cell))
    study = load(with_absent, omitted=omitted)
    assert_same(study, load(test[100:]))
    assert "Left out 100 people who answered no item, as absent." in study.check
    assert "Omitted, so" not in repr(study)
    assert load(with_absent, omitted=omitted, as_is="Q*").n_people == 600


@pytest.fixture
def versions(test):
    """Raw answers whose key is A in version 1, and in version 2 is C on the `changed` items."""

    def make(changed=12):
        rng, version = np.random.default_rng(0), np.arange(600) % 2 + 1
        columns = {"version": version}
        for j in range(12):
            places = np.where(test[f"Q{j + 1}"], 0, rng.integers(1, 4, 600))
            columns[f"Q{j + 1}"] = np.array(list("ABCD"))[
                (places + 2 * (version == 2) * (j < changed)) % 4
            ]
        return test.with_columns(**columns)

    return make


NAMES = [f"Q{j}" for j in range(1, 13)]


@pytest.mark.parametrize(
    "key",
    [
        pl.DataFrame(
            {"item": NAMES * 2, "Version": [1] * 12 + [2] * 12, "key": ["A"] * 12 + ["C"] * 12}
        ),
        pl.DataFrame({"item": NAMES, "1": "A", "2": "C"}),
        pl.DataFrame({"form": [1, 2], **{name: ["A", "C"] for name in NAMES}}),
        {1: "A" * 12, "2": dict.fromkeys(NAMES, "C")},
    ],
)
def test_keys_can_differ_by_version(key, test, versions, load, assert_same):
    assert_same(load(versions(), booklet="version", key=key), load(test))


@pytest.mark.parametrize("changed", [12, 2])
@pytest.mark.parametrize("options", [{"booklet": "version"}, {}])
def test_a_version_scored_by_anothers_key_stops(changed, options, versions, doubted):
    doubted(versions(changed), "version is 2", "Q1 (C), Q2 (C)", key="A" * 12, **options)


def test_faults_of_a_key_by_version(versions, refused):
    frame, by_version = versions(), {"booklet": "version"}
    refused(frame, "version is 2", key={1: "A" * 12}, **by_version)
    refused(frame, "Q2 in version 2", key={1: "A" * 12, 2: {"Q1": "C"}}, **by_version)
    refused(frame, "version is 2", "(C (2))", key={1: "A" * 12, 2: "B" * 12}, **by_version)
    twice = pl.DataFrame({"item": ["Q1", "Q1"], "version": [1, 2], "key": ["A", "C"]})
    refused(frame, "Q1 twice", "booklet=", key=twice)
    refused(frame, "distractors", key={1: "A" * 12, 2: "C" * 12}, distractors=True, **by_version)


def test_group_labels_can_be_pooled(frame, load, refused):
    frame = frame.with_columns(home=pl.int_range(300) % 5 + 1)
    study = load(frame, group="home", reference="1|2", focal="3|4,5")
    assert study.labels == ("1|2", "3|4", "5")
    assert study.groups[:5].tolist() == [0, 0, 1, 1, 2]
    refused(frame, "each once", group="home", reference="1|2", focal="2|3")
    assert load(frame.with_columns(pl.col("sex").replace("F", "F|M")), focal="F|M").focal == "F|M"


def test_the_data_check_of_a_comparison_counts_only_its_people(frame, load, put):
    frame = put(put(frame, "Q1", *[None, 9] * 20), "age", *[None] * 30).with_columns(
        w=pl.col("age").abs().fill_null(1)
    )
    options = {
        "group": "region",
        "reference": "West",
        "covariates": "age,sex",
        "missing": 9,
        "weights": "w",
    }
    pair = load(frame, focal="South,North East", **options).comparison("South")
    direct = load(frame, focal="South", **options)
    assert pair.check[2:] == direct.check[2:]
    assert "Missing codes" in repr(pair)


def test_dif_lists_no_covariates_and_analyze_names_its_denominator(frame, load):
    study = load(frame, covariates="age")
    assert "Covariate" not in str(itemfair.dif(study, method="mh"))
    assert "pooled SD before balancing" in " ".join(str(itemfair.match(study)).split())


def test_an_item_whose_takers_met_no_core_item_keeps_its_correlation(simulate, load):
    first, second = (
        simulate(900, 8),
        simulate(300, 4, seed=1).rename({f"Q{j}": f"Q{j}b" for j in range(1, 5)}),
    )
    frame = pl.concat([first.with_columns(Q1=pl.col("Q1").shuffle(3)), second], how="diagonal")
    frame = frame.with_columns(
        Q4b=pl.when(pl.col("Q4b").is_not_null()).then(pl.int_range(1200) % 2)
    )
    (weak,) = [notice for notice in load(frame).notices if notice.code == "weak_items"]
    assert set(weak.items) == {"Q1", "Q4b"}
