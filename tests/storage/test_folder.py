import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import itemfair
from itemfair import InputError
from itemfair.storage.files import csv_writer, results_writer
from itemfair.storage.folder import MANIFEST, check_folder, write_folder


def texts(**contents):
    return {name: lambda path, text=text: path.write_text(text) for name, text in contents.items()}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_rerun_replaces_its_files_removes_stale_ones_and_keeps_the_rest(tmp_path):
    write_folder(tmp_path, texts(a="1", stale="1", edited="1"))
    (tmp_path / "edited").write_text("the panel's notes")
    (tmp_path / "foreign").write_text("mine")
    write_folder(tmp_path, texts(a="2", b="2"))
    found = contents(tmp_path)
    del found[MANIFEST]
    assert found == {"a": b"2", "b": b"2", "edited": b"the panel's notes", "foreign": b"mine"}


@pytest.mark.parametrize("name", ["edited", "foreign", "link", "folder"])
def test_nothing_is_written_over_what_is_someone_elses(tmp_path, name):
    out = write_folder(tmp_path / "out", texts(a="1", edited="1"))
    (out / "edited").write_text("changed")
    (out / "foreign").write_text("mine")
    (out / "link").symlink_to(tmp_path / "nowhere")
    (out / "folder").mkdir()
    with pytest.raises(InputError, match=name):
        write_folder(out, texts(a="2", **{name: "2"}))
    assert [(out / each).read_text() for each in ("a", "edited", "foreign")] == [
        *("1", "changed", "mine")
    ]
    assert not (tmp_path / "nowhere").exists()


def test_an_input_is_neither_replaced_nor_removed_though_itemfair_wrote_it(tmp_path):
    write_folder(tmp_path, texts(data="1"))
    inputs = [str(tmp_path / "data")]
    with pytest.raises(InputError, match="is an input"):
        write_folder(tmp_path, texts(data="2"), inputs=inputs)
    write_folder(tmp_path, texts(a="2"), inputs=inputs)
    assert (tmp_path / "data").read_text() == "1"


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(28, "No space left"), InputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_writer_changes_nothing(tmp_path, failure, raised):
    def fail(path):
        path.write_text("half")
        raise failure

    before = contents(write_folder(tmp_path / "old", texts(a="1", b="1")))
    for folder in ("old", "new/deep"):
        with pytest.raises(raised):
            write_folder(tmp_path / folder, texts(a="2") | {"b": fail})
    assert contents(tmp_path / "old") == before
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("failing_move", range(5))
def test_a_file_that_cannot_be_moved_restores_the_earlier_result(
    tmp_path, monkeypatch, failing_move
):
    before = contents(write_folder(tmp_path, texts(a="1", b="1")))
    replace, moves = Path.replace, iter(range(100))

    def locked(source, destination):
        if next(moves) == failing_move:
            raise PermissionError(13, "The file is open in another program")
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(InputError, match="Nothing was changed"):
        write_folder(tmp_path, texts(a="2", c="2"))
    assert contents(tmp_path) == before


def test_a_file_as_the_folder_and_a_damaged_manifest_are_refused(tmp_path):
    (tmp_path / MANIFEST).write_text("[1")
    with pytest.raises(InputError, match="is a file"):
        write_folder(tmp_path / MANIFEST, texts(a="1"))
    with pytest.raises(InputError, match="not a list of files"):
        write_folder(tmp_path, texts(a="1"))


def test_formulas_in_a_csv_file_become_text_and_numbers_stay_numbers(tmp_path):
    formulas = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "-1+2"]
    harmless = ["Q-1", "-1", "-2.5", 'a,"b"', "é"]
    table = pl.DataFrame({"=name": formulas + harmless, "x": [-1.5] * 11 + [np.nan]})
    csv_writer(table)(path := tmp_path / "table.csv")
    read = pl.read_csv(path)
    assert read["'=name"].to_list() == [f"'{text}" for text in formulas] + harmless
    assert read["x"].to_list() == [-1.5] * 11 + [None]
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")


