"""Parting a column that holds all of a person's answers as one string, such as ACBDA."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from itemfair.data.names import counted
from itemfair.data.reading.table import Table
from itemfair.errors import InputError
from itemfair.messages import info, opt

_FEWEST_ANSWERS, _FEWEST_DIGITS, _MOST_SYMBOLS, _SAMPLE_ROWS = 3, 4, 14, 1_000
_SEPARATED = r"^([^,; ]?([,;][^,; ]?){2,}|[^,; ]( [^,; ]){2,})$"
_MEASURE = r"^\s*-?[0-9]{1,3}[.,][0-9]+\s*$"


def string_length(table: Table, name: str, *, has_key: bool, may_end_early: bool) -> int:
    """How many answers a cell holds, if they are varied strings of few symbols; otherwise 0."""
    series = table.series(name)
    texts = _texts(series.head(_SAMPLE_ROWS)).drop_nulls()
    if texts.n_unique() < min(10, max(2, len(texts) / 2)):
        return 0
    symbols, lengths = set("".join(texts).casefold()), texts.str.len_chars().sort()
    if len(symbols) > _MOST_SYMBOLS or 2 * texts.str.contains(_MEASURE).sum() > len(texts):
        return 0
    length = int(lengths[-1 if may_end_early else len(lengths) * 3 // 4])
    # Without a key only digits can be scores, and three of them may as well be one score of 100.
    are_scores = length >= _FEWEST_DIGITS and not any(map(str.isalpha, symbols))
    return length * (length >= _FEWEST_ANSWERS if has_key else are_scores)


def split_strings(
    table: Table,
    lengths: dict[str, int],
    names: Sequence[str] | None,
    may_end_early: bool,
) -> tuple[Table, dict[str, list[str]]]:
    """The table with a column an answer, and those by source. They get `names`, or numbers."""
    answers: list[tuple[str, pl.Series]] = []
    for column, length in lengths.items():
        series = table.series(column)
        texts = _texts(series)
        found, is_strict = texts.str.len_chars(), series.dtype.is_numeric() or not may_end_early
        if len(rows := (found != length if is_strict else found > length).arg_true()):
            raise _uneven(column, series, rows[0], texts[rows[0]], length)
        answers += [(column, texts.str.slice(k, 1)) for k in range(length)]
    items = list(names or (f"{c}_{k + 1}" for c, length in lengths.items() for k in range(length)))
    if taken := [item for item in items if item in table.cells]:
        raise InputError(
            f"{taken[0]} would name both an answer and a column.", "Rename the column."
        )
    cells = {name: series for name, series in table.cells.items() if name not in lengths}
    readers = dict(table.readers)
    for item, (column, series) in zip(items, answers, strict=True):
        cells[item], readers[item] = series.cast(pl.Categorical), readers[column]
    parts = {
        c: [i for i, (own, _) in zip(items, answers, strict=True) if own == c] for c in lengths
    }
    text = f"Parted {', '.join(lengths)} into {counted(len(items), 'answer')} of one character."
    notices = [*table.notices, info("answer_strings", text, items, parted=list(lengths))]
    return replace(table, cells=cells, readers=readers, notices=notices), parts


def _texts(series: pl.Series) -> pl.Series:
    texts = series.cast(pl.String)
    if series.dtype.is_float():
        return texts.str.strip_suffix(".0")
    texts = texts.set(texts.str.strip_chars().is_in(["", "NA"]), None)
    is_separated = 2 * texts.str.contains(_SEPARATED).sum() > texts.count()
    if not is_separated:
        return texts
    answers = texts.str.replace_all("[; ]", ",").str.split(",")
    return answers.list.eval(pl.element().replace("", ".")).list.join("")


def _uneven(name: str, series: pl.Series, row: int, text: str, length: int) -> InputError:
    remedy = (
        "Give every string a character for each item, with a point for no answer. If the short "
        f"ones only end early, say {opt('not_reached', 'trailing')}."
    )
    if series.dtype.is_numeric():
        remedy = "The column is stored as numbers, which lose their leading zeros. Save it as text."
    return InputError(
        f"{name} has {text!r} in row {row + 1:,}, which is {len(text)} answers where others "
        f"have {length}.",
        remedy,
        text,
    )
