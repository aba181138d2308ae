"""Bundles of items, and answer options."""

import json

import numpy as np
import polars as pl
import pytest
from helpers import reload

import itemfair
from itemfair import InputError
from itemfair.cli import main


@pytest.fixture(scope="module")
def study():
    return itemfair.simulate(3_000, 30, biased=6, bias=0.25, impact=0.6, covariates=2, seed=1)


def raw_answers(study, lure):
    """Wrong answers go to B, C or D by ability; on Q1, B draws the focal group by `lure` logits."""
    rng = np.random.default_rng(0)
    by_ability = np.outer(study.abilities, [0.5, 0, -0.5]) + np.array([0, 0, 0.5])
    pulls = rng.gumbel(size=(*study.responses.shape, 3)) + by_ability[:, None]
    pulls[:, 0, 0] += lure * study.is_focal
    letters = np.where(study.responses == 1, "A", np.array(list("BCD"))[pulls.argmax(axis=2)])
    return study.to_frame().with_columns(**dict(zip(study.items, letters.T, strict=True)))


def test_small_biases_add_up_in_a_bundle(study):
    slanted = study.truth.filter("biased")["item"].to_list()
    fair = study.truth.filter(~pl.col("biased"))["item"].to_list()[:6]
    result = itemfair.analyze(study, bundles={"slanted": slanted, "fair": fair})
    first, second = result.bundles.iter_rows(named=True)
    assert (first["verdict"], first["favours"]) == ("biased", "reference")
    assert abs(first["bias_effect"] - study.truth["bias_effect"].sum()) < 3 * first["bias_se"]
    assert second["verdict"] == "impact"
    own = result.table.filter(pl.col("item").is_in(fair))
    assert second["raw_effect"] == pytest.approx(own["raw_effect"].sum())
    assert "slanted" in str(result)


def test_fair_bundles_are_flagged_at_about_the_level_despite_impact():
    quarters = {f"part {k}": f"Q{5 * k + 1}:Q{5 * k + 5}" for k in range(4)}
    studies = (itemfair.simulate(2_000, 20, impact=0.8, covariates=0, seed=k) for k in range(40))
    p = pl.concat([itemfair.dif(each, bundles=quarters).bundles["p"] for each in studies])
    assert (p < 0.05).mean() < 0.09
    assert (p < 0.5).mean() > 0.3


def test_a_bundle_of_all_items_is_untestable(study):
    row = itemfair.analyze(study, bundles="all=Q*").bundles.row(0, named=True)
    assert (row["verdict"], row["note"]) == ("untestable", "fewer than 2 anchors lie outside it")


def test_bundles_reach_every_file_from_the_command_line(study, tmp_path):
    study.to_frame().write_csv(path := tmp_path / "answers.csv")
    roles = [
        "--items",
        "Q*",
        "--group",
        "group",
        "--focal",
        "focal",
        "--out",
        str(tmp_path / "out"),
    ]
    assert main(["dif", str(path), *roles, "--bundles", "a=Q1,Q2", "--bundles", "b=Q3:Q9"]) == 0
    assert pl.read_csv(tmp_path / "out" / "bundles.csv")["items"].to_list() == [2, 7]
    assert len(json.loads((tmp_path / "out" / "results.json").read_text())["bundles"]) == 2
    assert "Test of each bundle" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_wrong_bundles_are_refused(study):
    for bundles, message in [("Q1:Q3", "needs a name"), ({"a": "Q1,Q77"}, "no column 'Q77'")]:
        with pytest.raises(InputError, match=message):
            itemfair.dif(study, bundles=bundles)
    with pytest.raises(InputError, match="has no option bundles"):
        itemfair.dif(study, method="mh", bundles={"a": "Q1:Q3"})
    with pytest.raises(InputError, match="cannot use bundles"):
        itemfair.analyze(study, procedure="wu2017", bundles={"a": "Q1:Q3"})


def test_a_distractor_that_draws_one_group_is_found_and_the_others_are_not(study):
    table = itemfair.dif(reload(raw_answers(study, 1.5), key=["A"] * 30, distractors=True)).table
    options = table.filter(pl.col("item").str.contains(" vs "))
    assert options.filter(item="Q1: B vs D")["flagged", "favours"].row(0) == (True, "focal")
    others = options.filter(~pl.col("item").str.starts_with("Q1:"))
    assert others.height > 50
    assert (others["p"] < 0.05).mean() < 0.13
    np.testing.assert_allclose(table["effect"][:30], itemfair.dif(study).table["effect"], atol=0.02)


def test_distractors_need_raw_answers(study):
    with pytest.raises(InputError, match="key="):
        reload(study.to_frame(), distractors=True)
