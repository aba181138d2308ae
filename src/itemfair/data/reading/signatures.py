"""Saying what a file is, where that is not what its name promises."""

import re
from pathlib import Path
from typing import NamedTuple

from itemfair.errors import InputError

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
R_FILES = (".rds", ".rdata", ".rda")
_HEAD = 4_096


class _Kind(NamedTuple):
    """Files that start as `pattern` says are read if they have one of the `suffixes`."""

    pattern: bytes
    title: str
    suffixes: tuple[str, ...] = ()


_KINDS = (
    _Kind(rb"%PDF-", "a PDF document"),
    _Kind(rb"\{\\rtf", "an RTF document"),
    _Kind(rb"PK\x03\x04.*(word/|opendocument\.text)", "a Word or Writer document"),
    _Kind(rb"PK\x03\x04.*ppt/", "a PowerPoint presentation"),
    _Kind(rb"PK\x03\x04.*(xl/|opendocument\.spreadsheet)", "a workbook", WORKBOOKS),
    _Kind(rb"PK\x03\x04", "a zip archive", (".zip", *WORKBOOKS)),
    _Kind(rb"\xd0\xcf\x11\xe0", "an old or encrypted Word or Excel file", (".xls", *WORKBOOKS)),
    _Kind(rb"\x1f\x8b", "a gzip file", (".gz", *R_FILES)),
    _Kind(rb"7z\xbc\xaf|Rar!\x1a", "a 7-Zip or RAR archive"),
    _Kind(rb"\$FL[23]@", "an SPSS file", (".sav", ".zsav")),
    _Kind(rb"<stata_dta>", "a Stata file", (".dta",)),
    _Kind(rb"PAR1\x15", "a Parquet file", (".parquet", ".pq")),
    _Kind(rb".{0,200}SPSS PORT FILE", "an SPSS portable file"),
    _Kind(rb".{257}ustar", "a tar archive"),
    _Kind(rb"ARROW1\x00", "a Feather file"),
    _Kind(rb"SQLite format 3", "an SQLite database"),
    _Kind(rb"\x89PNG|\xff\xd8\xff", "a picture"),
    _Kind(
        rb"(?i:\s*(<!doctype html|<(!--|(html|head|body|div|meta|style|table)\b).*</)"
        rb"|MIME-Version:)",
        "a web page (HTML)",
    ),
    _Kind(rb"\s*<\?xml", "an XML document"),
    _Kind(rb'\s*\[?\s*\{\s*"[^"]*"\s*:', "a JSON document"),
)


def refuse_other_kinds(name: str, suffix: str, content: bytes) -> None:
    # A zip file lists its members at its end.
    ends = content[:_HEAD].removeprefix(b"\xef\xbb\xbf") + content[_HEAD:][-_HEAD:]
    kind = next((kind for kind in _KINDS if re.match(kind.pattern, ends, re.DOTALL)), None)
    if kind is None and suffix in WORKBOOKS and (b"\0" not in ends or ends[:2] == b"\xff\xfe"):
        kind = _Kind(b"", "plain text", (".csv",))
    if kind is None or suffix in kind.suffixes:
        return
    remedy = "Open it in the program that made it, and save the table as CSV or .xlsx."
    named = " under that name" * bool(kind.suffixes)
    raise InputError(
        f"{name} is {kind.title}, which itemfair does not read{named}.",
        f"Give it the ending {kind.suffixes[0]}." if kind.suffixes else remedy,
    )


def unreadable(name: str, error: Exception) -> InputError:
    cause = str(error).partition("\n")[0]
    return InputError(
        f"{name} cannot be read as a {Path(name).suffix} file ({cause}).", "Save it again."
    )
