"""A file's value labels are evidence about its scoring."""

import numpy as np
import polars as pl
import pyreadstat
import pytest

import itemfair

ITEMS = pl.col("^Q.*$")
AGREE = dict(enumerate(["Strongly disagree", "Disagree", "Neither", "Agree", "Strongly agree"], 1))


@pytest.fixture
def likert(simulate):
    return simulate(top=4).with_columns(ITEMS + 1)


@pytest.mark.parametrize(
    "label",
    [
        "Don\u2019t know",
        "Not applicable",
        "(6) DK/Refused",
        "No opinion",
        "Weiß nicht",
        "N/A - I do not drive",
        "En tiedä",
    ],
)
def test_a_label_that_is_no_answer_stops(label, likert, put, spss, load, doubted):
    path = spss(put(likert, "Q5", *[6] * 30), AGREE | {6: label})
    doubted(path, "Q5", label, "30 people", "missing=[6]")
    study = load(path, missing=[6], reverse="Q*")
    assert study.responses[:31, 4].tolist() == [-1] * 30 + [5 - likert["Q5"][30]]
    assert load(spss(likert, AGREE | {6: label, 9: "System"})).points[0, -1] == 5


def test_dont_know_stops_among_ordered_categories_and_measures(likert, put, spss, doubted):
    levels = [*AGREE.values(), "Don't know"]
    words = likert.with_columns(ITEMS.replace_strict(AGREE))
    doubted(put(words, "Q2", "Don't know").with_columns(ITEMS.cast(pl.Enum(levels))), "Q2", "know")
    path = spss(put(likert, "age", 18.0), age={18: "Refused"})
    doubted(path, "age", "18 'Refused'", covariates="age")


@pytest.mark.parametrize(
    "labels",
    [
        AGREE | {3: "Undecided"},
        {1: "Not at all", 5: "Very"},
        {1: "low", 3: "middle", 5: "high"},
        dict(zip(range(5, 0, -1), AGREE.values(), strict=True)),
        dict(enumerate(["Never", "Rarely", "Sometimes", "Usually", "Very often"], 1)),
        {1: "Does not apply", 5: "Applies fully"},
        dict(enumerate(["Not sure", "A bit sure", "Half sure", "Sure", "Very sure"], 1)),
    ],
)
def test_sound_labels_stop_nothing(labels, likert, spss, load, assert_same):
    assert_same(load(spss(likert, labels)), load(likert))


def test_a_value_without_a_label_stops(likert, put, spss, doubted):
    doubted(spss(put(likert, "Q3", 6, 6), AGREE), "Q3 has 6 (2 people) without a label")
    doubted(spss(likert, Q1={k: v for k, v in AGREE.items() if k != 3}), "Q1 has 3")


def test_codes_that_are_not_scores_stop(likert, frame, spss, load, doubted, refused):
    doubted(spss(likert, Q2=dict(enumerate("ABCDE", 1))), "Q2", "1 'A'", "key=")
    path = spss(frame.with_columns(-ITEMS + 2), {1: "Correct", 2: "Incorrect"})
    refused(path, "Q1", "1 'Correct'", "order=")
    for study in (load(path, reverse="Q*"), load(path, order="Incorrect,Correct")):
        np.testing.assert_array_equal(study.responses, frame.select(ITEMS))


def test_codes_by_the_alphabet_stop_with_the_order_that_mends_them(likert, spss, load, refused):
    by_alphabet = dict(enumerate(sorted(AGREE.values()), 1))
    codes = {label: code for code, label in by_alphabet.items()}
    path = spss(likert.with_columns(ITEMS.replace_strict(AGREE).replace_strict(codes)), by_alphabet)
    refused(path, "Q1", f"order={list(AGREE.values())}")
    np.testing.assert_array_equal(
        load(path, order=AGREE.values()).responses, load(likert).responses
    )


def test_an_option_labelled_not_reached_is_not_marked_wrong(likert, spss, doubted):
    path = spss(likert, Q1={5: "Not reached"})
    doubted(path, "Q1", "Not reached", items="Q1", key=[2])


