"""Several focal groups, and several methods in one call."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import assert_same_numbers, reload

import itemfair
from itemfair import InputError
from itemfair.cli import main
from itemfair.results.tables import simes_table

FOCAL = ["<b>", "other"]


@pytest.fixture(scope="module")
def frame():
    """Q1 is harder for the first focal group only."""
    rng = np.random.default_rng(0)
    frame = itemfair.simulate(4_500, 10, impact=0.3, covariates=2, seed=1).to_frame()
    groups = np.where(frame["group"] == "focal", rng.choice(FOCAL, 4_500), "reference")
    slip = (groups == FOCAL[0]) & (rng.random(4_500) < 0.4)
    return frame.with_columns(group=groups, Q1=frame["Q1"] * ~slip)


@pytest.mark.parametrize("verb", [itemfair.analyze, itemfair.dif])
def test_each_focal_group_gets_the_result_of_its_own_comparison(frame, verb):
    result = verb(reload(frame, reference="reference", focal=FOCAL))
    for label in FOCAL:
        alone = verb(reload(frame, reference="reference", focal=label)).table
        assert_same_numbers(result.table.filter(focal=label).drop("focal"), alone)
    assert result.omnibus.filter("flagged")["item"].to_list() == ["Q1"]
    assert "on 1 of 10 items" in str(result)


def test_the_omnibus_is_simes_test_and_never_clears_a_half_tested_item():
    p_values = {"a": pl.Series([0.04, 0.01, 0.5, None]), "b": pl.Series([0.045, 0.9, None, None])}
    table = simes_table(list(p_values.values()), pl.Series(list("wxyz")), "none", 0.05)
    assert table["p"].to_list() == [0.045, 0.02, 0.5, None]
    assert table["flagged"].to_list() == [True, True, None, None]


def test_several_groups_from_the_command_line(frame, tmp_path):
    frame.write_csv(path := tmp_path / "answers.csv")
    roles = ["--items", "Q*", "--group", "group", "--reference", "reference", "--covariates", "x*"]
    out = tmp_path / "out"
    assert main(["analyze", str(path), *roles, "--focal", ",".join(FOCAL), "--out", str(out)]) == 0
    assert pl.read_csv(out / "items.csv").height == 20
    assert pl.read_csv(out / "omnibus.csv").height == 10
    overview = (out / "report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;" in overview
    assert 'href="2-other-report.html"' in overview
    assert (out / "2-other-report.html").exists()


def test_several_methods_give_one_table_of_agreement(frame, tmp_path):
    study = reload(frame, reference="reference", focal=FOCAL[0])
    result = itemfair.dif(study, method=["latent", "mh", "logistic"], test="uniform")
    alone = itemfair.dif(study, method="logistic", test="uniform").table
    assert result.table["logistic_p"].to_list() == alone["p"].to_list()
    assert result.table["n_flagged", "agree", "favours"].row(0) == (3, True, "reference")
    flags = result.table["latent_flagged", "mh_flagged", "logistic_flagged"].to_numpy()
    assert result.table["agree"].to_list() == (flags.all(axis=1) | ~flags.any(axis=1)).tolist()
    assert "Flagged by every method: Q1" in str(result)
    assert (result.save(tmp_path, report=False) / "2-mh-items.csv").exists()


def test_methods_that_flag_in_opposite_directions_are_shown_as_opposed():
    result = itemfair.dif(itemfair.simulate(2000, 10, biased=1, bias=1.5, seed=1), method="mh,std")
    mh, std = result.comparisons
    item = mh.table.filter("flagged")["item"][0]
    assert "opposite" not in str(result)
    other_way = pl.col("favours").replace({"focal": "reference", "reference": "focal"})
    turned = replace(std, table=std.table.with_columns(other_way, -pl.col("effect")))
    result = replace(result, comparisons=(mh, turned))
    assert result.table.filter(item=item)["agree", "favours"].row(0) == (False, None)
    assert f"They flag {item} in opposite directions." in " ".join(str(result).split())
    assert "2 of 2" not in str(result)


def test_an_option_that_none_of_the_methods_takes_is_refused(frame):
    with pytest.raises(InputError, match="has no option index"):
        itemfair.dif(
            reload(frame, reference="reference", focal="other"), method="mh,latent", index="ua"
        )


def test_groups_and_methods_cross_in_one_long_table(frame, tmp_path):
    study = reload(frame, reference="reference", focal=FOCAL)
    result = itemfair.dif(study, method="mh,gmh")
    assert type(result) is type(result["mh"]) is type(result["other"]["mh"]) is itemfair.DifResult
    assert result.long_table.select("focal", "method", "item").n_unique() == 40
    assert result.history.columns[:2] == ["focal", "method"]
    for method in ("mh", "gmh"):
        alone = itemfair.dif(study, method=method)
        assert result[method].table.equals(alone.table)
        assert result[method].omnibus.select(alone.omnibus.columns).equals(alone.omnibus)
    for label, part in result.results.items():
        pair = itemfair.dif(study.comparison(label), method="mh,gmh")
        assert part.table.equals(pair.table)
        assert result.table.filter(focal=label).drop("focal").equals(pair.table)
        assert part.study.focal == label
    assert (result.save(tmp_path) / "4-other-gmh-report.html").exists()


def test_what_belongs_to_one_comparison_is_never_taken_from_the_first(frame):
    study = reload(frame, reference="reference", focal=FOCAL)
    result = itemfair.analyze(study)
    for name in ("anchors", "sentences", "settings", "test_level", "matching"):
        with pytest.raises(InputError, match=r"result\['<b>'\]"):
            getattr(result, name)
        assert getattr(result["other"], name)
    with pytest.raises(InputError, match="several focal groups"):
        _ = study.focal
    with pytest.raises(KeyError, match="no scale, focal group or method"):
        result["reference"]
    notices = itemfair.dif(study, method="mh").notices
    assert {each.values["focal"] for each in notices if each.code == "purified"} == {*FOCAL}


def test_a_criterion_without_p_values_is_refused_for_several_groups(frame):
    study = itemfair.load(frame, items="Q*", group="group", reference="reference", focal=FOCAL)
    with pytest.raises(InputError, match="no p-values to combine"):
        itemfair.dif(study, method="areas", criterion="baseline")
