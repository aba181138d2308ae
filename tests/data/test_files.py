import hashlib
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

BACKGROUND = {"covariates": "age,region"}


def _lines(text, change):
    return "\n".join(change(text.splitlines())) + "\n"


SAVED_AS = {
    "windows": lambda t: "\ufeff" + t.replace("\n", "\r\n"),
    "old mac": lambda t: t.replace("\n", "\r"),
    "tabs": lambda t: t.replace(",", "\t"),
    "bars": lambda t: t.replace(",", "|"),
    "decimal comma": lambda t: t.replace(",", ";").replace(".", ","),
    "title rows": lambda t: "Results, spring term\n\nsex,all\n" + t,
    "separator line": lambda t: "sep=;\n" + t.replace(",", ";"),
    "empty rows": lambda t: _lines(t, lambda r: [*r[:3], "", "  ", *r[3:], ",,,,,,,,", ""]),
    "spaces": lambda t: t.replace(",", " , "),
    "spaced quotes": lambda t: _lines(t, lambda r: ['"' + x.replace(",", '", "') + '"' for x in r]),
    "header case": lambda t: _lines(t, lambda r: [r[0].swapcase(), *r[1:]]),
    "trailing separator": lambda t: _lines(t, lambda r: [r[0], *(x + "," for x in r[1:])]),
    "whole numbers with a point": lambda t: t.replace(",1\n", ",1.0\n"),
    "total row": lambda t: t + ",4200.5,Total,150,150,150,150,150,150\n",
    "no-break space": lambda t: t.replace("North East", "north\u00a0east", 1),
}


@pytest.mark.parametrize("style", SAVED_AS)
def test_a_csv_reads_the_same_however_it_was_saved(style, frame, load, assert_same, tmp_path):
    path = tmp_path / "answers [1].CSV"
    path.write_bytes(SAVED_AS[style](frame.write_csv()).encode())
    assert_same(load(path, **BACKGROUND), load(frame, **BACKGROUND))


@pytest.mark.parametrize("blank", ["", "NA", "n/a", "NaN", ".", "#N/A", " ", "NULL"])
def test_spellings_of_a_blank(blank, frame, load, put, assert_same, tmp_path):
    blanked = put(put(frame, "Q6", None), "age", None)
    blanked.write_csv(tmp_path / "a.csv", null_value=blank)
    assert_same(load(tmp_path / "a.csv", **BACKGROUND), load(blanked, **BACKGROUND))


@pytest.mark.parametrize(
    ("separator", "cells", "options", "expected"),
    [
        (",", ["1,234.5", "2,000", "12"], {}, [1234.5, 2000, 12]),
        (";", ["1.234,5", "2.000", "12"], {}, [1234.5, 2000, 12]),
        (";", ["1\u00a0234,5", "\u22122,5", "1,5e1"], {}, [1234.5, -2.5, 15]),
        (",", ["1.234", "2.000", "12"], {}, [1.234, 2, 12]),
        (",", ["1,234", "2,000", "12"], {"decimal": "."}, [1234, 2000, 12]),
        (",", ["1,234", "2,000", "12"], {"decimal": ","}, [1.234, 2, 12]),
        (",", ["1,234", "2,000", "12"], {}, None),
        (";", ["1.234", "2.000", "12"], {}, None),
    ],
)
def test_decimal_and_thousands_marks(
    separator, cells, options, expected, frame, load, refused, tmp_path
):
    path = tmp_path / "a.csv"
    frame.with_columns(age=pl.Series(cells * 100)).write_csv(path, separator=separator)
    if expected is None:
        refused(path, "age", "decimal=", covariates="age")
    else:
        assert load(path, covariates="age", **options).covariates[0].values[:3].tolist() == expected


