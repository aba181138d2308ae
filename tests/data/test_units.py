"""Cuts, totals, effects, tables and axes are in the points of the file."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import itemfair
from itemfair.batch.format_1 import migrate

ITEMS = pl.col("^Q.*$")
AGREE = ["Strongly disagree", "Disagree", "Neither", "Agree", "Strongly agree"]


def pass_rates(frame, cut, items=ITEMS):
    passed = frame.group_by("sex").agg((pl.sum_horizontal(items) >= cut - 1e-9).mean().alias("p"))
    return tuple(passed.sort("sex", descending=True)["p"])


@pytest.fixture
def graded(simulate):
    """Scores of 0 to 2, with the first item much easier for F."""
    frame = simulate(800, 8, top=2)
    return frame.with_columns((pl.col("Q1") + (pl.col("sex") == "F")).clip(0, 2))


@pytest.mark.parametrize(
    ("points", "cut", "out_of"),
    [([1, 2, 3], 17, 24), ([0, 0.5, 1], 4.5, 8), ([0, 0.1, 0.2], 0.9, 1.6), ([-1, 0, 3], 2, 24)],
)
def test_the_cut_and_the_gaps_are_those_of_the_files_own_totals(points, cut, out_of, graded, load):
    frame = graded.with_columns(ITEMS.replace_strict([0, 1, 2], np.array(points, dtype=float)))
    study = load(frame, covariates="age", order=None if points[0] == 1 else points)
    np.testing.assert_array_equal(study.responses, graded.select(ITEMS))
    result = itemfair.analyze(study, cut_score=cut)
    level, means = result.test_level, frame.group_by("sex").agg(ITEMS.mean()).sort("sex")
    gaps = -np.diff(means.drop("sex").to_numpy(), axis=0)[0]
    assert level.pass_rates.with_all_items == pytest.approx(pass_rates(frame, cut))
    assert_allclose(result.table["raw_effect"], gaps, atol=1e-9)
    assert (level.points, level.raw_gap.estimate) == pytest.approx((out_of, gaps.sum()))
    assert f"Out of {out_of} points" in str(result)
    # Everything but the first item is fair, so its gap is about its bias.
    assert result.table["bias_effect"][0] == pytest.approx(gaps[0], rel=0.2)
    shorter = cut * (result.table["action"] != "review").mean()
    assert level.pass_rates.equivalent_cut == pytest.approx(shorter, abs=np.ptp(points) / 2)
    figures = result.comparisons[0].figures
    assert figures.ranges[0] == (points[0], points[2])
    assert figures.answers[0].options == tuple(map(str, points))
    assert points[0] <= figures.profiles.lines.min() < figures.profiles.lines.max() <= points[2]


def test_items_with_steps_of_different_sizes_add_up_as_in_the_file(graded, load):
    frame = graded.with_columns(pl.col("Q1", "Q2") / 2, pl.col("Q3").clip(0, 1))
    study = load(frame, covariates="age", order={"Q1,Q2": [0, 0.5, 1]})
    rates = itemfair.analyze(study, cut_score=7.5).test_level.pass_rates
    assert rates.with_all_items == pytest.approx(pass_rates(frame, 7.5))


def test_a_cut_below_the_lowest_total_is_refused(graded, load):
    with pytest.raises(itemfair.InputError, match="above 8 and up to 24"):
        itemfair.analyze(load(graded.with_columns(ITEMS + 1), covariates="age"), cut_score=6)


@pytest.mark.parametrize(
    ("method", "columns"),
    [
        ("latent", ["effect", "effect_se", "effect_high", "detectable"]),
        ("mh", ["mean_difference"]),
        ("crossing-sibtest", ["effect", "effect_se", "crossing_beta"]),
        ("lord", ["effect", "unsigned_effect"]),
        ("raju", ["effect", "ua"]),
    ],
)
def test_half_points_halve_the_effects_and_change_no_test(method, columns, graded, load):
    halves = load(graded.with_columns(ITEMS / 2 + 1), order=[1, 1.5, 2])
    whole, half = (itemfair.dif(study, method=method) for study in (load(graded), halves))
    assert_allclose(half.table["p"], whole.table["p"])
    assert half.table["size", "action"].equals(whole.table["size", "action"])
    assert_allclose(half.table[columns], whole.table[columns] / 2)
    lines = [each.comparisons[0].figures.profiles.lines for each in (whole, half)]
    assert_allclose(lines[1], 1 + lines[0] / 2)


@pytest.mark.parametrize(("item", "summed"), [("Q1", "Q1,Q2,Q3,Q4"), ("Q2", "Q2,Q3,Q4")])
def test_the_axis_of_a_matching_score_is_the_total_in_the_file(item, summed, graded, load):
    frame = graded.with_columns(ITEMS + 1)
    result = itemfair.dif(load(frame), method="mh", anchors="Q2:Q4")
    totals = frame.filter(sex="M").group_by(total=pl.sum_horizontal(summed.split(",")))
    expected = totals.agg(pl.col(item).mean(), pl.len()).filter(pl.col("len") >= 10).sort("total")
    drawn = result.plot(item=item).axes[0].lines[0].get_xydata()
    assert_allclose(drawn[~np.isnan(drawn[:, 1])], expected["total", item])


def test_a_method_that_takes_steps_as_even_says_where_they_are_not(graded, load):
    study = load(graded.with_columns(pl.col("Q2").replace(2, 3)), order={"Q2": [0, 1, 3]})
    (notice,) = itemfair.dif(study, method="mh").comparisons[0].noted("uneven_points")
    assert notice.items == ("Q2",)


def test_labelled_items_keep_their_own_range(simulate, load, spss):
    frame = simulate(60, top=4).with_columns(ITEMS + 1)
    frame = frame.with_columns(Q5=1 + (pl.col("Q5") < 3), Q6=6 - pl.col("Q6").clip(2, 5))
    path = spss(frame, dict(enumerate(AGREE, 1)), Q5={1: "yes", 2: "no"}, Q6={1: "low", 7: "high"})
    study = load(path, reverse="Q5,Q6")
    points = np.take_along_axis(study.points, study.responses.T, axis=1)
    assert points[4:].tolist() == [(3 - frame["Q5"]).to_list(), (8 - frame["Q6"]).to_list()]


def test_a_plainly_binary_item_keeps_its_range_without_labels(simulate, load):
    frame = simulate(top=4).with_columns(ITEMS + 1).with_columns(Q5=1 + (pl.col("Q5") < 3))
    assert load(frame, reverse="Q5").max_scores[4] == 1


def test_an_order_of_labels_or_of_falling_numbers_keeps_the_codes(simulate, load, spss):
    frame = simulate(top=4).with_columns(ITEMS + 1)
    for study in (
        load(spss(frame, dict(enumerate(AGREE, 1))), order=AGREE),
        load(frame, order="5,4,3,2,1"),
    ):
        assert study.points[0].tolist() == [1, 2, 3, 4, 5]
    assert load(frame.with_columns(Q1=pl.lit(79)), order={"Q1": [79, 10]}).points[0, 1] == 1


@pytest.mark.parametrize(
    ("recoded", "order", "own_cut"),
    [(ITEMS, None, 9), (ITEMS + 1, None, 17), (ITEMS / 2, [0, 0.5, 1], 4.5)],
)
def test_a_format_1_specification_keeps_the_cut_that_it_meant(
    recoded, order, own_cut, graded, tmp_path
):
    graded.with_columns(recoded).write_csv(tmp_path / "a.csv")
    roles = {"items": "Q*", "group": "sex", "focal": "F", "covariates": "age"}
    spec = {"files": [str(tmp_path / "a.csv")], "load": roles | ({"order": order} if order else {})}
    for version, cut in ((1, 9), (2, own_cut)):
        given = {"format": version, "analyze": {"cut_score": cut}, "save": {"report": False}}
        batch = itemfair.run(spec | given, out=tmp_path / "out", workers=1)
        result = itemfair.read(batch.folder / batch.analyses["folder"][0])
        assert result.settings["cut_score"] == own_cut
        assert result.test_level.pass_rates.with_all_items == pytest.approx(pass_rates(graded, 9))


def test_where_no_cut_passes_the_same_people_the_migrated_one_passes_as_many(graded, load):
    frame = graded.with_columns(pl.col("Q1", "Q2") / 2)
    cut = migrate(load(frame, order={"Q1,Q2": [0, 0.5, 1]}), {"cut_score": 9})[1]["cut_score"]
    assert np.mean(pass_rates(frame, cut)) == pytest.approx(
        np.mean(pass_rates(graded, 9)), abs=0.03
    )


@pytest.mark.parametrize(
    "unused",
    [{6: "No opinion"}, {0: "Not sure"}, {8: "System", 9: "Other system"}, {6: "Weet niet"}],
)
def test_a_label_that_nobody_chose_does_not_stretch_the_scale(unused, simulate, load, spss):
    frame, labels = simulate(top=4).with_columns(ITEMS + 1), dict(enumerate("vwxyz", 1))
    study = load(spss(frame.with_columns(Q5=6 - pl.col("Q5")), labels | unused), reverse="Q5")
    np.testing.assert_array_equal(study.points[4, study.responses[:, 4]], frame["Q5"])


@pytest.mark.parametrize(
    ("order", "points"),
    [
        ([1, 2, 3, 4, "5 or more"], [1, 2, 3, 4, 5]),
        (["None", 1, 2, 3, 4], [0, 1, 2, 3, 4]),
        ([100, 75, 50, 25, 0], [0, 25, 50, 75, 100]),
        (["70:79", 10, 20, "30|31", 40], [0, 1, 2, 3, 4]),
    ],
)
def test_the_points_of_an_order(order, points, simulate, load):
    cells = [str(step).split(":")[0].split("|")[0] for step in order]
    frame = simulate(top=4).with_columns(ITEMS.replace_strict(dict(enumerate(cells))))
    assert load(frame, order=order).points[0].tolist() == points


def test_the_top_of_a_rating_scale_counts_though_nobody_chose_it(simulate, load):
    frame = simulate(top=4).with_columns(pl.col("Q1").clip(0, 3))
    assert load(frame.with_columns(ITEMS + 1)).max_points.sum() == 30
    assert load(frame).max_points.sum() == 23


def test_a_migrated_cut_allows_for_the_range_that_labels_now_give(simulate, load, spss):
    frame = simulate(top=4).with_columns(ITEMS.clip(1, 4) + 1)
    turned = frame.with_columns(Q1=7 - pl.col("Q1"))
    study = load(spss(turned, dict(enumerate(AGREE, 1))), reverse="Q1")
    # Format 1 took every item for one of 2 to 5, and so counted the reversed one from 1.
    assert migrate(study, {"cut_score": 10})[1]["cut_score"] == 10 + 5 * 2 + 1


@pytest.mark.parametrize(("top", "shorter"), [(4, ["Q1"]), (5, ["Q1", "Q2", "Q3"])])
def test_items_on_a_shorter_scale_keep_it(top, shorter, simulate, load):
    frame = simulate(n_items=8, top=6).with_columns(pl.col(shorter).clip(0, top))
    assert load(frame.with_columns(ITEMS + 1)).max_points[0] == top + 1


def test_notes_name_scores_by_their_points(graded, load, put):
    frame = put(graded.with_columns(pl.col("Q2").clip(0, 1)), "Q2", 2, 2).with_columns(ITEMS + 1)
    notes = itemfair.dif(load(frame), method="logistic,lord").long_table.filter(item="Q2")["note"]
    assert ("people scored 3" in notes[0], "merged: 2-3" in notes[1]) == (True, True)
