"""Any table gives the same scores from CSV, Excel and SPSS, whatever its names, labels and keys."""

import csv
import re
import tempfile
from pathlib import Path

import pandas as pd
import pyreadstat
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import itemfair
from itemfair.data.names import fold
from itemfair.data.reading.cells import BLANKS

N_PEOPLE = 12
LOOKALIKES = [
    *(
        "1",
        "01",
        "1.1",
        "1.10",
        "1,3",
        "1e3",
        "1000",
        "-1",
        "1:2",
        "2",
        "1/2",
        "1_0",
        "inf",
        "None",
    ),
    *(
        "^a$",
        "*",
        "Q?",
        "[a]",
        "a|b",
        "x=1",
        "a;b",
        '5"',
        '"x',
        "=1+1",
        "true",
        "blank",
        "<b>",
        "é",
    ),
]
TEXTS = st.sampled_from(LOOKALIKES) | st.text("XyZ019 .,:;*|^$[]()'\"-ß中", min_size=1, max_size=5)


def distinct_texts(n):
    """Case and spaces make no difference, nor does the .0 that programs add."""
    plain = TEXTS.map(str.strip).filter(lambda text: fold(text) not in BLANKS)
    plain = plain.filter(lambda text: "  " not in text and not re.search(r"[.,]0+$|^-0$", text))
    return st.lists(plain, min_size=n, max_size=n, unique_by=fold)


@st.composite
def tables(draw):
    """Columns, the options that load them, and the scores that plain comparison gives."""
    group, *items = draw(distinct_texts(4))
    labels = draw(distinct_texts(2))
    columns, key = {group: labels * (N_PEOPLE // 2)}, {}
    for item in items:
        options = draw(distinct_texts(3))
        cells = st.sampled_from(options if item == items[0] else [*options, ""])
        columns[item] = [*options, *draw(st.lists(cells, min_size=9, max_size=9))]
        key[item] = options[0]
    scores = [[int(cell == key[i]) if cell else -1 for cell in columns[i]] for i in items]
    return columns, {"items": items, "group": group, "focal": labels[1], "key": key}, scores


def as_csv(columns, folder):
    with (folder / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return folder / "a.csv"


def as_excel(columns, folder):
    with xlsxwriter.Workbook(folder / "a.xlsx", {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        for place, (name, cells) in enumerate(columns.items()):
            sheet.write_column(0, place, [name, *cells])
    return folder / "a.xlsx"


def as_spss(columns, folder, labelled):
    """With the texts as strings, or as the labels of codes."""
    codes = {
        n: {t: 7001 + k for k, t in enumerate(filter(None, dict.fromkeys(c)))}
        for n, c in columns.items()
    }
    if labelled:
        columns = {
            name: [codes[name].get(cell) for cell in cells] for name, cells in columns.items()
        }
    labels = {name: {code: text for text, code in own.items()} for name, own in codes.items()}
    pyreadstat.write_sav(
        pd.DataFrame(columns), folder / "a.sav", variable_value_labels=labels if labelled else None
    )
    return folder / "a.sav"


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(tables(), st.booleans())
def test_every_format_gives_the_scores_of_plain_comparison(table, labelled):
    columns, options, scores = table
    # SPSS takes plain names only.
    names = {name: f"v{k}" for k, name in enumerate(columns)}
    key = {names[item]: right for item, right in options["key"].items()}
    renamed = options | {"items": list(key), "group": "v0", "key": key}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        spss = as_spss({names[name]: cells for name, cells in columns.items()}, folder, labelled)
        files = {
            as_csv(columns, folder): options,
            as_excel(columns, folder): options,
            spss: renamed,
        }
        for path, own in files.items():
            study = itemfair.load(path, **own)
            assert (list(study.items), study.focal) == (own["items"], own["focal"])
            assert study.responses.T.tolist() == scores
            assert study.groups.tolist() == [0, 1] * (N_PEOPLE // 2)


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(distinct_texts(4), st.permutations(range(N_PEOPLE)), st.booleans())
def test_any_answers_take_their_place_in_an_order(order, people, labelled):
    ranks = [person % 4 for person in people]
    columns = {"g": ["R", "F"] * (N_PEOPLE // 2), "Q": [order[rank] for rank in ranks]}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path in (
            as_csv(columns, folder),
            as_excel(columns, folder),
            as_spss(columns, folder, labelled),
        ):
            study = itemfair.load(path, items="Q", group="g", focal="F", order=order)
            assert study.responses[:, 0].tolist() == ranks
