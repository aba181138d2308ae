"""Text files with commas, semicolons, tabs or bars between the cells."""

import csv
import io
from collections.abc import Sequence
from itertools import islice, zip_longest
from pathlib import Path

import polars as pl

from itemfair.data.reading.cells import FEW_VALUES
from itemfair.data.reading.table import HEADER_ROWS, Table, find_header, without_empty_rows
from itemfair.errors import InputError, opt, wrong_value

_SEPARATORS = ",;\t|"
_SAMPLE_ROWS = 200


def read_delimited(
    path: Path, wanted: Sequence[str], *, encoding: str | None, decimal: str | None
) -> Table:
    try:
        content = path.read_text(encoding or "utf-8").removeprefix("\ufeff").encode()
    except UnicodeError as error:
        raise InputError(
            f"{path.name} is not {encoding or 'UTF-8'} text.",
            f"Save it as CSV UTF-8, or name its encoding: {opt('encoding', 'cp1252')} for Western "
            f"Windows, {opt('encoding', 'utf-16')} for Unicode text.",
        ) from error
    except LookupError as error:
        raise wrong_value("encoding", encoding, "Try cp1252 or utf-16.") from error
    head = [line.decode() for line in islice(io.BytesIO(content), _SAMPLE_ROWS)]
    if not any(map(str.strip, head)):
        raise InputError(f"{path.name} is empty.", "Choose the file that holds the data.")
    try:
        separator, header_row = _layout(head, wanted)
        reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
        header = next(islice(reader, header_row, None))
        n_head_lines = reader.line_num
        sample = list(zip_longest(header, *reader))
        # Categories take a quarter of the memory of text, and are read faster.
        schema: dict[str, pl.DataType] = {
            str(k): pl.Categorical() if len(set(cells)) <= FEW_VALUES else pl.String()
            for k, cells in enumerate(sample)
        }
        frame = _read_regular(content, head, n_head_lines, separator, schema, len(header))
        if frame is None:
            rows = _regular_rows(path.name, content, n_head_lines, separator, header)
            frame = _parse(rows, 0, separator, schema)
    except (csv.Error, pl.exceptions.PolarsError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"{path.name} is not a table of cells ({cause}).", "Check its quotes."
        ) from error
    header += [""] * (frame.width - len(header))
    return Table.of(
        path.name, header, without_empty_rows(frame), decimal=decimal, separator=separator
    )


def _layout(head: list[str], wanted: Sequence[str]) -> tuple[str, int]:
    """The separator that gives the best row of column names, and that row."""
    top = head[:HEADER_ROWS]
    found = {
        separator: find_header(
            list(csv.reader(top, delimiter=separator, skipinitialspace=True)), wanted
        )
        for separator in [mark for mark in _SEPARATORS if any(mark in line for line in top)] or ","
    }
    separator = max(found, key=lambda mark: found[mark][1])
    return separator, found[separator][0]


def _parse(
    content: bytes, skip: int, separator: str, schema: dict[str, pl.DataType]
) -> pl.DataFrame:
    return pl.read_csv(
        content,
        has_header=False,
        skip_lines=skip,
        separator=separator,
        schema=schema,
        missing_columns="insert",
        raise_if_empty=False,
    )


def _read_regular(
    content: bytes,
    head: list[str],
    skip: int,
    separator: str,
    schema: dict[str, pl.DataType],
    width: int,
) -> pl.DataFrame | None:
    """The cells, if every row has one for each column name and is quoted in the standard way."""
    if len(schema) > width or any(f'{separator} "' in line for line in head):
        return None
    try:
        frame = _parse(content, skip, separator, schema)
    except pl.exceptions.PolarsError:
        return None
    # Polars fills a short row with blanks, which would hide cells that have slid to the left.
    if frame.to_series(-1).null_count():
        n_marks = content.count(separator.encode()) - "".join(head[:skip]).count(separator)
        if n_marks not in {
            rows * (width - 1) for rows in (frame.height, without_empty_rows(frame).height)
        }:
            return None
    return frame


def _regular_rows(name: str, content: bytes, skip: int, separator: str, header: list[str]) -> bytes:
    """Write the rows again in standard form, or name the line whose cells do not fit the header."""
    lines = islice(io.TextIOWrapper(io.BytesIO(content), "utf-8"), skip, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    n_named = max((k for k, title in enumerate(header, 1) if title.strip()), default=0)
    regular = io.StringIO()
    writer = csv.writer(regular, delimiter=separator, lineterminator="\n")
    line = skip + 1
    for row in reader:
        if len(row) == 1 and "\n" in row[0].strip():
            raise csv.Error(f"a quote opens on line {line:,} and is not closed")
        is_short = 1 < len(row) < n_named and any(row)
        if is_short or any(row[len(header) :]):
            raise InputError(
                f"Line {line:,} of {name} has {len(row)} cells under {n_named} column names.",
                f"Mend that line: look for a lost cell, an open quote, or a {separator!r} in text "
                "without quotes.",
            )
        writer.writerow(row[: len(header)])
        line = skip + reader.line_num + 1
    return regular.getvalue().encode()
