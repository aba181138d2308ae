import numpy as np
import polars as pl
import pytest


def test_nobody_silently_becomes_the_reference(frame, load, refused, put):
    frame = put(frame.with_columns(sex=pl.Series(["F", "M"] * 150)), "sex", "X", "X", None, "")
    refused(frame, "F (148), M (148), X (2)", "blank for 2", "reference=")
    refused(frame, "'Femal'", "F (148)", focal="Femal", reference="M")
    refused(frame, "focal=", focal=None, reference="M")
    refused(frame, "reference=", reference="F")
    study = load(frame, reference="M")
    np.testing.assert_array_equal(study.rows, np.arange(4, 300))
    assert "Left out 2 people whose sex is blank." in study.check
    assert "Left out 2 people of other groups: X (2)." in study.check


def test_case_and_spaces_make_no_new_group(frame, load, put):
    study = load(put(frame, "sex", "f "))
    assert (study.labels, study.groups[0]) == (("M", "F"), 1)
    assert "In sex, 'f' was read as 'F'." in study.check


@pytest.mark.parametrize("dtype", [pl.Int8, pl.Float64, pl.String])
@pytest.mark.parametrize(
    "named",
    [
        {"focal": 1},
        {"focal": "1"},
        {"focal": 1.0},
        {"focal": True},
        {"focal": None, "reference": 0},
    ],
)
def test_a_code_may_be_a_number_or_text(dtype, named, frame, load):
    study = load(frame.with_columns((pl.col("sex") == "F").cast(pl.Int8).cast(dtype)), **named)
    assert study.labels == ("0", "1")
    np.testing.assert_array_equal(study.is_focal, frame["sex"] == "F")


def test_a_group_may_be_called_na(frame, load):
    assert load(frame.with_columns(pl.col("sex").replace("F", "NA")), focal="NA").focal == "NA"


def test_one_group_is_no_comparison(frame, refused):
    refused(frame.filter(sex="F"), "F (150)", "two groups")


def test_a_comparison_equals_loading_the_two_groups(frame, load, assert_same):
    frame = frame.with_columns(w=pl.col("age"), home=pl.col("region") + pl.col("sex"))
    options = {"group": "region", "reference": "West", "covariates": "age,home", "weights": "w"}
    study = load(frame, focal="South,North East", **options)
    assert study.labels == ("West", "South", "North East")
    pair, direct = study.comparison("North East"), load(frame, focal="North East", **options)
    assert_same(pair, direct)
    np.testing.assert_array_equal(pair.rows, direct.rows)
    np.testing.assert_array_equal(pair.design.weights, direct.design.weights)


def _only_for(frame, sex, *items):
    return frame.with_columns(pl.when(pl.col("sex") == sex).then(pl.col(*items)))


@pytest.mark.parametrize("omitted", [None, "blank"])
def test_an_item_never_given_to_a_group_stays_out_of_the_score(omitted, frame, load):
    study = load(_only_for(frame, "M", "Q1"), omitted=omitted)
    assert study.in_score.tolist() == [False, True, True, True, True, True]
    assert (study.responses[study.is_focal, 0] == -1).all()
    assert "Nobody in F answered Q1" in repr(study)


def test_groups_that_share_no_item_are_refused(frame, refused):
    unlinked = _only_for(_only_for(frame, "M", "Q1", "Q2", "Q3"), "F", "Q4", "Q5", "Q6")
    refused(unlinked, "no item in common")
    refused(unlinked, "no item in common", omitted="blank")
    refused(unlinked, "Nobody with sex F", items="Q1:Q3")
