"""A reader loses nothing, and ordinary files open."""

import bz2
import datetime
import gzip
import zipfile
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

from itemfair.data.reading import archives
from itemfair.data.reading.readers import sheet_names

ITEMS = pl.col("^Q.*$")
BACKGROUND = {"covariates": "age,region"}
R_FILES = Path(__file__).parent / "fixtures"


def with_comments(frame, path, comments):
    lines = frame.write_csv().splitlines()
    cells = {0: "comment"} | comments
    path.write_text("".join(f"{line},{cells.get(k, 'fine')}\n" for k, line in enumerate(lines)))
    return path


@pytest.mark.parametrize(
    "comments",
    [
        {250: '"too hard'},
        {250: '"too hard', 280: '"why'},
        {250: '"a', 251: 'b"'},
        {299: '"late'},
        {9: '"', 10: '"'},
    ],
)
def test_no_row_vanishes_behind_an_open_quote(comments, frame, refused, tmp_path):
    refused(
        with_comments(frame, tmp_path / "a.csv", comments), f"line {min(comments) + 1}", "quote"
    )


def test_a_comment_may_span_lines_hold_quotes_and_be_long(frame, load, assert_same, tmp_path):
    comments = {
        3: '"one, two,\nthree"',
        5: '"a\n' + "b, " * 9 + 'c"',
        9: '5" wide',
        20: "x" * 200_000,
    }
    assert_same(load(with_comments(frame, tmp_path / "a.csv", comments)), load(frame))


def workbook(path, frame, change=None):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for k, row in enumerate([frame.columns, *frame.rows()]):
            sheet.write_row(k, 0, row)
        if change:
            change(sheet)
    return path


def test_no_answer_in_a_workbook_becomes_a_blank(simulate, load, assert_same, tmp_path):
    frame = simulate(top=4)

    def name_zeros(sheet):
        for row, column in np.argwhere(frame.select(ITEMS).to_numpy() == 0):
            sheet.write(row + 1, column + 3, "None")

    path = workbook(tmp_path / "a.xlsx", frame, name_zeros)
    assert_same(load(path, order=["None", 1, 2, 3, 4]), load(frame))


def test_an_error_in_an_unused_cell_stops_nothing(frame, load, assert_same, tmp_path):
    frame = frame.with_columns(pl.col("age").round(3) + 0.001, note=1)
    path = workbook(
        tmp_path / "a.xlsx", frame, lambda s: s.write_formula(5, 9, "=x()", None, "#NAME?")
    )
    assert_same(load(path, decimal=",", **BACKGROUND), load(frame, **BACKGROUND))


def test_an_unused_date_beyond_the_calendar_stops_nothing(frame, load, assert_same, tmp_path):
    table = pd.DataFrame(frame.to_dict(as_series=False)).assign(day=99_999_999)
    pyreadstat.write_dta(table, tmp_path / "a.dta", variable_format={"day": "%td"})
    assert_same(load(tmp_path / "a.dta"), load(frame))
    dated = frame.with_columns(day=datetime.date(2020, 1, 1), pairs=pl.concat_list("Q1", "Q2"))
    assert_same(load(dated), load(frame))


@pytest.mark.parametrize("suffix", ["csv", "sav", "dta"])
@pytest.mark.parametrize("place", [b"caXe", b"naXve"])
def test_a_windows_byte_matters_only_in_a_column_that_is_used(
    place, suffix, frame, load, refused, tmp_path
):
    path, frame = tmp_path / f"a.{suffix}", frame.with_columns(note=pl.lit("naXve"))
    frame = frame.with_columns(pl.col("sex").replace("F", "Féminin"))
    if suffix == "csv":
        frame.with_columns(caXe=1).write_csv(path)
    else:
        getattr(pyreadstat, f"write_{suffix}")(frame, path, column_labels={"note": "caXe"})
    path.write_bytes(path.read_bytes().replace(place, place.replace(b"X", b"\xe9")))
    assert load(path, focal="Féminin").n_people == 300
    if place == b"naXve":
        refused(path, "note", "encoding=", focal="Féminin", covariates="note")


def test_statas_missing_values_can_be_named_with_their_dot(load, tmp_path):
    data = pd.DataFrame({"sex": list("FMFM"), "Q1": [1, "a", "b", 0], "Q2": [1, 0, 1, 0]})
    pyreadstat.write_dta(data, tmp_path / "a.dta", missing_user_values={"Q1": ["a", "b"]})
    assert load(tmp_path / "a.dta", omitted=".a").responses[:, 0].tolist() == [1, 0, -1, 0]


