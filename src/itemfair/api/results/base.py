"""What every result can do."""

import textwrap
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl

from itemfair.errors import InputError, choose
from itemfair.messages import Spelling, for_output, in_python
from itemfair.report.blocks import Block, as_html
from itemfair.report.formats.terminal import as_text
from itemfair.report.text.phrases import printable

if TYPE_CHECKING:
    import pandas as pd

_REPR_WIDTH = 160


class Result:
    """Printing a result shows it in full, as a notebook does. Its repr is one line."""

    TABLES: ClassVar[tuple[str, ...]] = ("table",)
    """The attributes that are tables, the main one first."""

    def to_pandas(self, name: str | None = None) -> "pd.DataFrame":
        """One of the result's tables as a pandas frame. It does not need PyArrow.

        Parameters
        ----------
        name : str, optional
            The table's attribute, such as "history". By default the main table.

        Returns
        -------
        pandas.DataFrame
            Flags and counts with blanks among them have pandas' nullable types.

        Examples
        --------
        >>> import itemfair
        >>> result = itemfair.dif(itemfair.simulate(n_items=10, seed=1), method="mh")
        >>> result.to_pandas().set_index("item").loc["Q1", "size"]
        'A'
        """
        import pandas as pd

        def converted(column: pl.Series) -> Any:
            kind = (
                "Int64" if column.dtype.is_integer() else "boolean" * (column.dtype == pl.Boolean)
            )
            is_nullable = kind and column.null_count()
            return pd.array(column.to_list(), kind) if is_nullable else column.to_numpy()

        table = getattr(self, self.TABLES[0] if name is None else choose("name", name, self.TABLES))
        if table is None:
            raise InputError(
                f"This result has no table of {name}.", "Choose another.", name, "name"
            )
        return pd.DataFrame({column.name: converted(column) for column in table})

    def blocks(self, spell: Spelling) -> list[Block]:
        """The paragraphs and tables to show, with options as an interface spells them."""
        raise NotImplementedError

    def _headline(self) -> str:
        return str(self.blocks(in_python)[0])

    def __str__(self) -> str:
        return as_text(self.blocks(in_python))

    def __repr__(self) -> str:
        headline = textwrap.shorten(printable(self._headline()), _REPR_WIDTH)
        return for_output(f"<{type(self).__name__}: {headline}>")

    def _repr_html_(self) -> str:
        return as_html(self.blocks(in_python))
