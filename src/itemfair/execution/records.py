"""What identifies a task, and tables in a form that JSON keeps exactly."""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import itemfair

if TYPE_CHECKING:
    import polars as pl

_NUMERIC_LIBRARIES = ("numpy", "scipy", "numba", "polars")
_SOURCE_SUFFIXES = (".py", ".html", ".css", ".js")


def build() -> str:
    """The version with a hash of the source, since two checkouts may share a version number."""
    return f"{itemfair.__version__}+{_source_hash()}"


def task_key(*content: Any) -> str:
    """A hash of `content`, of this build, and of the versions of the numeric libraries."""
    text = json.dumps([build(), _libraries(), content], default=str)
    return hashlib.sha256(text.encode()).hexdigest()


def pack(table: "pl.DataFrame") -> list[Any]:
    return [[column.name, str(column.dtype), column.to_list()] for column in table]


def unpack(columns: list[Any]) -> "pl.DataFrame":
    import polars as pl

    # A column of nulls alone does not show its type.
    types = {str(dtype): dtype for dtype in (pl.Float64, pl.Int64, pl.Boolean, pl.String)}
    return pl.DataFrame([pl.Series(name, cells, types.get(kind)) for name, kind, cells in columns])


@cache
def _libraries() -> list[str]:
    return [version(name) for name in _NUMERIC_LIBRARIES]


@cache
def _source_hash() -> str:
    root, digest = Path(itemfair.__file__).parent, hashlib.sha256()
    for path in sorted(root.rglob("*"), key=Path.as_posix):
        if path.suffix in _SOURCE_SUFFIXES and not path.name.startswith("."):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:12]