def test_a_declared_code_that_matches_nothing_is_reported(frame, load, put):
    options = {"omitted": [".a", "blank"], "missing": ["7,9", "age=99"]}
    found = load(put(frame, "Q1", 9), **options).notices
    assert [(n.severity, n.values["codes"]) for n in found if n.code == "unused_codes"] == [
        ("warning", [".a"]),
        ("info", ["7"]),
        ("info", ["99"]),
    ]


def zipped(path, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def aligned(frame):
    rows = [frame.columns, *frame.rows()]
    return "".join(" ".join(f"{cell:>10}" for cell in row) + " \n" for row in rows).encode()


def survey_export(frame, *rows):
    header, _, body = frame.write_csv().partition("\n")
    added = [",".join(row.format(name) for name in frame.columns) for row in rows]
    return "\n".join([header, *added, body]).encode()


FORMS = {
    "a.csv.gz": lambda f: gzip.compress(f.write_csv().encode()),
    "a.tsv.bz2": lambda f: bz2.compress(f.write_csv(separator="\t").encode()),
    "unicode.txt": lambda f: f.write_csv(separator="\t", line_terminator="\r\n").encode("utf-16"),
    "big-endian.csv": lambda f: ("\ufeff" + f.write_csv()).encode("utf-16-be"),
    "spaces.txt": lambda f: f.write_csv(separator=" ").encode(),
    "commas.dat": lambda f: f.write_csv(separator=" ", decimal_comma=True).encode(),
    "aligned.prn": aligned,
    "three.csv": lambda f: survey_export(f, "Wording of {}", '"{{""ImportId"":""{}""}}"'),
    "two.csv": lambda f: survey_export(f, "Response"),
}


@pytest.mark.parametrize("name", FORMS)
def test_ordinary_files_open(name, frame, load, assert_same, tmp_path):
    frame = frame.with_columns(pl.col("region").str.replace(" ", "-"))
    (tmp_path / name).write_bytes(FORMS[name](frame))
    assert_same(load(tmp_path / name, **BACKGROUND), load(frame, **BACKGROUND))


def test_headings_are_passed_over_in_a_workbook_but_a_person_is_not(
    frame, load, refused, assert_same, tmp_path
):
    path = workbook(
        tmp_path / "a.xlsx",
        frame,
        lambda s: s.write_row(1, 0, [f"About {c}" for c in frame.columns]),
    )
    assert_same(load(path, **BACKGROUND), load(frame[1:], **BACKGROUND))
    path = workbook(tmp_path / "a.xlsx", frame, lambda s: s.write_row(1, 1, ["absent"] * 8))
    refused(path, "'absent'")


def test_a_zip_file_opens_if_it_holds_one_table(
    frame, load, refused, assert_same, spss, tmp_path, monkeypatch
):
    members = {"data/a.sav": spss(frame).read_bytes(), "__MACOSX/._a.sav": "x", "README.txt": "x"}
    assert_same(load(zipped(tmp_path / "a.zip", **members)), load(frame))
    refused(
        zipped(tmp_path / "b.zip", **members, **{"b.csv": "x"}), "data/a.sav", "b.csv", "Unpack"
    )
    (tmp_path / "c.csv.gz").write_bytes(FORMS["a.csv.gz"](frame)[:-30])
    refused(tmp_path / "c.csv.gz", "cannot be read")
    monkeypatch.setattr(archives, "MAX_UNPACKED", 1_000)
    refused(tmp_path / "a.zip", "unpacks to more than")


@pytest.mark.parametrize("name", ["r.txt", "r.rds", "r.RData", "labelled.rds"])
def test_files_from_r(name, load, assert_same):
    assert_same(load(R_FILES / name, **BACKGROUND), load(R_FILES / "r.csv", **BACKGROUND))


def test_a_table_of_an_r_workspace_can_be_named(refused):
    assert sheet_names(R_FILES / "r.RData") == ["codebook", "d"]
    refused(R_FILES / "r.RData", "no column 'sex'", sheet="codebook")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.pdf", b"%PDF-1.7\n\xe2\xe3", "a PDF"),
        ("a.csv", b"%PDF-1.7\n\xe2\xe3", "a PDF"),
        ("a.xls", b"\r\n<HTML><table><tr><td>sex</td></tr></table>", "HTML"),
        ("a.xls", b"sex\tQ1\nF\t1\n", "plain text"),
        ("a.csv", b"$FL2@(#) SPSS", "ending .sav"),
        ("a.json", b'[{"sex": "F"}]', "JSON"),
        ("a.bin", bytes(range(256)), "neither text"),
        ("a.xls", b"<!-- export --><div><table></table></div>", "HTML"),
        ("a.docx", None, "Word"),
    ],
)
def test_any_other_file_is_refused_as_what_it_is(name, content, words, refused, tmp_path):
    (tmp_path / name).write_bytes(content) if content else docx.Document().save(tmp_path / name)
    refused(tmp_path / name, name, words)


