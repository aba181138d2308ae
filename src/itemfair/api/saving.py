"""`.save()` and `.plot()`, which the results of `analyze` and `dif` share."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from itemfair.data.names import Names, fold, select_one
from itemfair.data.reading.item_text import read_item_text
from itemfair.data.reading.readers import as_path
from itemfair.data.study import Study
from itemfair.errors import InputError
from itemfair.report.document import Report, draw
from itemfair.report.formats.writers import choose_formats, report_writers
from itemfair.storage.folder import Writer, write_folder
from itemfair.storage.rerun import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Saved:
    """A result that says how to write its files."""

    study: Study
    writers: Callable[..., dict[str, Writer]]

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        report: bool = True,
        formats: Names | None = None,
        item_text: Any = None,
    ) -> Path:
        """Write the result folder, whole or not at all, and never over someone else's file.

        Args:
            folder: Where to write. What is left there of an earlier result is removed.
            report: False writes only the CSV and JSON files.
            formats: Any of "html", "xlsx", "docx", "svg" and "png", or "all"; the first two by
                default.
            item_text: A file or frame with the column item and others such as text and area, or a
                dictionary of texts by item.
        """
        writers = self.writers(report=report, formats=formats, item_text=item_text)
        inputs = [*self.study.source.paths, *filter(None, [as_path(item_text)])]
        return write_folder(folder, writers, inputs=map(str, inputs))


class Reported(Saved):
    """A result gives the first three methods, and gets the rest from here."""

    def data_files(self) -> dict[str, Writer]:
        """How to write each CSV and JSON file, by name."""
        raise NotImplementedError

    def document(self) -> Report:
        raise NotImplementedError

    def call(self) -> tuple[str, Mapping[str, Any]]:
        """The verb, and the options with which it gives this result again."""
        raise NotImplementedError

    def writers(
        self, *, report: bool = True, formats: Names | None = None, item_text: Any = None
    ) -> dict[str, Writer]:
        """How to write each file of the result folder, by name. The options are those of `save`."""
        chosen = choose_formats(report=report, formats=formats, has_text=item_text is not None)
        if not chosen:
            return self.data_files()
        texts = read_item_text(item_text, self.study.items)
        verb, options = self.call()
        run = Run.of(
            verb, self.study.source, options, formats=formats, item_text=as_path(item_text)
        )
        return self.data_files() | report_writers(self.document(), run, chosen, texts)

    def plot(self, name: str | None = None, *, item: str | None = None) -> "Figure":
        """One of the report's figures, or both groups' curves on an `item`.

        The names are "effects" (the default) and "test", and for `analyze` also "dif-bias", "gap",
        "propensity" and "balance". A mixed test under "mh" has "ordinal-effects" too. An item's
        name may stand in their place.
        """
        report, items = self.document(), self.study.items
        names = [plot.name for plot in report.plots]
        if name is not None and item is not None:
            raise InputError("Give the name of a plot or an item, not both.")
        if name is not None and name not in names and fold(name) in map(fold, items):
            item = name
        if report.profiles is None and (item is not None or name is None or not names):
            raise InputError(f"There are no item results to draw. {' '.join(report.alerts)}")
        if item is None:
            return draw(report.plots, name or "effects")
        item = select_one("item", item, items)
        return report.item_plot(next(e for e in report.entries if e.item == item)).draw()
