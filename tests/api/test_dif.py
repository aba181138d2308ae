import io
import json
import pickle

import polars as pl
import pytest
from detection.dif_cases import simulated, study_of

import itemfair
from itemfair.cli import main

COLUMNS = (
    "item n_reference n_focal statistic df p p_adjusted effect effect_se size flagged favours note"
)


@pytest.mark.parametrize("method", ["mh", "logistic", "areas"])
def test_a_result_has_the_fixed_columns_and_survives_pickling_and_saving(method, tmp_path):
    result = pickle.loads(pickle.dumps(itemfair.dif(simulated(biased=2), method=method)))
    assert set(COLUMNS.split()) <= set(result.table.columns)
    folder = result.save(tmp_path / "out")
    assert pl.read_csv(folder / "items.csv")["p"].to_list() == result.table["p"].to_list()
    assert pl.read_csv(folder / "history.csv").shape == result.history.shape
    saved = json.loads((folder / "results.json").read_text())
    assert saved["settings"]["method"] == method
    assert saved["anchors"] == list(result.anchors)


def test_names_stay_text(tmp_path):
    study = simulated(n_items=4)
    names = ["=SUM(A1)", "<script>", r"$\nosuch_1$", "[red]x"]
    result = itemfair.dif(study_of(study.responses, study.is_focal, names), method="mh")
    assert all(name in str(result) for name in names)
    assert "<script>" not in result._repr_html_()
    assert pl.read_csv(result.save(tmp_path) / "items.csv")["item"][0] == "'=SUM(A1)"
    for figure in (result.plot(), result.plot(names[2])):
        figure.savefig(io.BytesIO())


def test_a_frame_in_place_of_a_study_is_refused():
    with pytest.raises(itemfair.InputError, match=r"itemfair\.load"):
        itemfair.dif(simulated().to_frame())


def test_the_command_gives_the_librarys_result_and_refuses_cleanly(tmp_path, capsys):
    study = simulated(biased=2)
    study.to_frame().write_csv(tmp_path / "data.csv")
    arguments = ["dif", str(tmp_path / "data.csv"), "--items", "Q*", "--group", "group"]
    arguments += ["--focal", "focal", "--method", "logistic", "--anchors", "Q1,Q2,Q5:Q9"]
    assert main([*arguments, "--index", "ua", "--out", str(tmp_path / "out")]) == 2
    assert "no option --index" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()

    assert main([*arguments, "--test", "uniform", "--out", str(tmp_path / "out")]) == 0
    expected = itemfair.dif(study, method="logistic", test="uniform", anchors="Q1,Q2,Q5:Q9")
    assert pl.read_csv(tmp_path / "out/items.csv")["p"].to_list() == expected.table["p"].to_list()
    assert "Logistic regression" in capsys.readouterr().out
