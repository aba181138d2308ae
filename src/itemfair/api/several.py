"""The results of `analyze` and `dif` for several focal groups, and of `dif` for several methods."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from itemfair.api.saving import Saved
from itemfair.data.study import Study
from itemfair.detection.combine import agreement_table, omnibus_table
from itemfair.errors import InputError
from itemfair.report.blocks import Block, as_html
from itemfair.report.formats.terminal import as_text
from itemfair.report.formats.writers import DOCUMENTS
from itemfair.report.text import overview as words
from itemfair.report.text.phrases import group_names
from itemfair.storage.files import csv_writer, results_writer
from itemfair.storage.folder import Writer


@dataclass(frozen=True, eq=False, repr=False)
class _Several(Saved):
    """`results` holds an ordinary result for each part, also reached as `several[name]`."""

    study: Study
    results: Mapping[str, Any]

    def tables(self) -> dict[str, pl.DataFrame]:
        raise NotImplementedError

    def blocks(self) -> list[Block]:
        raise NotImplementedError

    def writers(self, **options: Any) -> dict[str, Writer]:
        """The combined tables and an overview, and each part's own files under its name."""
        files: dict[str, Writer] = {}
        pages: dict[str, str] = {}
        page = DOCUMENTS["html"]
        for number, (name, result) in enumerate(self.results.items(), start=1):
            prefix = f"{number}-{re.sub(r'[^A-Za-z0-9]+', '-', name)[:30]}-".replace("--", "-")
            own = result.writers(**options)
            files |= {prefix + file: write for file, write in own.items()}
            pages |= {group_names(self.study).get(name, name): prefix + page} if page in own else {}
        tables = self.tables()
        files |= {f"{name}.csv": csv_writer(table) for name, table in tables.items()}
        settings = {name: result.settings for name, result in self.results.items()}
        files["results.json"] = results_writer("several", self.study, settings, tables)

        def write_overview(path: Path) -> None:
            title = f"Item fairness by {self.study.group}"
            path.write_text(words.overview_page(title, self.blocks(), pages), encoding="utf-8")

        return files | ({page: write_overview} if pages else {})

    def plot(self, name: str | None = None, *, item: str | None = None) -> dict[str, Any]:
        """Each part's figure, by the part's name."""
        return {part: result.plot(name, item=item) for part, result in self.results.items()}

    def __getitem__(self, name: object) -> Any:
        return self.results[str(name)]

    def __repr__(self) -> str:
        return as_text(self.blocks())

    def _repr_html_(self) -> str:
        return as_html(self.blocks())


class GroupsResult(_Several):
    """Each focal group against the reference group: `.table`, `.omnibus` and `.results`."""

    @cached_property
    def table(self) -> pl.DataFrame:
        """The comparisons' tables one below the other, with the column `focal` in front."""
        parts = [
            result.table.select(pl.lit(label).alias("focal"), pl.all())
            for label, result in self.results.items()
        ]
        return pl.concat(parts, how="diagonal_relaxed")

    @cached_property
    def omnibus(self) -> pl.DataFrame:
        """A row an item: whether it has bias, or for `dif` DIF, in any focal group."""
        first = next(iter(self.results.values()))
        p = pl.col("p")
        if "verdict" in first.table.columns:
            p = pl.when(pl.col("verdict") != "unbalanced").then("bias_p")
        p_values = {label: each.table.select(p).to_series() for label, each in self.results.items()}
        settings = first.settings
        return omnibus_table(p_values, first.table["item"], settings["adjust"], settings["alpha"])

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"items": self.table, "omnibus": self.omnibus}

    def blocks(self) -> list[Block]:
        return words.group_blocks(self.study, self.results, self.omnibus)


class AgreementResult(_Several):
    """Several DIF methods on one study: their agreement in `.table`, and their own `.results`."""

    @cached_property
    def table(self) -> pl.DataFrame:
        return agreement_table({name: result.table for name, result in self.results.items()})

    def tables(self) -> dict[str, pl.DataFrame]:
        return {"items": self.table}

    def blocks(self) -> list[Block]:
        return words.method_blocks(self.study, self.results, self.table)


def for_each_focal_group(study: Study, analysis: Callable[[Study], Any]) -> GroupsResult:
    results = {}
    for label in study.labels[1:]:
        try:
            results[label] = analysis(study.comparison(label))
        except InputError as error:
            raise InputError(f"Comparing {label} with {study.reference}: {error}") from error
    return GroupsResult(study, results)
