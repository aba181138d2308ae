import shutil
from html.parser import HTMLParser
from pathlib import Path

import polars as pl
import pyreadstat
from batch.batch_cases import LOAD, people, write_spec
from helpers import assert_same_numbers

import itemfair
from itemfair.cli import main
from itemfair.data.reading import layout

FIXTURES = Path(__file__).parent / "fixtures"


def run(spec, **options):
    return itemfair.run(spec, workers=1, **options)


def assert_rows_are(rows, single):
    assert_same_numbers(single.table, rows, atol=1e-9)


def test_format_1_gives_the_numbers_of_single_calls_and_reads_each_file_once(tmp_path, monkeypatch):
    (tmp_path / "forms").mkdir()
    for seed, name in enumerate(["a1", "a2", "b"]):
        people(seed).write_csv(tmp_path / "forms" / f"{name}.csv")
    read, read_table = [], layout.read_table
    monkeypatch.setattr(
        layout, "read_table", lambda path, *a, **k: read.append(path) or read_table(path, *a, **k)
    )
    result = run(shutil.copy(FIXTURES / "format-1.toml", tmp_path))
    assert [path.name for path in read] == ["a1.csv", "a2.csv", "b.csv"]
    assert not result.failures
    assert result.analyses.height == 3 * 2 * 2 * 2
    assert pl.read_csv(tmp_path / "results" / "items.csv").height == 8 * (8 + 8 + 6)

    chosen = {"items": "Q1:Q6", "group": "sex", "focal": "F", "reference": "M", "covariates": "x*"}
    study = itemfair.load(tmp_path / "forms/b.csv", where="x1 > -2 and country = NZL", **chosen)
    rows = result.table.filter(file="Form B", country="NZL", comparison="sex: F against M")
    assert_rows_are(rows.filter(analysis="MH"), itemfair.dif(study, method="mh", alpha=0.01))
    paper = itemfair.analyze(study, procedure="wu2017", balance="strata", n_strata=5)
    assert_rows_are(rows.filter(method="wu2017"), paper)

    # A row of matching.csv still points at its person in the whole file.
    last = result.analyses.filter(file="Form B", country="NZL", analysis="analyze wu2017")[-1]
    saved = pl.read_csv(result.folder / last["folder"].item() / "matching.csv")
    placed = saved.select("row", "set").drop_nulls()
    assert placed.equals(paper.matching.people.select("row", "set").drop_nulls())


def test_parts_keep_the_labels_and_missing_codes_of_an_spss_file(tmp_path):
    frame = people().with_columns(
        pl.col("country").replace_strict({"NZL": 554.0, "CHL": 152.0}),
        pl.col("group").replace_strict({"reference": 1.0, "focal": 2.0}),
        Q1=pl.when(pl.col("x1") > 1).then(9.0).otherwise("Q1"),
        id=pl.int_range(pl.len()).over("country"),
    )
    labels = {"country": {554: "New Zealand", 152: "Chile"}, "group": {1: "en", 2: "fr"}}
    path = tmp_path / "a.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels=labels, missing_ranges={"Q1": [9]})
    load = LOAD | {"focal": "fr", "id": "id"}
    result = run(write_spec(tmp_path, files="a.sav", by="country", load=load, dif={}))
    single = itemfair.dif(itemfair.load(path, where="country = Chile", **load))
    assert single.table["n_focal"][0] < single.table["n_focal"][1]
    assert_rows_are(result.table.filter(country="Chile"), single)


def test_a_long_file_with_a_background_file_is_split_by_person(tmp_path):
    frame = people().with_row_index("id")
    long = frame.unpivot(pl.selectors.starts_with("Q"), index="id")
    long.write_csv(tmp_path / "a.csv")
    frame.select("id", "group", "country").write_csv(tmp_path / "b.csv")
    load = {"group": "group", "focal": "focal", "id": "id", "long": "variable,value"}
    result = run(write_spec(tmp_path, by="country", load=load | {"background": "b.csv"}))
    single = itemfair.dif(itemfair.load(frame.filter(country="NZL"), **LOAD), method="mh")
    assert_rows_are(result.table.filter(country="NZL"), single)


def test_several_focal_groups_have_a_row_each(tmp_path):
    people().write_csv(tmp_path / "a.csv")
    load = {"items": "Q*", "group": "sex", "focal": ["F", "X"], "reference": "M"}
    result = run(write_spec(tmp_path, load=load, dif=[{"method": "mh"}, {"method": "logistic"}]))
    assert result.table.height == 2 * 2 * 8
    single = itemfair.load(tmp_path / "a.csv", **load | {"focal": "X"})
    rows = result.table.filter(focal="X", method="logistic")
    assert_rows_are(rows, itemfair.dif(single, method="logistic"))


