"""Drawing and saving the results of `analyze` and `dif`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import polars as pl

import itemfair
from itemfair.api.results.item_tables import ItemTables
from itemfair.api.results.saving import Saving
from itemfair.data.names import Names, fold, select_one
from itemfair.data.reading.item_text import read_item_text
from itemfair.data.reading.readers import as_path
from itemfair.data.source import as_json, file_hash
from itemfair.errors import InputError, reaching
from itemfair.messages import in_python, opt, sentences
from itemfair.options import options_of, public
from itemfair.report.document import Plot, Report, find_plot
from itemfair.report.formats import writers as media
from itemfair.report.text.overview import overview, title, wording
from itemfair.results.study import StudySummary
from itemfair.results.tables import C
from itemfair.storage.comparisons import comparison_content, input_content
from itemfair.storage.files import csv_writer, json_writer, results_writer, with_types
from itemfair.storage.folder import Writer, write_folder
from itemfair.storage.rerun import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


ITEM_TEXT = "item_text.json"
"""Kept out of results.json, which people pass on where a secure test's items may not go."""

Writers = dict[str, Writer]


class Origin(NamedTuple):
    """The hash of the results.json that a result was read from, and the `ITEM_TEXT` beside it."""

    sha256: str
    n_comparisons: int
    item_text: Mapping[str, Any] | None

    def is_at(self, folder: Path) -> bool:
        """By content, since a folder may be moved, copied or reused after it was read."""
        path = folder / "results.json"
        with reaching(folder):
            return path.is_file() and file_hash(path) == self.sha256


