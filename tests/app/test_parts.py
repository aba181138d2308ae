import asyncio
import os
import sys
from inspect import signature

import polars as pl
import pytest
import xlsxwriter

import itemfair
from itemfair.app import fields
from itemfair.app.suggest import as_ranges, design_preset, item_sets
from itemfair.app.uploads import keep
from itemfair.app.worker import Worker
from itemfair.cli import main
from itemfair.data.reading.preview import preview
from itemfair.data.reading.readers import sheet_names


def test_without_the_extra_the_command_says_how_to_install_it(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "shiny", None)
    assert main(["app"]) == 2
    assert 'pip install ".[app]"' in capsys.readouterr().err


def test_every_option_of_load_has_a_field():
    assert set(signature(itemfair.load).parameters) - set(fields.FIELDS) == {"source"}


@pytest.mark.parametrize(
    ("options", "field", "words"),
    [
        ({"covariates": "age"}, "missing", "\u201cMissing codes\u201d set to age=997"),
        ({"where": "age ~ 3"}, "where", "cannot read"),
        ({"covariates": "Q1"}, "items", "both in items and in covariates"),
        ({"key": "A,B"}, "key", "2 answers for 3 items"),
    ],
)
def test_a_message_of_the_library_finds_its_field(options, field, words):
    columns = {"g": [0, 1] * 30, "age": [997, *[150 + k % 9 for k in range(59)]]}
    frame = pl.DataFrame(columns | {f"Q{k}": [0, 0, 1] * 20 for k in (1, 2, 3)})
    with pytest.raises(itemfair.InputError) as caught:
        itemfair.load(frame, items="Q*", group="g", focal=1, **options)
    assert fields.field_at_fault(caught.value, fields.FIELDS) == field
    assert words in caught.value.words(fields.as_label)


def test_a_workbook_is_previewed_and_its_items_are_suggested(tmp_path):
    columns = {"id": range(200), **{f"Q{k}": [0, 1] * 100 for k in range(1, 6)}}
    with xlsxwriter.Workbook(path := tmp_path / "test.xlsx") as book:
        book.add_worksheet("notes").write(0, 0, "Simulated")
        pl.DataFrame(columns | {"female": [0, 1, 1, None] * 50}).write_excel(book, worksheet="data")
    found = preview(path)
    assert sheet_names(path) == ["notes", "data"]
    assert found.first_rows[3] == ("3", "1", "1", "1", "1", "1", "")
    assert found.columns["female"].counts == {"0": 50, "1": 100}
    assert found.columns["id"].summary == "200 different values"
    assert item_sets(found.columns) == {"Q1 to Q5": ["Q1", "Q2", "Q3", "Q4", "Q5"]}


def test_a_range_is_used_only_where_the_library_reads_it_the_same():
    columns = ["Q1", "Q2", "Q3", "age", "Q4"]
    assert as_ranges(["Q1", "Q2", "Q3", "Q4"], columns) == ["Q1:Q3", "Q4"]
    for names in (["Q1", "Q10", "Q11"], ["a: b", "c, d", "e"]):
        assert as_ranges(names, [*names, "Q2"]) == names


def test_a_design_is_suggested_only_with_all_its_columns():
    assert design_preset(["totwgt", "JKZONE", "JKREP"]) == "timss"
    assert design_preset(["W_FSTUWT", *(f"W_FSTR{k}" for k in range(1, 81))]) == "pisa"
    assert design_preset(["TOTWGT", "JKZONE"]) is None


def test_an_upload_stays_in_its_folder_and_never_shares_a_name(tmp_path):
    (upload := tmp_path / "0.csv").touch()
    kept = keep(str(upload), "..\\../key.csv", tmp_path, [])
    assert (kept.name, kept.parent.parent) == ("key.csv", tmp_path)
    upload.touch()
    with pytest.raises(itemfair.InputError, match="Rename"):
        keep(str(upload), "key.csv", tmp_path, [kept])
    assert not upload.exists()


def test_a_worker_that_dies_is_reported_and_replaced(tmp_path):
    class Dies:
        def __reduce__(self):
            return os._exit, (1,)

    worker = Worker(tmp_path)
    with pytest.raises(itemfair.ItemfairError, match="broke off"):
        asyncio.run(worker.run(Dies(), None))
    assert asyncio.run(worker.run(callable, None)) is True
    worker.stop()