NO_ANSWER = {6: "Not reached", 9: "Omitted or invalid"}
TWO_DIGITS = {96: "Not reached", 99: "Omitted or invalid", 70: "Incorrect response"}
OPTIONS = {1: "A", 2: "B*", 3: "C", **NO_ANSWER}
IEA = {
    "M1": ("", OPTIONS, [2, 1, 9, 6, 9], [1, 0, 0, -1, 0]),
    "M2": (
        "",
        {10: "PARTIALLY CORRECT RESPONSE", 11: "Partially correct", 20: "Correct response"}
        | TWO_DIGITS,
        [20, 11, 70, 96, 99],
        [2, 1, 0, -1, 0],
    ),
    "M3A": ("a part", OPTIONS, [1, 2, 1, 2, 9], None),
    "M3": (
        "whole (DERIVED)",
        {10: "Correct response"} | TWO_DIGITS,
        [10, 70, 99, 10, 99],
        [1, 0, 0, 1, 0],
    ),
    "M4A": (
        "no part",
        {0: "No Comprehension", 1: "Partial Comprehension", 2: "Complete Comprehension"}
        | NO_ANSWER,
        [0, 1, 2, None, 9],
        [0, 1, 2, -1, 0],
    ),
    "M5": (
        "",
        {0: "Incorrect response", 1: "Correct response", 7: "Incorrect response"},
        [7, 1, 0, 1, None],
        [0, 1, 0, 1, -1],
    ),
    "M6": ("not given here", OPTIONS, [None] * 5, None),
    "MNUM": (
        "NONRESPONSE INDICATOR",
        {0: "At least one missing", 1: "Answered all"},
        [1] * 5,
        None,
    ),
}


@pytest.fixture
def timss(tmp_path):
    columns = {name: pl.Series(each[2], dtype=pl.Float64) for name, each in IEA.items()}
    pyreadstat.write_sav(
        pl.DataFrame({"sex": list("FMFMF"), **columns}),
        tmp_path / "a.sav",
        column_labels={name: each[0] for name, each in IEA.items()},
        variable_value_labels={name: each[1] for name, each in IEA.items()},
        missing_ranges={"M1": [6, 9], "M2": [96, 99]},
    )
    return tmp_path / "a.sav"


@pytest.mark.parametrize("items", ["M*", None])
def test_iea_scoring_comes_from_the_labels(items, timss, load):
    study = load(timss, items=items, scoring="iea")
    scores = dict(zip(study.items, study.responses.T.tolist(), strict=True))
    assert scores == {name: each[3] for name, each in IEA.items() if each[3]}
    assert study.max_points.tolist() == [1, 2, 1, 2, 1]
    assert study.answers.key[0] == ("B*",)


def test_iea_scoring_yields_to_the_users_codes_and_is_suggested(timss, frame, load, refused):
    assert load(timss, items="M*", scoring="IEA", omitted="Not reached").responses[
        3, :2
    ].tolist() == [0, 0]
    assert load(timss, items="M1,M3A", scoring="iea").items == ("M1", "M3A")
    refused(timss, "scoring='iea'", items="M*")
    refused(timss, "M1", "scoring='iea'", items="M*", order="70:79,10:19,20:29")
    refused(timss, "labels", items="M*", scoring="iea", reverse="M1")
    refused(frame, "finds no item", scoring="iea")


def test_the_raw_timss_file_equals_the_scored_one(shared):
    roles = {"items": "ME*,MQ*", "group": "ITSEX", "focal": 1, "booklet": "IDBOOK"}
    raw = itemfair.load(shared / "data" / "timss2023_nzl_g8_raw.zsav", scoring="iea", **roles)
    scored = pl.read_csv(shared / "data" / "timss2023_nzl_g8_scored.csv", infer_schema=False)
    scored = scored.select("^M[EQ].*$").cast(pl.Int8).fill_null(-1)
    assert (set(raw.items), raw.n_people) == (set(scored.columns), 3_885)
    np.testing.assert_array_equal(raw.responses, scored.select(raw.items)[raw.rows])


def test_iea_scoring_stops_at_other_codings(frame, spss, refused, load, put):
    labels = {0: "Incorrect response", 1: "Correct response"}
    refused(spss(frame, {1: "Incorrect", 2: "Correct"}), "1 'Incorrect'", "order=", scoring="iea")
    refused(spss(put(frame, "Q2", 5), labels), "Q2 has 5", "missing=", scoring="iea")
    path = spss(frame, labels, Q6={0: "No", 1: "Yes"})
    assert len(load(path, scoring="iea", pretest="Q6").items) == 6
