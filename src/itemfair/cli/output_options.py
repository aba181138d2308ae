"""The options that say what to write, shared by `analyze` and `dif`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from itemfair.cli.study_options import StudyOptions
from itemfair.errors import InputError

if TYPE_CHECKING:
    from itemfair.api.saving import Saved
    from itemfair.data.study import Study

_OUTPUT = Parameter(group=Group.create_ordered("Output"))


@Parameter(name="*", negative="")
@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    """The options of `save`, as they are typed on a command line."""

    out: Annotated[Path | None, _OUTPUT] = None
    """A folder for the results and the report."""
    no_report: Annotated[bool, _OUTPUT] = False
    """Write only the CSV and JSON files."""
    formats: Annotated[str | None, _OUTPUT] = None
    """Any of html, xlsx, docx, svg and png, or all; html,xlsx by default."""
    item_text: Annotated[Path | None, _OUTPUT] = None
    """A file with the column item and others such as text and area, for the report."""

    def run(
        self,
        file: Path,
        reading: StudyOptions,
        data_files: Iterable[str],
        analysis: Callable[["Study"], "Saved"],
    ) -> None:
        """Refuse what could not be saved before the `analysis` starts; then save and print it."""
        from itemfair.data.reading.item_text import read_item_text
        from itemfair.report.formats.writers import DOCUMENTS, choose_formats
        from itemfair.report.text.phrases import printable
        from itemfair.storage.folder import check_folder

        report, has_text = not self.no_report, self.item_text is not None
        formats = choose_formats(report=report, formats=self.formats, has_text=has_text)
        documents = [DOCUMENTS[kind] for kind in formats if kind in DOCUMENTS]
        if self.out is not None:
            check_folder(self.out, [*data_files, *documents], inputs=[str(file)])
        elif has_text or self.formats is not None:
            raise InputError("--formats and --item-text need a folder. Name one with --out.")
        study = reading.load(file)
        read_item_text(self.item_text, study.items)
        result = analysis(study)
        if self.out is None:
            print(result)
            return
        saved = result.save(self.out, report=report, formats=self.formats, item_text=self.item_text)
        print(result)
        print(printable(f"\nSaved the results in {saved}"))
        if "html" in formats:
            print(printable(f"The report is {saved / DOCUMENTS['html']}"))
