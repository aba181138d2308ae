"""`.save()` and `.plot()`, which the results of `analyze` and `dif` share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from itemfair.data.study import Study
from itemfair.errors import choose
from itemfair.report.document import Section
from itemfair.report.folder import Writer, write_folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Reported:
    """A result that gives its `data_files` and `sections` gets the rest from here."""

    study: Study

    def data_files(self) -> dict[str, Writer]:
        raise NotImplementedError

    def sections(self) -> list[Section]:
        raise NotImplementedError

    def writers(self, *, report: bool = True) -> dict[str, Writer]:
        """How to write each file of the result folder, by name."""

        def write_page(path: Path) -> None:
            from itemfair.report.page import page

            path.write_text(page("Item fairness", self.sections()), encoding="utf-8")

        return self.data_files() | ({"report.html": write_page} if report else {})

    def save(self, folder: str | os.PathLike[str], *, report: bool = True) -> Path:
        """Write the result folder, whole or not at all."""
        return write_folder(folder, self.writers(report=report), inputs=self.study.source.paths)

    def plot(self, name: str = "balance") -> "Figure":
        plots = {plot.name: plot for section in self.sections() for plot in section.plots}
        return plots[choose("plot", name, plots)].draw()