@pytest.fixture
def strings(frame):
    def make(right, wrong, separator=""):
        answers = pl.concat_str(ITEMS.replace_strict({1: right, 0: wrong}), separator=separator)
        return frame.select("sex", answers=answers)

    return make


@pytest.mark.parametrize(
    ("symbols", "key"),
    [
        ("AB", ["A"] * 6),
        ("AB", "AAAAAA"),
        ("AB,", dict.fromkeys("uvwxyz", "A")),
        ("10", None),
        ("34", [3] * 6),
    ],
)
def test_a_string_of_answers_is_parted(symbols, key, strings, frame, load, assert_same, tmp_path):
    strings(*symbols).write_csv(tmp_path / "a.csv")
    assert_same(load(tmp_path / "a.csv", items="answers", key=key), load(frame))


def test_strings_of_answers_that_are_in_doubt(strings, load, refused, put):
    frame, options = (
        put(strings("A", "B"), "answers", "A.B AB", "ABA"),
        {"items": "answers", "key": "A" * 6},
    )
    refused(frame, "'ABA'", "row 2", "trailing", **options)
    study = load(frame, not_reached="trailing", **options)
    assert study.responses[:2].tolist() == [[1, -1, 0, -1, 1, 0], [1, 0, 1, -1, -1, -1]]
    refused(strings("A", "B"), "5 answers for 6 items", items="answers", key=["A"] * 5)
    refused(strings("1", "0").cast({"answers": pl.Int64}), "leading zeros", items="answers")
    assert load(strings("A", "B"), items="answers", key=["AAAAAB"]).items == ("answers",)


@pytest.mark.parametrize("top", [9, 10])
def test_scores_written_with_a_point_are_no_strings(top, simulate, load, assert_same, tmp_path):
    frame = simulate(top=top)
    frame.with_columns(ITEMS.cast(pl.Float64)).write_csv(tmp_path / "a.csv")
    assert_same(load(tmp_path / "a.csv"), load(frame))


def test_blanks_keep_their_place_in_a_string(strings, load, put, tmp_path):
    frame = put(strings("A", "B"), "answers", " BABAB", "A9BBBB", *["AB"] * 200)
    put(frame.with_columns(note=None), "note", "a, b").write_csv(tmp_path / "a.csv")
    options = {"items": "answers", "key": "A" * 6, "missing": {"answers": 9}}
    study = load(tmp_path / "a.csv", not_reached="trailing", **options)
    assert study.responses[:2].tolist() == [[-1, 0, 1, 0, 1, 0], [1, -1, 0, 0, 0, 0]]
    listed = put(strings("A", "B", ","), "answers", "A,,A,B,B,")
    assert load(listed, **options).responses[0].tolist() == [1, -1, 1, 0, 0, -1]


def test_an_open_quote_is_found_among_spaced_cells(frame, refused, tmp_path):
    path = with_comments(frame.select("sex", "Q1", "Q2"), tmp_path / "a.csv", {250: '"oops'})
    path.write_text(path.read_text().replace(",", ", "))
    refused(path, "line 251", "quote")


def test_a_tick_box_headed_by_its_answer_is_still_a_heading(frame, load, tmp_path):
    text = survey_export(frame.with_columns(device=pl.lit("Response")), "Response")
    (tmp_path / "a.csv").write_bytes(text)
    assert load(tmp_path / "a.csv").n_people == 300


def test_an_unused_column_of_a_frame_may_hold_anything(frame, load, refused):
    table = pd.DataFrame(frame.to_dict(as_series=False))
    table["odd"] = pd.Series(["a\udce9"] * 300, dtype=object)
    assert load(table).n_people == 300
    refused(table, "odd cannot be read", covariates="odd")


def test_a_sheet_is_refused_for_packed_text(frame, refused, tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(FORMS["a.csv.gz"](frame))
    refused(tmp_path / "a.csv.gz", "sheet is for workbooks", sheet="A")