def test_a_second_run_redoes_only_what_changed(tmp_path, monkeypatch):
    people(0).write_csv(tmp_path / "a.csv")
    people(1).write_csv(tmp_path / "b.csv")
    key = pl.DataFrame({"item": [f"Q{k}" for k in range(1, 9)], "key": 1})
    key.write_csv(tmp_path / "key.csv")
    content = {"files": ["a.csv", {"path": "b.csv", "key": "key.csv"}], "by": "country"}
    spec = write_spec(tmp_path, **content)
    first, again = run(spec), run(spec)
    assert (first.resumed, again.resumed) == (0, 4)
    assert again.table.equals(first.table)

    people(2).write_csv(tmp_path / "a.csv")
    assert run(spec).resumed == 2
    key.with_columns(key=0).write_csv(tmp_path / "key.csv")
    changed = run(spec)
    assert changed.resumed == 2
    assert changed.table.equals(run(spec, out=tmp_path / "fresh").table)
    assert not changed.table.filter(file="b.csv").equals(first.table.filter(file="b.csv"))

    (changed.folder / changed.analyses["folder"][0] / "items.csv").unlink()
    assert run(spec).resumed == 3
    monkeypatch.setattr(itemfair, "__version__", "99")
    assert run(spec).resumed == 0
    assert run(write_spec(tmp_path, **content, dif={"method": "mh", "alpha": 0.2})).resumed == 0


def test_outdated_results_go_but_a_file_that_someone_edited_stays(tmp_path):
    people().write_csv(tmp_path / "a.csv")
    first = run(write_spec(tmp_path, by="country"))
    edited, untouched = (first.folder / name for name in first.analyses["folder"])
    (edited / "items.csv").write_text("the panel's notes")
    result = run(write_spec(tmp_path, by="country", dif={"method": "mh", "alpha": 0.2}))
    assert "has been edited since" in result.failures[0].message
    run(write_spec(tmp_path))
    assert not untouched.exists()
    assert [path.read_text() for path in edited.iterdir()] == ["the panel's notes"]


def test_failures_are_reported_the_rest_finish_and_the_status_is_1(tmp_path, capsys):
    frame = people(countries=["NZL", "CHL", ""])
    frame.filter((pl.col("country") == "NZL") | (pl.col("group") == "focal")).write_csv(
        tmp_path / "a.csv"
    )
    spec = write_spec(tmp_path, files=["gone.csv", "a.csv"], by="country")
    assert main(["run", str(spec), "--workers", "1"]) == 1
    printed = capsys.readouterr()
    assert "gone.csv: There is no file" in printed.err
    assert "a.csv, CHL, group: focal, dif mh: group has focal" in printed.err
    assert "whose country is blank" in printed.out
    assert set(pl.read_csv(tmp_path / "spec-results/items.csv")["country"]) == {"NZL"}
    assert "There is no file gone.csv" in (tmp_path / "spec-results/index.html").read_text()
    assert str(tmp_path) not in (tmp_path / "spec-results/results.json").read_text()


def test_an_option_that_fails_everywhere_is_wrong_input_and_writes_nothing(tmp_path, capsys):
    people().write_csv(tmp_path / "a.csv")
    assert main(["run", str(write_spec(tmp_path, dif={"method": "mhh"})), "--workers", "1"]) == 2
    assert "method cannot be 'mhh'" in capsys.readouterr().err
    assert not (tmp_path / "spec-results").exists()


def test_labels_stay_text_in_the_index_the_table_and_folder_names(tmp_path):
    labels = ["<script>alert(1)</script>", "../../up", "=1+1", "中国", "日本"]
    people(countries=labels).write_csv(tmp_path / "a.csv")
    result = run(write_spec(tmp_path, by="country"))
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "a.csv",
        "spec-results",
        "spec.toml",
    ]
    assert len(list((result.folder / "analyses").iterdir())) == len(labels)
    assert "'=1+1" in pl.read_csv(result.folder / "items.csv")["country"]

    tags, texts, page = [], [], HTMLParser()
    page.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    page.handle_data = texts.append
    page.feed((result.folder / "index.html").read_text(encoding="utf-8"))
    assert set(labels) <= set(texts)
    assert "script" not in dict(tags)
    links = [attributes["href"] for tag, attributes in tags if tag == "a"]
    assert len(links) == 2 + len(labels)
    assert all((result.folder / link).is_file() for link in links)


def test_an_interruption_gives_the_status_130(tmp_path, monkeypatch, capsys):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    people().write_csv(tmp_path / "a.csv")
    monkeypatch.setattr("itemfair.batch.run.run_analyses", interrupt)
    monkeypatch.setattr("itemfair.data.load.read_people", interrupt)
    assert main(["run", str(write_spec(tmp_path))]) == 130
    assert main(["dif", str(tmp_path / "a.csv"), "--items", "Q*", "--group", "group"]) == 130
    assert capsys.readouterr().err.count("Interrupted") == 2
