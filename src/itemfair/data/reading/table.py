"""A table as it was read, before any column has a role."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import polars as pl

from itemfair.arrays import Mask
from itemfair.data.names import UNDECODED, fold, tidy
from itemfair.data.reading.cells import CellReader
from itemfair.data.reading.column import Column, Metadata
from itemfair.errors import InputError, opt
from itemfair.messages import Notice

HEADER_ROWS = 60
"""How far down a file the column names may stand."""


@dataclass
class Table:
    """Raw cells by column. Their series have no names, as Polars reads ^a$ or * as a pattern.

    `unusable` holds why a column cannot be used and the remedy, for when an option names it.
    `not_given` marks, in a table made from a long file, the people who had no row for an item.
    `whole` is the table that this one is some rows of.
    """

    name: str
    cells: dict[str, pl.Series]
    n_rows: int
    readers: dict[str, CellReader]
    about: dict[str, Metadata] = field(default_factory=dict)
    unusable: dict[str, tuple[str, str]] = field(default_factory=dict)
    not_given: dict[str, Mask] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    whole: "Table | None" = None
    is_file: bool = True

    @classmethod
    def of(
        cls,
        name: str,
        header: Sequence[object],
        frame: pl.DataFrame,
        *,
        decimal: str | None = None,
        separator: str = "",
    ) -> "Table":
        """Name the columns of `frame` after `header`. An empty column without a name is dropped."""
        titles = ["" if title is None else tidy(title) for title in header]
        repeats = Counter(filter(None, titles))
        cells, unusable = {}, {}
        for position, (title, series) in enumerate(zip(titles, frame, strict=True), 1):
            series = series.alias("")
            if not title and series.null_count() == len(series):
                continue
            unique = (
                title if title and title not in cells else f"{title} (column {position})".strip()
            )
            cells[unique] = series
            if repeats[title] > 1:
                problem = f"{name} has {repeats[title]} columns named {title!r}."
                unusable[unique] = problem, "Rename them."
        if not frame.height:
            raise InputError(f"{name} has no rows of data.", "Give a row for each person.")
        reader = CellReader(list(cells.values()), decimal=decimal, separator=separator)
        return cls(name, cells, frame.height, dict.fromkeys(cells, reader), unusable=unusable)

    @property
    def columns(self) -> list[str]:
        return list(self.cells)

    def series(self, name: str) -> pl.Series:
        if name in self.unusable:
            raise InputError(*self.unusable[name], name)
        return self.cells[name]

    def column(self, name: str, keep: Iterable[str] = (), *, as_labels: bool = False) -> Column:
        about = self.about.get(name, Metadata())
        return self.readers[name].read(name, self.series(name), about, keep, as_labels)

    def set_aside_undecoded(self, encoding: str | None) -> None:
        """Bytes that are not text in the file's encoding matter only in a column that is used."""
        for name, series in self.cells.items():
            is_text = series.dtype in (pl.String, pl.Categorical)
            texts = series.unique().cast(pl.String) if is_text else pl.Series([], dtype=pl.String)
            if (
                found := [name] * (UNDECODED in name)
                or texts.filter(texts.str.contains(UNDECODED)).to_list()
            ):
                self.unusable[name] = (
                    f"{self.name} is not {encoding or 'UTF-8'} text: {name} has {min(found)!r}.",
                    f"Save it as UTF-8, or name its encoding, such as {opt('encoding', 'cp1252')} "
                    "for Western Windows.",
                )


def find_header(
    rows: Sequence[Sequence[str | None]], wanted: Sequence[str]
) -> tuple[int, tuple[bool, int]]:
    """The row that names the columns, and its merit: has it a `wanted` name, and how many cells.

    Titles and export details above a table are narrower than the table.
    """
    names = set(map(fold, wanted))
    widths = [len(row) - row.count("") - row.count(None) for row in rows]
    widest = max(widths, default=0)
    best = None
    for k, row in enumerate(rows):
        if (best is None or widths[k] > widths[best]) and any(
            cell and fold(cell) in names for cell in row
        ):
            best = k
    if best is not None:
        return best, (True, widths[best])
    return next((k for k, width in enumerate(widths) if 2 * width > widest), 0), (False, widest)


def without_empty_rows(frame: pl.DataFrame) -> pl.DataFrame:
    if frame.width == 0 or any(series.null_count() == 0 for series in frame.get_columns()[1:]):
        return frame
    # A line of spaces leaves them in the first cell.
    first = pl.first().cast(pl.String).str.strip_chars().fill_null("") != ""
    return frame.filter(
        pl.any_horizontal(first, *(pl.col(name).is_not_null() for name in frame.columns[1:]))
    )