@dataclass(frozen=True, eq=False, repr=False)
class ItemResult(ItemTables[C], Saving):
    """A result of the `VERB`. `FILES` are the data files that every one saves."""

    VERB: ClassVar[str]
    FILES: ClassVar[tuple[str, ...]]

    origin: Origin | None = None

    @public
    def plot(
        self, name: str | None = None, *, item: str | None = None, ax: "Axes | None" = None
    ) -> "Figure":
        """One of the report's figures, or both groups' curves on an item.

        Parameters
        ----------
        name : str, optional
            "effects" (the default) or "test", and for `analyze` also "dif-bias", "gap",
            "propensity" or "balance". A mixed test under "mh" has "ordinal-effects" too. An item's
            name may stand here.
        item : str, optional
            The item whose curves to draw.
        ax : matplotlib.axes.Axes, optional
            Where to draw. A figure of several panels divides its place.

        Returns
        -------
        matplotlib.figure.Figure
            With several comparisons it has a panel for each.

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> import itemfair
        >>> result = itemfair.dif(itemfair.simulate(n_items=10, seed=1), method="mh")
        >>> left, right = Figure().subplots(1, 2)
        >>> result.plot(ax=left) is result.plot(item="Q3", ax=right)
        True
        """
        from itemfair.report.plots.figures import side_by_side

        if name is not None and item is not None:
            raise InputError(f"{opt('item')} came with the name of a plot.", "Give one of them.")
        plots = {title(each, self.axes): self._plot(each, name, item) for each in self.comparisons}
        return side_by_side(plots, ax) if self.axes else plots[""].draw(ax)

    def _save(self, folder: Path, **options: Any) -> Path:
        is_origin = self.origin is not None and self.origin.is_at(folder)
        if is_origin and self.origin and len(self.comparisons) < self.origin.n_comparisons:
            raise InputError(f"{folder} holds more than this part of it.", "Choose another folder.")
        data, reports = self.writers(**options)
        if is_origin and self.comparisons[0].noted("figures_not_stored"):
            # The old files hold figures and item texts that could not be made again.
            kept = [name for name in reports if (folder / name).exists()]
            if kept and options["item_text"] is not None:
                raise InputError(
                    f"{opt('item_text')} cannot be added to {kept[0]}, which is kept as it is "
                    "beside results in format 1.",
                    "Choose another folder.",
                )
            reports = {name: write for name, write in reports.items() if name not in kept}
        inputs = [*(self.study.source.paths if self.study else ()), as_path(options["item_text"])]
        writers = reports if is_origin else data | reports
        return write_folder(folder, writers, inputs=map(str, filter(None, inputs)), keep=is_origin)

    def document(self, comparison: C) -> Report:
        """What the report on one comparison says."""
        raise NotImplementedError

    def tables(self, comparison: C) -> dict[str, pl.DataFrame | None]:
        """The tables that are saved for one comparison, by the stem of the file's name."""
        optional = ("bundles", "groups", "camps")
        return {"items": comparison.table} | {name: getattr(comparison, name) for name in optional}

    def call(self, comparison: C) -> dict[str, Any]:
        """The options with which the verb gives one comparison again."""
        taken = options_of(getattr(itemfair, self.VERB))
        return {name: value for name, value in comparison.settings.items() if name in taken}

    def shared_call(self, comparison: C, axes: Sequence[str]) -> dict[str, Any]:
        """Without the settings that differ along `axes`, which are defaults that the data chose."""
        fixed = {axis: value for axis, value in comparison.key.items() if axis not in axes}
        calls = [self.call(each) for each in self.comparisons if fixed.items() <= each.key.items()]
        return {k: v for k, v in self.call(comparison).items() if all(c.get(k) == v for c in calls)}

    def writers(
        self, *, report: bool = True, formats: Names | None = None, item_text: Any = None
    ) -> tuple[Writers, Writers]:
        """How to write the data files, and those of the report."""
        chosen = media.choose_formats(report, formats, item_text)
        texts: dict[str, Any] = {"format": 1, "file": as_json(as_path(item_text))}
        texts["columns"] = read_item_text(item_text, self.data.items)
        if item_text is None and self.origin and self.origin.item_text:
            texts = dict(self.origin.item_text)
        data: Writers = {}
        is_shown = not media.WITH_ITEM_TEXT.isdisjoint(chosen)
        reports = {ITEM_TEXT: json_writer(texts)} if is_shown and texts["columns"] else {}
        parts = {}
        for comparison, (name, prefix) in zip(self.comparisons, self._names(), strict=True):
            content = comparison_content(comparison, wording(comparison).headline(comparison))
            parts[name] = {"kind": self.VERB, "settings": comparison.settings} | with_types(content)
            for stem, table in self.tables(comparison).items():
                data |= {} if table is None else {f"{prefix}{stem}.csv": csv_writer(table)}
            data[f"{prefix}results.json"] = results_writer(self.VERB, comparison.settings, content)
            if chosen:
                saving = {"formats": formats, "item_text": texts["file"]}
                run = describe_run(
                    self.VERB, comparison.study, self.shared_call(comparison, ["scale"]), saving
                )
                own = media.report_writers(self.document(comparison), run, chosen, texts["columns"])
                reports |= {prefix + file: write for file, write in own.items()}
        if not self.axes:
            return data, reports
        tables = {"items": self.table} | ({} if self.omnibus is None else {"omnibus": self.omnibus})
        data |= {f"{stem}.csv": csv_writer(table) for stem, table in tables.items()}
        settings = {name: part["settings"] for name, part in parts.items()}
        content = {"input": input_content(self.data), **tables, "parts": list(parts.values())}
        data["results.json"] = results_writer("several", settings, content)
        if "html" in chosen:
            reports[media.DOCUMENTS["html"]] = media.page_writer(
                "overview.html",
                title=f"Item fairness by {self.data.group}",
                blocks=overview(self.comparisons, self.omnibus, in_python),
                check=sentences(self.data.notices),
                links=self.pages(),
            )
        return data, reports

    def pages(self) -> dict[str, str]:
        """The name of each comparison's page, by its title."""
        named = zip(self.comparisons, self._names(), strict=True)
        return {
            title(each, self.axes): prefix + media.DOCUMENTS["html"] for each, (_, prefix) in named
        }

    def _names(self) -> Iterator[tuple[str, str]]:
        """Each comparison's name, and how the names of its files start."""
        for number, each in enumerate(self.comparisons, start=1):
            name = ", ".join(str(each.key[axis]) for axis in self.axes)
            prefix = f"{number}-{re.sub(r'[^A-Za-z0-9]+', '-', name)[:30]}-".replace("--", "-")
            yield name, prefix * bool(self.axes)

    def _plot(self, comparison: C, name: str | None, item: str | None) -> Plot:
        report, items = self.document(comparison), comparison.study.items
        names = [plot.name for plot in report.plots]
        if name is not None and name not in names and fold(name) in map(fold, items):
            item = name
        if item is not None and report.item_plots:
            return report.item_plots[select_one("item", item, items)]
        if comparison.figures is None and (item is not None or (name or "effects") not in names):
            lacking = sentences(comparison.noted("figures_not_stored"))
            why = lacking[0] if lacking and comparison.is_decided else report.headline
            raise InputError(
                f"There is no such figure to draw. {why}",
                f"Choose from: {', '.join(names)}." if names else "See the notices.",
            )
        return find_plot(report.plots, name or "effects")


def describe_run(
    verb: str, study: StudySummary, settings: Mapping[str, Any], saving: Mapping[str, Any]
) -> Run:
    declared = options_of(itemfair.load, getattr(itemfair, verb), ItemResult.save)
    return Run(verb, study, settings, saving, declared)
