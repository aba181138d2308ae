"""The public `calibrate`."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from irt.irt_cases import blanked, chances, draw
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from statsmodels.tools.numdiff import approx_fprime

import itemfair

ANSWERS = draw(400, [2] * 6)
NAMES = [f"item{j}" for j in range(1, 7)]
HALVES = np.array(["girls", "boys"])[np.arange(400) % 2]


def with_cell(value, answers=ANSWERS):
    changed = answers.astype(float)
    changed[9, 2] = value
    return changed


def test_msatb_matches_mirt(shared):
    expected = pl.read_csv(shared / "expected" / "msatb_2pl.csv")
    study = itemfair.load(
        shared / "data" / "msatb.csv", items=expected["item"].to_list(), group="gender", focal=1
    )
    result = itemfair.calibrate(study)
    assert_frame_equal(result.table[expected.columns], expected, abs_tol=1e-4)
    assert result.loglik == pytest.approx(-15390.96019, abs=1e-4)


def test_every_container_gives_the_same_table():
    coded = blanked(ANSWERS, 0.05)
    values = np.where(coded < 0, np.nan, coded)
    frame = pd.DataFrame(values, columns=NAMES)
    polars = pl.DataFrame(values, schema=NAMES, orient="row")
    study = itemfair.load(frame.assign(sex=HALVES), items=NAMES, group="sex", focal="boys")
    expected = itemfair.calibrate(values).table
    assert expected["n"].to_list() == (coded >= 0).sum(axis=0).tolist()
    for same in [
        values + 1,
        np.asfortranarray(values, dtype=np.float32),
        values.tolist(),
        np.ma.masked_less(coded, 0),
        frame,
        frame.astype("Int64"),
        frame.astype("boolean"),
        frame.astype("category"),
        polars,
        polars.fill_nan(None).cast(pl.UInt8),
        polars.fill_nan(None).cast(pl.Boolean),
        study,
    ]:
        assert_frame_equal(itemfair.calibrate(same).table, expected)


@pytest.mark.parametrize(
    ("responses", "options", "message"),
    [
        (with_cell(2), {}, "item3 has the value 2 in row 10.*graded"),
        (with_cell(9), {}, "item3 has the value 9 in row 10.*missing"),
        (with_cell(9, draw(400, [5] * 6)), {"model": "graded"}, "item3 has the value 9"),
        (with_cell(99), {"model": "gpcm"}, "item3 has the value 99"),
        (with_cell(-1), {}, "item3 has the value -1"),
        (with_cell(0.5), {}, "item3 has the value 0.5.*whole"),
        (with_cell(np.inf), {}, "item3 has the value inf"),
        (pl.DataFrame({"q": ["A", "B"], "r": [0, 1]}), {}, "q holds 'A', 'B'"),
        (pd.DataFrame(ANSWERS, columns=list("aabcde")), {}, "its own name"),
        (ANSWERS[:, 0], {}, "a row a person"),
        (ANSWERS.T, {}, "400 columns and only 6 rows"),
        ("answers.csv", {}, "itemfair.load"),
        (ANSWERS[:0], {}, "a row a person"),
        (ANSWERS[:, :2], {}, "at least 3 items"),
        (np.ones((20, 5)), {}, "same score"),
        (np.full((20, 5), np.nan), {}, "Every answer is missing"),
        (ANSWERS, {"model": "4pl"}, "Choose from"),
        (ANSWERS, {"model": "rasch", "priors": True}, "Rasch"),
        (ANSWERS, {"priors": "no"}, "True or False"),
        (ANSWERS, {"weights": -np.ones(400)}, "weights has the value -1"),
        (ANSWERS, {"weights": np.ones(3)}, "each of 400 people"),
        (ANSWERS, {"groups": [None, *HALVES[1:]]}, "blank in row 1"),
        (ANSWERS, {"free_items": "item1"}, "Give groups="),
        (ANSWERS, {"groups": HALVES, "free_items": "item9"}, "no column 'item9'"),
    ],
)
def test_wrong_input_is_refused(responses, options, message):
    with pytest.raises(itemfair.InputError, match=message):
        itemfair.calibrate(responses, **options)


def test_a_nine_on_a_long_scale_is_a_score():
    assert itemfair.calibrate(draw(400, [11] * 4), model="graded").converged


@pytest.mark.parametrize("model", ["graded", "gpcm"])
def test_difficulties_mean_what_they_say_and_have_delta_method_errors(model):
    result = itemfair.calibrate(draw(500, [4, 2, 3, 3]), model=model)
    row, item = result.table.row(0, named=True), result.fit.parameters()[0]
    for k in (1, 2, 3):
        at_b = chances(model, item, np.array([row[f"b_{k}"]]))[:, 0]
        balance = at_b[k] - at_b[k - 1] if model == "gpcm" else at_b[k:].sum() - 0.5
        assert balance == pytest.approx(0, abs=1e-9)

    def difficulties(item):
        b = -(np.diff(item[1:], prepend=0) if model == "gpcm" else item[1:]) / item[0]
        return np.append(b, b.mean())

    names = ["b_1", "b_2", "b_3", "b"]
    jacobian = approx_fprime(item, difficulties, centered=True)
    errors = np.sqrt(np.diag(jacobian @ result.covariance[:4, :4] @ jacobian.T))
    assert_allclose([row[name] for name in names], difficulties(item))
    assert_allclose([row[f"{name}_se"] for name in names], errors, rtol=1e-6)
    assert result.parameter_names[3:5] == ["item1: intercept_3", "item2: slope"]
    assert result.table["b_2"][1] is None


def test_a_free_item_has_a_row_for_each_group_even_one_that_never_saw_it():
    answers = ANSWERS.astype(float)
    answers[HALVES == "girls", 1] = np.nan
    result = itemfair.calibrate(answers, groups=HALVES, free_items="item2")
    assert result.table.select("item", "group", "n", "note").rows()[:3] == [
        ("item1", None, 400, ""),
        ("item2", "boys", 200, ""),
        ("item2", "girls", 0, "not estimated: nobody answered it"),
    ]
    assert result.groups.row(0) == ("boys", 200, 0, None, 1, None)
    assert result.groups["mean_se"][1] > 0


def test_a_failed_fit_warns_and_gives_no_estimate_for_the_items_at_fault():
    answers = np.column_stack([ANSWERS, ANSWERS[:, 0]])
    with pytest.warns(UserWarning, match="did not converge.*item1, item7"):
        result = itemfair.calibrate(answers)
    assert "NOT CONVERGED" in str(result)
    assert result.table["slope"].is_null().arg_true().to_list() == [0, 6]
    assert result.table["note"].str.contains("did not converge").all()
    rasch = itemfair.calibrate(answers, model="rasch")
    assert rasch.table["note"][6] == "has the same answers as item1"


def test_a_person_without_answers_has_no_score():
    answers = ANSWERS.astype(float)
    answers[3] = np.nan
    abilities = itemfair.calibrate(answers, se=False).abilities
    assert abilities["ability"].is_null().arg_true().to_list() == [3]
    assert np.corrcoef(abilities["ability"][4:], ANSWERS[4:].sum(axis=1))[0, 1] > 0.95


def test_a_study_brings_its_weights_groups_and_pretest_items():
    weights = np.random.default_rng(0).uniform(1, 5, 400)
    frame = pd.DataFrame(ANSWERS, columns=NAMES).assign(sex=HALVES, w=weights, school=range(400))
    options = {"items": NAMES, "group": "sex", "focal": "girls", "weights": "w"}
    result = itemfair.calibrate(itemfair.load(frame, **options, pretest="item6"), groups=True)
    assert_frame_equal(
        result.table, itemfair.calibrate(ANSWERS, weights=weights, groups=HALVES).table
    )
    same_but_for_item6 = (ANSWERS[:, :5] == 1).all(axis=1) & (HALVES == "boys")
    assert len(set(ANSWERS[same_but_for_item6, 5])) == 2
    assert np.ptp(result.abilities["ability"].to_numpy()[same_but_for_item6]) < 1e-12


def test_copies_of_a_person_in_one_cluster_do_not_shrink_the_errors():
    frame = pd.DataFrame(ANSWERS, columns=NAMES).assign(sex=HALVES, school=range(400))
    options = {"items": NAMES, "group": "sex", "focal": "girls", "cluster": "school"}
    copies = itemfair.calibrate(itemfair.load(pd.concat([frame] * 3), **options), groups=True)
    once = itemfair.calibrate(ANSWERS, weights=np.ones(400), groups=HALVES)
    np.testing.assert_allclose(copies.covariance, once.covariance * 400 / 399, atol=1e-4)


def test_names_stay_text_in_print_and_plot():
    names = [r"$\nonsense$", "[bold]x", *NAMES[2:]]
    groups = np.where(HALVES == "boys", r"_$\bad$", "girls")
    frame = pl.DataFrame(ANSWERS, schema=names, orient="row")
    result = itemfair.calibrate(frame, groups=groups, free_items="item3")
    assert "[bold]x" in str(result)
    figure = result.plot()
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    assert [axes.get_title() for axes in figure.axes] == names
    assert [len(axes.lines) for axes in figure.axes] == [1, 1, 2, 1, 1, 1]
    assert r"_$\bad$" in [text.get_text() for text in figure.legends[0].get_texts()]
