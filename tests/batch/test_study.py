import math
from pathlib import Path

import numpy as np
import pytest
from scipy.special import ndtr, ndtri

import itemfair
from itemfair.batch.spec import read_spec
from itemfair.batch.study import run_study
from itemfair.cli import main
from itemfair.execution import Execution
from itemfair.simulation.crossed import draw
from itemfair.simulation.planning import Trial, search

MH = {"method": "mh", "adjust": "none"}


def study(**content):
    return run_study(read_spec({"format": 1, "dif": MH, **content}), Execution(workers=1))


def test_format_1_gives_a_row_for_each_cell_and_method_and_its_plots(tmp_path, capsys):
    spec = Path(__file__).parent / "fixtures/format-1-study.toml"
    assert main(["simulate", str(spec), "--out", str(tmp_path), "--workers", "1"]) == 0
    assert "Biased items found" in capsys.readouterr().out
    assert (tmp_path / "rates.csv").read_text().count(",power,") == 2 * 3 * 3
    assert sorted(path.name for path in tmp_path.glob("*.png")) == ["false_flags.png", "power.png"]


def test_rates_and_errors_equal_those_counted_by_hand():
    cell = {"n_people": 400, "n_items": 10, "biased": 2, "confounded": 2}
    result = study(design=cell, replications=23, seed=3)
    by_hand = {"false_flags": [], "any_false_flag": [], "confounded_flagged": [], "power": []}
    for run in range(23):
        drawn = draw(cell, 3, run)
        flagged = itemfair.dif(drawn, **MH).table["flagged"].to_numpy()
        kind = drawn.truth["kind"].to_numpy()
        by_hand["false_flags"].append(flagged[kind == "clean"].mean())
        by_hand["any_false_flag"].append(flagged[kind == "clean"].any())
        by_hand["confounded_flagged"].append(flagged[kind == "confounded"].mean())
        by_hand["power"].append(flagged[kind == "biased"].mean())
    for measure, values in by_hand.items():
        found = result.table.filter(measure=measure).select("rate", "error", "replications").row(0)
        assert found == pytest.approx((np.mean(values), np.std(values, ddof=1) / 23**0.5, 23))
        assert 0 < found[0] < 1


def test_a_cell_does_not_depend_on_the_rest_of_the_design():
    alone = study(design={"biased": 2, "n_items": 8, "bias": 1.0}, replications=5)
    crossed = study(
        design={"bias": [0.2, 1], "n_items": 8, "biased": 2},
        dif=[{"method": "logistic"}, MH],
        replications=5,
    )
    part = crossed.table.filter(bias=1, method="dif mh").select(alone.table.columns)
    assert part.rows() == alone.table.rows()
    assert [line.get_ydata()[1] for line in crossed.plot().axes[0].lines] == (
        crossed.table.filter(bias=1, measure="power")["rate"].to_list()
    )


def test_a_method_that_refuses_a_cell_is_a_failure_and_not_a_clean_bill():
    design = {"n_people": 300, "n_items": 8, "covariates": [0, 2]}
    result = study(design=design, analyze={"procedure": "wu2017"}, replications=3)
    assert [
        "covariates = 0, analyze wu2017, 3 replications" in f.task for f in result.failures
    ] == [True]
    assert result.table.filter(covariates=0)["method"].unique().to_list() == ["dif mh"]
    assert result.table.filter(covariates=2)["method"].n_unique() == 2


@pytest.mark.parametrize("needed", [120, 900, 30_000])
@pytest.mark.parametrize("target", [0.5, 0.9])
def test_the_search_finds_the_size_at_which_a_z_test_has_the_power(needed, target):
    effect = (1.96 + ndtri(target)) / math.sqrt(needed)

    def exact(stage, n_people, replications):
        return Trial(stage, n_people, replications, ndtr(effect * n_people**0.5 - 1.96), 0, 0, 0)

    assert search(exact, target, 300)[-1].n_people == pytest.approx(needed, rel=0.09)


def test_a_bias_that_no_sample_shows_is_refused():
    with pytest.raises(itemfair.InputError, match="Even 204,800 people"):
        search(lambda stage, n, runs: Trial(stage, n, runs, 0.05, 0, 0, 0), 0.8, 100)


def test_a_planned_sample_has_its_power_in_other_simulated_studies(tmp_path, capsys):
    spec = tmp_path / "plan.toml"
    options = "--bias 0.8 --power 0.7 --focal-share 0.25 --method mh --options purify=none"
    design = "--design n_items=12 --replications 100 --workers 1"
    saving = ["--out", str(tmp_path / "plan-results"), "--save-spec", str(spec)]
    assert main(["plan", *options.split(), *design.split(), *saving]) == 0
    plan = itemfair.run(spec, workers=1)
    assert f"Plan for {plan.n_people:,} people" in capsys.readouterr().out
    assert plan.n_focal == round(plan.n_people / 4)
    sizes, found = {"n_reference": plan.n_reference, "n_focal": plan.n_focal}, []
    for seed in range(200):
        drawn = itemfair.simulate(**sizes, n_items=12, biased=2, bias=0.8, seed=seed)
        table = itemfair.dif(drawn, method="mh", purify="none").table
        found.append(table.filter(drawn.truth["biased"])["flagged"].mean())
    assert np.mean(found) == pytest.approx(0.7, abs=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"power": 80}, "power is 80"),
        ({"bias": 0}, "no biased item"),
        ({"design": {"n_people": 100}}, "design cannot set n_people"),
        ({"design": {"impact": [0, 1]}}, "one design"),
        ({"options": {"alfa": 0.1}}, "options: there is no key 'alfa'"),
    ],
)
def test_a_wrong_plan_is_refused(options, message):
    with pytest.raises(itemfair.InputError, match=message):
        itemfair.plan(**{"bias": 0.5, "method": "mh", "workers": 1, **options})
