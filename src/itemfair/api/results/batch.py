"""The result of a batch of analyses."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from itemfair.api.results.base import Result
from itemfair.execution import Failure
from itemfair.messages import Notice, Spelling, sentences
from itemfair.report.blocks import Block
from itemfair.report.formats.writers import page_writer
from itemfair.report.text import index
from itemfair.storage.files import csv_writer, results_writer
from itemfair.storage.folder import Writer


@dataclass(frozen=True, eq=False, repr=False)
class BatchResult(Result):
    """The outcome of `run` on a specification of analyses.

    Attributes
    ----------
    table, analyses : polars.DataFrame
        A row for each item of each analysis; a row an analysis. Both start with the `labels`.
    resumed : int
        How many analyses came from an earlier run.
    """

    TABLES = ("table", "analyses")
    FILES = ("items.csv", "analyses.csv", "results.json", "index.html")
    SUBFOLDER = "analyses"

    table: pl.DataFrame
    analyses: pl.DataFrame
    settings: Mapping[str, Any]
    notices: tuple[Notice, ...]
    failures: tuple[Failure, ...]
    folder: Path
    resumed: int = 0

    @property
    def labels(self) -> list[str]:
        return self.analyses.columns[: self.analyses.get_column_index("people")]

    def blocks(self, spell: Spelling) -> list[Block]:
        return index.blocks(self.analyses, self.labels, sentences(self.notices, spell))

    def writers(self) -> dict[str, Writer]:
        """How to write the combined tables and the index."""
        notes: dict[str, Any] = {"notes": sentences(self.notices), "notices": self.notices}
        page = {"headline": index.headline(self.analyses), "rows": self.analyses.to_dicts()}
        writers = (
            csv_writer(self.table),
            csv_writer(self.analyses.drop("opens")),
            results_writer(
                "run", self.settings, notes | {"analyses": self.analyses, "items": self.table}
            ),
            page_writer("batch.html", labels=self.labels, counts=index.COUNTS, **page, **notes),
        )
        return dict(zip(self.FILES, writers, strict=True))