def test_a_formula_after_a_semicolon_becomes_text(tmp_path):
    csv_writer(pl.DataFrame({"item": ["a;=1+1;", "a; b"]}))(path := tmp_path / "table.csv")
    assert pl.read_csv(path)["item"].to_list() == ["a;'=1+1;", "a; b"]


def test_results_are_strict_json(tmp_path):
    content = {"table": pl.DataFrame({"x": [np.nan, -np.inf]}), "n": np.int64(3)}
    results_writer("dif", {"alpha": 0.05}, content)(tmp_path / "results.json")
    saved = json.loads((tmp_path / "results.json").read_text(), parse_constant=pytest.fail)
    assert (saved["table"], saved["n"]) == ([{"x": None}, {"x": "-inf"}], 3)


@pytest.mark.parametrize("name", ["review.xlsx", "new"])
def test_a_file_saved_while_the_run_writes_is_not_overwritten(tmp_path, name):
    def write_while_the_panel_saves(path):
        path.write_text("2")
        (tmp_path / name).write_text("the panel's notes")

    before = contents(write_folder(tmp_path, texts(**{"a": "1", "review.xlsx": "1"})))
    with pytest.raises(InputError, match=name):
        write_folder(
            tmp_path, texts(**{"review.xlsx": "2", "new": "2"}) | {"a": write_while_the_panel_saves}
        )
    assert contents(tmp_path) == before | {name: b"the panel's notes"}


def test_a_file_saved_just_before_it_is_moved_is_put_back(tmp_path, monkeypatch):
    write_folder(tmp_path, texts(a="1"))
    replace = Path.replace

    def edited_first(source, destination):
        if source == tmp_path / "a":
            source.write_text("the panel's notes")
        return replace(source, destination)

    monkeypatch.setattr(Path, "replace", edited_first)
    with pytest.raises(InputError, match="edited"):
        write_folder(tmp_path, texts(a="2"))
    assert (tmp_path / "a").read_text() == "the panel's notes"


def test_no_kill_leaves_a_folder_that_looks_whole_and_the_next_run_clears_up(tmp_path, monkeypatch):
    names = ["results.json", "items.csv", "matching.csv", "1-a-results.json", "plot.svg"]
    folder, replace, kills = tmp_path / "out", Path.replace, []
    write_folder(folder, texts(**dict.fromkeys(names, "1")))

    def as_if_killed(source, destination):
        kills.append(shutil.copytree(folder, tmp_path / str(len(kills))))
        return replace(source, destination)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_if_killed)
        write_folder(folder, texts(**dict.fromkeys(names, "2")))
    assert len(kills) == 11
    for killed in kills:
        found = {path.name: path.read_text() for path in killed.glob("[!.]*")}
        assert len(set(found.values())) <= 1
        assert "results.json" not in found or len(found) == len(names)
        assert list(killed.glob(".itemfair-*"))
        write_folder(killed, texts(**dict.fromkeys(names, "3")))
        assert sorted(contents(killed)) == sorted([MANIFEST, *names])


def test_a_living_runs_folder_is_plain_and_is_not_cleared(tmp_path):
    def write(path):
        check_folder(tmp_path, [])
        (tmp_path / "plain").mkdir()
        assert path.parents[1].stat().st_mode == (tmp_path / "plain").stat().st_mode
        path.write_text("1")

    assert (write_folder(tmp_path, {"a": write}) / "a").read_text() == "1"


@pytest.mark.parametrize(
    "call",
    [
        lambda closed: write_folder(closed / "out", texts(a="1")),
        lambda closed: itemfair.read(closed / "results.json"),
        lambda closed: itemfair.load(closed / "a.csv", items="Q*", group="g"),
        lambda closed: itemfair.validate(cells="822-null", checkpoint=closed / "out"),
    ],
)
def test_a_folder_that_cannot_be_entered_is_named(call, tmp_path, monkeypatch):
    # Permissions do not bind an administrator, who may be the one that runs the tests.
    closed, stat = tmp_path / "closed", Path.stat

    def denied(path, **options):
        if closed in path.parents:
            raise PermissionError(13, "Permission denied", str(path))
        return stat(path, **options)

    monkeypatch.setattr(Path, "stat", denied)
    with pytest.raises(InputError, match=r"closed.*Permission denied"):
        call(closed)