def test_another_encoding_must_be_named(frame, load, refused, tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(frame.write_csv().replace("F,", "Féminin,").encode("cp1252"))
    refused(path, "UTF-8", "encoding=")
    assert load(path, focal="féminin", encoding="cp1252").focal == "Féminin"


@pytest.mark.parametrize(
    "row", ["F,14,South,1,0,1,1,0", "F,14,South,1,0,1,1,0,1,1", '"F,14,South,1,0,1,1,0,1']
)
def test_a_row_that_does_not_fit_the_header_is_named(row, frame, refused, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(_lines(frame.write_csv(), lambda rows: [*rows[:250], row, *rows[250:]]))
    refused(path, "ine 251")


def test_a_repeated_column_matters_only_when_used(frame, load, refused, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text(frame.write_csv().replace("region", "age"))
    assert load(path).n_people == 300
    refused(path, "2 columns named 'age'", covariates="age")


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "sav", "dta", "xpt", "sas7bdat", "parquet"])
def test_absent_empty_and_damaged_files(suffix, refused, tmp_path):
    path = tmp_path / f"a.{suffix}"
    refused(path, "no file")
    path.touch()
    refused(path, path.name, "empty")
    path.write_bytes(bytes(range(256)) * 9)
    refused(path, path.name)


def test_excel_with_a_cover_sheet_and_a_title(frame, load, refused, assert_same, tmp_path):
    path = tmp_path / "a.xlsx"
    frame = frame.with_columns(pl.col("age") / 7)
    for sheets in (["Spring"], ["Spring", "Autumn"]):
        with xlsxwriter.Workbook(path) as book:
            book.add_worksheet("Notes").write(0, 0, "Collected in class")
            for name in sheets:
                book.add_worksheet(name).write(1, 1, "Results")
                frame.write_excel(book, name, position="B4")
        chosen = {"sheet": "autumn"} if len(sheets) > 1 else {}
        assert_same(load(path, **chosen, **BACKGROUND), load(frame, **BACKGROUND))
    refused(path, "Spring, Autumn", "sheet=")
    refused(path, "Winter", "Notes", sheet="Winter")


@pytest.mark.parametrize("suffix", ["sav", "dta", "xpt", "parquet"])
def test_files_of_other_programs(suffix, frame, load, assert_same, tmp_path):
    path = tmp_path / f"a.{suffix}"
    if suffix == "parquet":
        frame.write_parquet(path)
    else:
        write = getattr(pyreadstat, "write_xport" if suffix == "xpt" else f"write_{suffix}")
        write(pd.DataFrame(frame.to_dict(as_series=False)), path)
    assert_same(load(path, **BACKGROUND), load(frame, **BACKGROUND))


def test_spss_keeps_reasons_apart_and_names_groups_by_label_or_code(load, tmp_path):
    path = tmp_path / "a.sav"
    pyreadstat.write_sav(
        pd.DataFrame(
            {
                "sex": [1, 2, 1, 2, 9],
                "home": [3, 1, 9, 1, 1],
                "Q1": [1, 7, 9, 0, 1],
                "Q2": [1, 0, 1, 0, 1],
            }
        ),
        path,
        variable_value_labels={
            "sex": {1: "Girl", 2: "Boy"},
            "home": {1: "Town", 2: "Coast", 3: "Farm", 9: "Omitted"},
            "Q1": {7: "Not given", 9: "Omitted"},
        },
        missing_ranges={"Q1": [7, 9], "sex": [9], "home": [{"lo": 8, "hi": 9}]},
    )
    study = load(path, focal="girl", covariates="home")
    assert study.labels == load(path, focal=1).labels == ("Boy", "Girl")
    assert study.responses[:, 0].tolist() == [1, -1, -1, 0]
    assert "7 'Not given' (1), 9 'Omitted' (1)" in repr(study)
    assert study.covariates[0].levels == ("Town", "Farm")
    np.testing.assert_array_equal(study.covariates[0].values, [1, 0, np.nan, 0])
    for omitted in (9, "omitted"):
        assert load(path, focal=1, omitted=omitted).responses[:, 0].tolist() == [1, -1, 0, 0]


def test_stata_missing_letters(load, tmp_path):
    path = tmp_path / "a.dta"
    data = pd.DataFrame({"sex": list("FMFM"), "Q1": [1, "a", "b", 0], "Q2": [1, 0, 1, 0]})
    pyreadstat.write_dta(data, path, missing_user_values={"Q1": ["a", "b"]})
    assert load(path, omitted="b").responses[:, 0].tolist() == [1, -1, 0, 0]


def test_pandas_polars_and_lazy_frames_agree(frame, load, put, assert_same):
    frame = put(put(frame, "Q1", None), "region", None)
    table = pd.DataFrame(frame.to_dict(as_series=False), index=range(900, 600, -1))
    table = table.astype({"Q1": "Int64", "Q2": bool, "Q3": object, "region": "category"})
    table[7] = [[1]] * 300
    expected = load(frame, **BACKGROUND)
    for other in (table, frame.lazy()):
        study = load(other, **BACKGROUND)
        assert_same(study, expected)
        assert study.source.sha256 == expected.source.sha256
    assert load(put(frame, "age", 15.5), **BACKGROUND).source.sha256 != expected.source.sha256


def test_reading_needs_neither_pandas_nor_pyarrow(frame, tmp_path):
    frame.write_excel(tmp_path / "a.xlsx")
    pyreadstat.write_sav(frame, tmp_path / "a.sav")
    script = """
import sys
sys.modules.update(pandas=None, pyarrow=None)
import itemfair.cli
assert itemfair.cli.main(["--help"]) == 0
assert "numpy" not in sys.modules
for name in sys.argv[1:]:
    assert itemfair.load(name, items="Q*", group="sex", focal="F").n_people == 300
"""
    subprocess.run([sys.executable, "-c", script, *tmp_path.iterdir()], check=True)


def test_the_source_is_recorded(frame, load, tmp_path):
    path, extra = tmp_path / "a.csv", tmp_path / "b.csv"
    frame = frame.with_row_index("id")
    frame.drop("age").write_csv(path)
    frame.select("id", "age").write_csv(extra)
    source = load(path, background=str(extra), id="id", missing={"age": np.array([99])}).source
    assert (source.name, source.sha256) == ("a.csv", hashlib.sha256(path.read_bytes()).hexdigest())
    assert source.paths == (str(path.resolve()), str(extra.resolve()))
    assert source.other_sha256 == {"background": hashlib.sha256(extra.read_bytes()).hexdigest()}
    assert json.loads(json.dumps(source.options, allow_nan=False)) == {
        "items": "Q*",
        "group": "sex",
        "focal": "F",
        "missing": {"age": [99]},
        "id": "id",
        "background": "b.csv",
    }


@pytest.mark.parametrize(
    "options",
    [
        {"sheet": "A"},
        {"encoding": "cp1252"},
        {"fay": 0.5},
        {"categorical": "age"},
        {"reverse": "age"},
        {"order": "a,b"},
        {"omitted": {"age": 9}},
    ],
    ids=lambda options: next(iter(options)),
)
def test_an_option_without_effect_is_refused(options, frame, refused):
    refused(frame, *options, **options)
