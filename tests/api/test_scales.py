"""Several scales in one call, undeclared traits, crossed groups and people in several groups."""

import re
import shlex

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from statsmodels.stats.multitest import multipletests

import itemfair
from itemfair import InputError
from itemfair.cli import main
from itemfair.simulation.worlds import WORLDS

SCALES = {"A": "A1:A6", "B": "B1:B6"}
ROLES = {"group": "group", "focal": "F"}


def inventory(n=1_200, correlation=0.2, seed=0, gap=0.8):
    """Two scales, of four scores and of two. F is higher on B alone, and A1 is biased."""
    rng = np.random.default_rng(seed)
    focal = np.arange(n) % 2 == 1
    traits = rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], n)
    traits[:, 1] += gap * focal
    columns = {"group": np.where(focal, "F", "R"), "x": rng.normal(size=n), "id": np.arange(n)}
    for name, trait, cuts in (("A", traits[:, 0], [-1.5, 0, 1.5]), ("B", traits[:, 1], [0.5])):
        for j in range(1, 7):
            logits = 1.8 * trait + rng.logistic(size=n) + focal * (f"{name}{j}" == "A1")
            columns[f"{name}{j}"] = np.digitize(logits, cuts)
    return pl.DataFrame(columns)


@pytest.fixture(scope="module")
def frame():
    # Some people skipped the second scale.
    return inventory().with_columns(pl.when(pl.col("id") >= 50).then(pl.col("^B.$")))


@pytest.fixture(scope="module")
def study(frame):
    return itemfair.load(frame, scales=SCALES, covariates="x", **ROLES)


@pytest.fixture(scope="module")
def result(study):
    return itemfair.analyze(study, bundles={"start": "A1:A2", "end": "B5:B6"})


def test_each_scale_is_tested_as_if_alone_and_one_adjustment_covers_all(frame, result):
    alone = [
        itemfair.load(frame, items=items, covariates="x", **ROLES) for items in SCALES.values()
    ]
    assert_allclose(
        result.table["bias_p"], pl.concat(itemfair.analyze(s).table["bias_p"] for s in alone)
    )
    for table in (result.table, result.bundles):
        for step in ("dif", "bias", "raw"):
            expected = multipletests(table[f"{step}_p"], method="fdr_bh")[1]
            assert_allclose(table[f"{step}_p_adjusted"], expected)
    assert result.table["scale"].to_list() == ["A"] * 6 + ["B"] * 6
    assert (result["B"].study.n_people, result["B"].data.items) == (1_150, alone[1].items)


def test_a_gap_on_one_scale_is_impact(result):
    assert result.table.filter(action="review")["item"].to_list() == ["A1"]
    assert set(result["B"].table["verdict"]) == {"impact"}
    assert result.groups.filter(group="F")["mean"].to_list() == pytest.approx([0, 0.8], abs=0.2)
    assert "To review, among 12 items on 2 scales (Benjamini-Hochberg p < .05): A1." in str(result)


