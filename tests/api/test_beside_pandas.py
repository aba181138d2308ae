"""Frames, indexes, axes and notebooks, as their users expect them."""

import io
import subprocess
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
from helpers import reload
from matplotlib.figure import Figure
from report.report_cases import analysed, hostile_study

import itemfair
from itemfair import InputError

SAVED = Path(__file__).parents[1] / "storage" / "fixtures" / "format-1"


@pytest.fixture(scope="module")
def frame():
    study = itemfair.simulate(600, 6, covariates=2, seed=1)
    return pd.DataFrame(study.to_frame().to_dict(as_series=False)).assign(w=1.5)


def every_result():
    study = analysed().study
    fresh = [analysed(), itemfair.dif(study), itemfair.match(study), itemfair.calibrate(study)]
    return fresh + [itemfair.read(folder) for folder in sorted(SAVED.iterdir())]


def test_every_result_has_a_short_repr_a_notebook_view_and_a_pandas_frame():
    for result in every_result():
        assert len(repr(result)) < 200 < len(str(result))
        assert repr(result).isprintable()
        assert "<table>" in result._repr_html_()
        table = getattr(result, result.TABLES[0])
        assert list(result.to_pandas().columns) == table.columns
        assert result.to_pandas().isna().sum().tolist() == list(table.null_count().row(0))


def test_flags_and_counts_with_blanks_keep_their_types(frame):
    result = itemfair.dif(reload(frame.assign(Q1=1)), method="mh")
    table = result.to_pandas()
    assert (table["flagged"].dtype, table["stage"].dtype) == ("boolean", "Int64")
    assert table["p"].iloc[1:].tolist() == result.table["p"][1:].to_list()
    assert len(result.to_pandas("history")) == result.history.height
    with pytest.raises(InputError, match="no table of bundles"):
        result.to_pandas("bundles")


def test_to_pandas_needs_no_pyarrow():
    script = f"""
import sys
sys.modules["pyarrow"] = None
import itemfair
assert itemfair.read({str(SAVED / "analyze")!r}).to_pandas()["item"][0] == "Q1"
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_named_index_can_be_the_id(frame):
    indexed = frame.set_axis(pd.Index([f"p{k}" for k in frame.index], name="QID"))
    study = reload(indexed, items="Q1:Q6", id="QID")
    assert itemfair.match(study).people["id"].to_list() == indexed.index.tolist()
    assert reload(indexed).items == study.items
    assert list(indexed.columns) == list(frame.columns)

    background = indexed[["x1", "x2"]].iloc[::-1]
    answers = indexed.drop(columns=["x1", "x2"]).set_index("group", append=True)
    joined = reload(answers, items="Q1:Q6", id="qid", background=background)
    assert (joined.covariates[0].values == study.covariates[0].values).all()
    assert (joined.groups == study.groups).all()


@pytest.mark.parametrize("to_series", [lambda s: s, lambda s: pl.Series(s.name, s.tolist())])
def test_a_series_for_a_name_is_refused_as_what_it_is(frame, to_series):
    study, x1 = reload(frame), to_series(frame["x1"])
    calls = {
        "group": lambda: reload(frame, group=to_series(frame["group"])),
        "weights": lambda: reload(frame, weights=to_series(frame["w"])),
        "where": lambda: reload(frame, where=to_series(frame["x1"] > 0)),
        "covariates": lambda: reload(frame, covariates=[x1, "x2"]),
        "categorical": lambda: reload(frame, categorical=x1),
        "score": lambda: itemfair.dif(study, method="mh", score=x1),
        "exact": lambda: itemfair.match(study, exact=x1),
    }
    for option, call in calls.items():
        with pytest.raises(InputError, match=r"given a Series.*give its name") as caught:
            call()
        assert caught.value.option == option


def test_an_array_for_a_name_is_refused_too_and_a_misspelt_name_in_one_is_named(frame):
    with pytest.raises(
        InputError, match="weights takes the names of columns, and was given an arr"
    ):
        reload(frame, weights=frame["w"].to_numpy())
    for names in (pd.Series(["Q1", "Q22"]), pd.Series(["Q1", "Q22"]).to_numpy(str)):
        with pytest.raises(InputError, match="there is no column 'Q22'"):
            reload(frame, items=names)
    assert reload(frame, group=pd.Series(["group"])).group == "group"


def test_a_series_of_names_or_of_sets_is_welcome(frame):
    study = reload(frame, items=pd.Series(["Q1", "q2", "Q3:Q4"]), covariates=frame.columns[1:3])
    assert study.items == ("Q1", "Q2", "Q3", "Q4")
    assert itemfair.match(study, sets=pd.Series(frame.index // 20)).sets.max() == 29


def drawings():
    result, study = analysed(), analysed().study
    names = ("effects", "dif-bias", "gap", "balance", "Q1", "test", "propensity")
    return [
        *((lambda name=name, **ax: result.plot(name, **ax)) for name in names),
        itemfair.match(study).plot,
        itemfair.calibrate(study).plot,
        itemfair.dif(study, method="mh,std").plot,
        itemfair.dif(hostile_study(), method="mh").plot,
        itemfair.read(SAVED / "simulate").plot,
        itemfair.read(SAVED / "replication").plot,
    ]


@pytest.mark.filterwarnings("ignore:Glyph")
def test_every_plot_draws_in_the_place_of_given_axes_and_nowhere_else():
    def lines(figure):
        drawn = (each for axes in figure.axes for each in (*axes.lines, *axes.patches))
        return [each.get_path().vertices.tobytes() for each in drawn]

    for draw in drawings():
        figure = Figure(figsize=(16, 8))
        other, mine = figure.subplots(1, 2)
        assert draw(ax=mine) is figure
        assert lines(figure) == lines(draw()) != []
        assert not (other.has_data() or figure.legends or figure.texts)
        assert all(axes.get_position().x0 >= 0.5 for axes in figure.axes[1:])
        figure.savefig(io.BytesIO(), format="svg")


def test_what_is_no_axes_is_refused():
    with pytest.raises(InputError, match="Axes"):
        analysed().plot(ax=Figure())
