"""Text files with commas, semicolons, tabs, bars or spaces between the cells."""

import csv
import io
from collections.abc import Sequence
from itertools import islice, zip_longest

import polars as pl
import webencodings

from itemfair.data.names import UNDECODED
from itemfair.data.reading.cells import FEW_VALUES
from itemfair.data.reading.headings import without_headings
from itemfair.data.reading.table import HEADER_ROWS, Table, find_header, without_empty_rows
from itemfair.errors import InputError, opt, wrong_value

_SEPARATORS = ",;\t|"
_SAMPLE_ROWS = 200


def read_delimited(
    name: str, raw: bytes, wanted: Sequence[str], *, encoding: str | None, decimal: str | None
) -> Table:
    content = _as_utf8(raw, encoding)
    head = [line.decode() for line in islice(io.BytesIO(content), _SAMPLE_ROWS)]
    if not any(map(str.strip, head)):
        raise InputError(f"{name} is empty.", "Choose the file that holds the data.")
    if "\0" in head[0] or "".join(head[:3]).count("\0") > 2:
        raise InputError(
            f"{name} is neither text nor another kind of file that itemfair reads.",
            f"Save the table as CSV or .xlsx. If it is text, name its {opt('encoding=')}.",
        )
    # The limit guards against open quotes, which are looked for here, and would refuse an essay.
    csv.field_size_limit(2**31 - 1)
    try:
        separator, header_row = _layout(head, wanted)
        reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
        header = next(islice(reader, header_row, None))
        n_head_lines = reader.line_num
        rows = list(reader)
        is_from_r = separator == " " or (separator == "\t" and head[header_row].startswith('"'))
        header = [""] * (is_from_r and _has_row_names(header, rows)) + header
        sample = list(zip_longest(header, *rows))
        # Categories take a quarter of the memory of text, and are read faster.
        schema: dict[str, pl.DataType] = {
            str(k): pl.Categorical() if len(set(cells)) <= FEW_VALUES else pl.String()
            for k, cells in enumerate(sample)
        }
        frame = _read_regular(content, head, n_head_lines, separator, schema, len(header))
        if frame is None:
            regular = _regular_rows(name, content, n_head_lines, separator, header)
            frame = _parse(regular, 0, separator, schema)
    except (csv.Error, pl.exceptions.PolarsError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"{name} is not a table of cells ({cause}).", "Check its quotes."
        ) from error
    header += [""] * (frame.width - len(header))
    table = Table.of(name, header, without_empty_rows(frame), decimal=decimal, separator=separator)
    table = without_headings(table, wanted)
    if content.count(UNDECODED.encode()) > raw.count(UNDECODED.encode()):
        table.set_aside_undecoded(encoding)
    return table


def _as_utf8(raw: bytes, encoding: str | None) -> bytes:
    """Unless the encoding is named, a byte-order mark gives it. Every line then ends alike."""
    try:
        text = raw.decode(encoding, "replace") if encoding else webencodings.decode(raw, "utf-8")[0]
    except LookupError as error:
        raise wrong_value("encoding", encoding, "Try cp1252 or utf-16.") from error
    content = text.removeprefix("\ufeff").encode()
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content


def _layout(head: list[str], wanted: Sequence[str]) -> tuple[str, int]:
    """The separator that gives the best row of column names, and that row."""
    top = head[:HEADER_ROWS]
    rows = {
        separator: list(csv.reader(top, delimiter=separator, skipinitialspace=True))
        for separator in [mark for mark in _SEPARATORS if any(mark in line for line in top)] or ","
    }
    found = {separator: find_header(each, wanted) for separator, each in rows.items()}
    separator = max(found, key=lambda mark: found[mark][1])
    row = found[separator][0]
    # Titles and labels hold spaces too, so spaces part cells only where nothing else does.
    spaced = list(csv.reader(top, delimiter=" ", skipinitialspace=True))
    place, (has_wanted, width) = find_header(spaced, wanted)
    below = [len(list(filter(None, cells))) for cells in spaced[place + 1 :] if any(cells)]
    is_table = 2 * sum(n - width in (0, 1) for n in below) > len(below)
    if is_table and separator not in top[place] and (has_wanted, width) > found[separator][1]:
        return " ", place
    return separator, row


def _has_row_names(header: list[str], rows: list[list[str]]) -> bool:
    """R's write.table gives each row a name, and that column none."""
    rows = [row for row in rows[:-1] if row]
    is_one_longer = all(len(row) == len(header) + 1 and row[-1] for row in rows)
    return is_one_longer and 1 < len(rows) == len({row[0] for row in rows})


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
    is_padded = separator == " " and (b"  " in content or b"\n " in content)
    if len(schema) > width or is_padded or any(f'{separator} "' in line for line in head):
        return None
    try:
        frame = _parse(content, skip, separator, schema)
    except pl.exceptions.PolarsError:
        return None
    # Fewer rows than lines mean line breaks in quotes, which may be quotes left open.
    if b'"' in content and frame.height < content.count(b"\n") - skip + (content[-1:] != b"\n"):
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
    # Elsewhere a space that starts a cell stays: in a string of answers it is the first one.
    is_padded = separator == " " or f'{separator} "'.encode() in content
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=is_padded)
    n_named = max((k for k, title in enumerate(header, 1) if title.strip()), default=0)
    is_spaced = 2 * content.count(f"{separator} ".encode()) > content.count(separator.encode())
    regular = io.StringIO()
    writer = csv.writer(regular, delimiter=separator, lineterminator="\n")
    line = skip + 1
    for row in reader:
        if skip + reader.line_num > line and _swallows_rows(row, separator, len(header), is_spaced):
            raise InputError(
                f"A quote opens on line {line:,} of {name} and runs on over other people's rows.",
                "Close or remove it. If the cell is meant to span lines, take its line breaks out.",
            )
        is_short = 1 < len(row) < n_named and "".join(row).strip()
        if is_short or "".join(row[len(header) :]).strip():
            raise InputError(
                f"Line {line:,} of {name} has {len(row)} cells under {n_named} column names.",
                f"Mend that line: look for a lost cell, an open quote, or a {separator!r} in text "
                "without quotes.",
            )
        writer.writerow(row[: len(header)])
        line = skip + reader.line_num + 1
    return regular.getvalue().encode()


def _swallows_rows(row: list[str], separator: str, width: int, is_spaced: bool) -> bool:
    """Whether a cell has a line with just a row's separators, or that many for each line break.

    A comment's commas come with spaces. Those of rows do only in a file that `is_spaced`.
    """
    for cell in row:
        later = [line.count(separator) for line in cell.split("\n")[1:] if line.strip()]
        n_marks = cell.count(separator)
        is_prose = not is_spaced and 2 * cell.count(f"{separator} ") > n_marks
        # Rows may end in a separator that the header lacks.
        fits = any(n in later or n_marks == n * len(later) for n in (width - 1, width))
        if later and fits and not is_prose:
            return True
    return False