def test_scales_cross_with_methods_and_groups(frame):
    frame = frame.with_columns(site=pl.col("id") // 2 % 2)
    roles = {"group": ["group", "site"], "reference": "R/0", "focal": "F/0,F/1"}
    study = itemfair.load(frame, scales=SCALES, **roles)
    result = itemfair.dif(study, method="logistic,gmh", anchors="A2:A6")
    assert result.axes == ["scale", "focal", "method"]
    assert result["A"]["F/1"]["gmh"].anchors == ("A2", "A3", "A4", "A5", "A6")
    for table in (*result.omnibus.partition_by("method"), result["F/0"]["gmh"].table):
        assert_allclose(table["p_adjusted"], multipletests(table["p"], method="fdr_bh")[1])
    assert "Scale B" in str(result)


def test_the_result_is_saved_read_and_repeated(frame, tmp_path):
    frame.write_csv(tmp_path / "a.csv")
    names = frame.columns[3:]
    sets = {"Item": names, "Scale": [n[0] for n in names], "bundle": ["start"] * 2 + [None] * 10}
    pl.DataFrame(sets).write_csv(tmp_path / "items.csv")
    by_key = itemfair.load(tmp_path / "a.csv", key=tmp_path / "items.csv", **ROLES)
    assert itemfair.dif(by_key).bundles["scale", "bundle"].rows() == [("A", "start")]

    command = ["dif", str(tmp_path / "a.csv"), "--group", "group", "--focal", "F", "--method", "mh"]
    command += ["--scales", str(tmp_path / "items.csv"), "--anchors", "A2:A6", "--formats", "html"]
    assert (
        main([*command, "--out", str(tmp_path / "out"), "--save-spec", str(tmp_path / "s.toml")])
        == 0
    )
    expected = itemfair.dif(by_key, method="mh", anchors="A2:A6")
    again = itemfair.read(tmp_path / "out")
    assert again.table.equals(expected.table)
    assert "on scale B" in (tmp_path / "out" / "2-B-report.html").read_text(encoding="utf-8")
    for spec in (
        tmp_path / "s.toml",
        itemfair.save_spec(expected, tmp_path / "t.toml", report=False),
    ):
        assert (
            itemfair.run(spec, workers=1)
            .table["scale", "p_adjusted"]
            .equals(expected.table["scale", "p_adjusted"])
        )


@pytest.mark.parametrize(
    ("loading", "options", "words"),
    [
        ({"items": "A*,B*", "scales": {"A": "A*"}}, {}, "no scale for B1"),
        ({"scales": {"A": "A*,B1", "B": "B*"}}, {}, "B1 in A and B"),
        ({"scales": SCALES}, {"bundles": {"both": "A1,B1"}}, "scales A, B"),
        ({"scales": SCALES}, {"cut_score": 5}, "one total"),
    ],
)
def test_faults_of_scales(loading, options, words, frame):
    with pytest.raises(InputError, match=words):
        itemfair.analyze(itemfair.load(frame, covariates="x", **loading, **ROLES), **options)


def test_a_calibration_takes_one_scale(study):
    with pytest.raises(InputError, match="one trait"):
        itemfair.calibrate(study, model="graded")
    assert itemfair.calibrate(study.scale("B")).converged


def test_undeclared_traits_stop_with_scales_that_work_before_any_advice_to_reverse(
    tmp_path, capsys
):
    inventory().with_columns(A2=3 - pl.col("A2")).write_csv(path := tmp_path / "a.csv")
    command = [
        "dif",
        str(path),
        "--items",
        "A*,B*",
        "--group",
        "group",
        "--focal",
        "F",
        "--method",
        "mh",
    ]
    assert main(command) == 2
    suggested, as_one = re.search(
        r"suggest (.*)\. If .* say (.*)\.", capsys.readouterr().err
    ).groups()
    assert suggested == "--scales scale1=A1,A2,A3,A4,A5,A6 --scales scale2=B1,B2,B3,B4,B5,B6"
    assert main([*command, *shlex.split(suggested)]) == 2
    assert "--reverse A2" in capsys.readouterr().err
    for scales in (suggested, as_one):
        assert main([*command, *shlex.split(scales), "--reverse", "A2"]) == 0


def test_related_traits_testlets_and_extremes_of_difficulty_are_not_stopped():
    rng = np.random.default_rng(0)
    ability = rng.normal(size=(4_000, 1))
    logits = 3.5 * (ability + np.repeat([1.5, -1.5], 8))
    extremes = pl.from_numpy(
        1 * (rng.logistic(size=logits.shape) < logits), [f"Q{j}" for j in range(16)]
    )
    frames = [
        inventory(correlation=0.5).drop("x", "id"),
        extremes.with_columns(group=pl.Series(["F", "R"] * 2_000)),
        *(
            WORLDS[name]
            .draw(rng)
            .to_frame()
            .drop("^x.*$")
            .with_columns(pl.col("group").replace("focal", "F"))
            for name in ("testlets", "adaptive")
        ),
    ]
    for each in frames:
        items = [name for name in each.columns if name != "group"]
        assert itemfair.load(each, items=items, **ROLES).n_people == each.height


def test_all_of_bfi_is_stopped_with_its_five_scales(shared):
    with pytest.raises(InputError) as caught:
        itemfair.load(shared / "data" / "bfi.csv", items="A1:O5", group="gender", focal=2)
    assert [{item[0] for item in own.split(",")} for own in caught.value.value.values()] == [
        {letter} for letter in "ACENO"
    ]


def test_crossed_groups_equal_a_column_of_their_combinations(frame):
    frame = frame.with_columns(site=pl.when(pl.col("id") > 4).then(pl.col("id") % 3))
    roles = {"items": "A*", "reference": "R/0", "focal": ["F/0", "F/1|F/2"]}
    study = itemfair.load(frame, group="group,site", **roles)
    by_hand = itemfair.load(
        frame.with_columns(both=pl.format("{}/{}", "group", "site")), group="both", **roles
    )
    assert (study.group, study.labels) == ("group/site", by_hand.labels)
    np.testing.assert_array_equal(study.groups, by_hand.groups)
    np.testing.assert_array_equal(study.rows, by_hand.rows)
    with pytest.raises(InputError, match="site is the group"):
        itemfair.load(frame, group="group,site", covariates="site", **roles)


def test_people_in_both_groups_are_clusters_and_count_once():
    first = inventory(600).with_columns(group=pl.lit("R"))
    redone = (
        pl.when(pl.col("id") % 5 == 0).then(pl.col("^A.$").shuffle(1)).otherwise(pl.col("^A.$"))
    )
    twice = pl.concat([first, first.with_columns(redone, group=pl.lit("F"))])
    options = {"items": "A*", "covariates": "x", **ROLES}
    study = itemfair.load(twice, id="id", **options)
    assert (study.n_people, study.n_persons) == (1_200, 600)
    assert "Compared 600 people" in repr(study)
    totals = twice.select(pl.sum_horizontal("^A.$")).to_numpy().reshape(2, -1)
    result = itemfair.analyze(study)
    assert result.test_level.raw_gap.se == pytest.approx(
        np.diff(totals, axis=0).std(ddof=1) / np.sqrt(600)
    )
    assert result.data.n_people == 600
    with pytest.raises(InputError, match="in several groups"):
        itemfair.dif(study, method="sibtest")
    with pytest.raises(InputError, match="different values of school"):
        itemfair.load(
            twice.with_columns(school=pl.int_range(1_200) // 30),
            id="id",
            cluster="school",
            **options,
        )


def test_anchors_may_be_an_array_of_names(study):
    result = itemfair.dif(study, method="mh", anchors=np.array(["A2", "A3", "A4", "A5"]))
    assert result["A"].anchors == ("A2", "A3", "A4", "A5")
