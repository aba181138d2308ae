"""`itemfair report`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from itemfair.api.read import read
from itemfair.api.results.batch import BatchResult
from itemfair.api.results.item_result import ItemResult
from itemfair.api.results.simulation import TaskResult
from itemfair.cli.flags import with_flags
from itemfair.errors import InputError, opt
from itemfair.options import described
from itemfair.report.formats.writers import DOCUMENTS
from itemfair.report.text.phrases import printable
from itemfair.storage.folder import write_folder
from itemfair.storage.reading import reading


@with_flags({name: each for name, each in described(ItemResult.save).items() if name != "report"})
def report(folder: Path, /, *, out: Path | None = None, **saving: Any) -> None:
    """
    Parameters
    ----------
    folder
        Saved results. The data that they came from are not needed.
    out
        A folder for the report and a copy of the results. By default the report joins FOLDER.
    """
    result = read(folder)
    target = out or (folder if folder.expanduser().is_dir() else folder.parent)
    if isinstance(result, TaskResult):
        for name in (name for name, value in saving.items() if value is not None):
            raise InputError(f"{opt(name)} is for the results of analyze and dif.", "Leave it out.")
        print(result)
        if out is not None:
            print(printable(f"\nSaved the results in {result.save(out)}"))
        return
    # A key that only the report needs may be missing from a damaged file.
    with reading(folder):
        if isinstance(result, BatchResult):
            saved = _write_batch(result, target.expanduser(), saving)
        else:
            saved = _write(result, target, saving)
    print(printable(f"Wrote the report in {saved}"))


def _write(result: ItemResult[Any], target: Path, saving: dict[str, Any]) -> Path:
    saved = result.save(target, **saving)
    for text in {each.text for each in result.notices if each.code == "figures_not_stored"}:
        print(text, "Any report that was saved with them stays as it is.")
    return saved


def _write_batch(batch: BatchResult, target: Path, saving: dict[str, Any]) -> Path:
    """A report for each analysis, and an index that leads to them."""
    opens = []
    for stored in batch.analyses["folder"]:
        # Only the last part counts, so that a stored name cannot lead out of the folder.
        name = stored and f"{batch.SUBFOLDER}/{Path(stored).name}"
        if name and isinstance(result := read(batch.folder / name), ItemResult):
            _write(result, target / name, saving)
        has_page = name and (target / name / DOCUMENTS["html"]).is_file()
        opens.append(name and f"{name}/{DOCUMENTS['html'] if has_page else 'items.csv'}")
    analyses = batch.analyses.with_columns(opens=pl.Series(opens, dtype=pl.String))
    writers = replace(batch, analyses=analyses).writers()
    if target.samefile(batch.folder):
        return write_folder(target, {"index.html": writers["index.html"]}, keep=True)
    return write_folder(target, writers)
