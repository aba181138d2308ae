import json

import numpy as np
import polars as pl
import pytest

import itemfair
from itemfair.cli import main
from itemfair.detection.parametric.area_baseline import baseline_criterion, draw_sample
from itemfair.detection.parametric.area_comparison import BILOG_PRIORS
from itemfair.detection.parametric.group_fits import GroupSample
from itemfair.simulation.miller_oshima import (
    PROCEDURES,
    Replication,
    as_study,
    flag_in_two_stages,
)
from itemfair.simulation.miller_oshima_published import TABLE_1
from itemfair.simulation.miller_oshima_tables import summarise


@pytest.mark.parametrize("index", TABLE_1)
def test_the_criterion_follows_from_mean_and_sd_as_in_the_papers_table(index):
    mean, sd, criterion = TABLE_1[index]
    values = mean + sd * np.array([-1, 0, 1])
    assert baseline_criterion(values) == pytest.approx(criterion, abs=0.015)


def test_the_study_flags_what_dif_flags():
    rng = np.random.default_rng(0)
    parameters = np.column_stack([rng.uniform(1, 3, 30), rng.normal(size=30)])
    shifted = parameters - np.outer(np.arange(30) < 12, [0, 0.6])
    samples = draw_sample(parameters, 1000, rng), draw_sample(shifted, 1000, rng)
    study = as_study(*samples)
    areas = itemfair.dif(study, method="areas", criterion="baseline").table
    mh = itemfair.dif(study, method="mh", purify="two-stage").history
    criteria = dict.fromkeys(PROCEDURES, areas["cutoff"][0])
    flags = flag_in_two_stages(*(GroupSample(each, BILOG_PRIORS) for each in samples), criteria)
    stages = np.array([1, 2]) @ flags[PROCEDURES.index("wusos")]
    assert stages.tolist() == areas["stage"].fill_null(0).to_list()
    assert 2 in stages
    assert flags[-1].any(axis=0).tolist() == mh["suspect"].to_numpy().reshape(2, -1).any(0).tolist()


def test_tables_give_means_and_errors_beside_the_papers_cells():
    counts = np.zeros((2, 24, 7, 2, 2), dtype=int)
    counts[:, 19, 4, 0] = [[10, 1], [14, 3]]
    tables = summarise([Replication(np.zeros((6, 3)), each) for each in counts])
    cell = tables.table2.filter(n_focal=300, bias="moderate", percent_biased=40, index="wssos")
    figures = cell.select(
        "stage_1", "stage_2", "total", "total_error", "published", "published_stage_2"
    )
    assert figures.row(0) == pytest.approx((12, 2, 14, 3, 16, 1))
    assert tables.table3["total"].sum() == 0
    found = tables.contrasts.filter(level="moderate bias", measure="% found")
    assert found["mean"][0] == pytest.approx(100 * 14 / 16 / 8 / 6)


def test_the_command_writes_tables_that_show_the_papers_trends(tmp_path, capsys):
    options = ["--replications", "2", "--workers", "1", "--out", str(tmp_path)]
    assert main(["replicate", "miller-oshima", *options]) == 0
    assert "Table 3" in capsys.readouterr().out
    assert (tmp_path / "replication.png").read_bytes().startswith(b"\x89PNG")
    assert len(json.loads((tmp_path / "results.json").read_text())["table2"]) == 24 * 7
    means = {row[1:3]: row[3] for row in pl.read_csv(tmp_path / "contrasts.csv").iter_rows()}
    assert means["moderate bias", "% found"] > means["small bias", "% found"] + 15
    assert means["1,000 + 300", "false positives"] > means["1,000 + 1,000", "false positives"]


@pytest.mark.parametrize(
    ("paper", "options"),
    [("wu", {}), ("miller-oshima", {"replications": 0}), ("miller-oshima", {"seed": -1})],
)
def test_wrong_options_are_refused(paper, options):
    with pytest.raises(itemfair.InputError):
        itemfair.replicate(paper, **options)
