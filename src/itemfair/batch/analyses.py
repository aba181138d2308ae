"""Run every analysis of a specification, and combine their tables."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import polars as pl

from itemfair.api.results.batch import BatchResult
from itemfair.batch.job import Job, Record, discard, do_job, folder_name, keep, kept, read_record
from itemfair.batch.parts import DataFile, OpenFile, Part, list_files
from itemfair.batch.spec import AnalysesSpec, with_paths
from itemfair.data.source import as_json, file_hash
from itemfair.errors import InputError
from itemfair.execution import Execution, Failure, TasksFailed, as_finished, task_key, unpack
from itemfair.messages import Notice
from itemfair.report.formats.writers import DOCUMENTS, choose_formats
from itemfair.storage.folder import check_folder, write_folder

_FACTS = {
    **dict.fromkeys(("people", "items", "flagged", "undecided"), pl.Int64),
    "flagged_items": pl.String,
    "anchors_in_doubt": pl.Boolean,
    **dict.fromkeys(("folder", "opens", "error"), pl.String),
}


class _Labels(NamedTuple):
    """A failure before the file was split, or a study was made, has no later labels."""

    file: str
    value: str | None = None
    comparison: str | None = None
    analysis: str | None = None


@dataclass
class _Batch:
    """`outcomes` is in the order of the specification, and None for a job under way."""

    spec: AnalysesSpec
    folder: Path
    outcomes: dict[_Labels, Record | Failure | None] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)
    resumed: int = 0

    def __post_init__(self) -> None:
        self.files, self.methods = list_files(self.spec), self.spec.methods
        self.save = save = with_paths(self.spec.save, self.spec.locate)
        choose_formats(**save)
        paths = {option: path for option, path in save.items() if isinstance(path, Path)}
        try:
            self.attached = {option: path.read_bytes() for option, path in paths.items()}
        except OSError as error:
            raise InputError(
                f"save: cannot read {error.filename}: {error.strerror}.", "Check the name."
            ) from error
        self.saving = [as_json(save), [file_hash(path) for path in paths.values()]]
        tables = [save, *(options for f in self.files for options in f.comparisons.values())]
        others = [value for table in tables for value in table.values() if isinstance(value, Path)]
        self.inputs = sorted({str(path) for path in (*others, *(f.path for f in self.files))})

    def folder_of(self, labels: _Labels) -> Path:
        return self.folder / BatchResult.SUBFOLDER / folder_name(labels)

    def without_folders(self, message: str) -> str:
        """A saved message, like a report, shows the names of files and not where they lie."""
        for path in sorted([*self.inputs, str(self.folder)], key=len, reverse=True):
            if Path(path).name:
                message = message.replace(path, Path(path).name)
        return message

    def jobs(self) -> Iterator[tuple[tuple[_Labels, str], Job]]:
        """The jobs still to do, made one file at a time so that only one is in memory."""
        for file in self.files:
            try:
                yield from self._jobs_of_file(file)
            except Exception as error:
                self.outcomes[_Labels(file.name)] = Failure.of(error)

    def _jobs_of_file(self, file: DataFile) -> Iterator[tuple[tuple[_Labels, str], Job]]:
        opened = OpenFile(file)
        for comparison, options in file.comparisons.items():
            try:
                parts = list(opened.split(self.spec.by, options, self.notices))
            except Exception as error:
                self.outcomes[_Labels(file.name, None, comparison)] = Failure.of(error)
                continue
            for part in parts:
                yield from self._jobs_of(opened, part, _Labels(file.name, part.value, comparison))

    def _jobs_of(
        self, opened: OpenFile, part: Part, shared: _Labels
    ) -> Iterator[tuple[tuple[_Labels, str], Job]]:
        study, failure = None, None
        for method in self.methods:
            labels = shared._replace(analysis=method.name)
            self.outcomes[labels] = failure
            if failure is not None:
                continue
            try:
                call = method.verb, method.options, method.spec_format
                key = task_key(opened.identity(part), *call, self.saving)
                if record := kept(self.folder_of(labels), key):
                    self.outcomes[labels] = record
                    self.resumed += 1
                    continue
                study = study or opened.study(part)
            except Exception as error:
                self.outcomes[labels] = failure = Failure.of(error)
                continue
            yield (labels, key), Job(study, method, self.save, self.attached, part.rows)

    def finish(self, labels: _Labels, key: str, outcome: tuple[Record, dict] | Failure) -> None:
        if isinstance(outcome, Failure):
            self.outcomes[labels] = outcome
            return
        facts, files = outcome
        record = {"key": key, "file": labels.file, "files": list(files), **facts}
        try:
            keep(self.folder_of(labels), record, files, self.inputs)
            self.outcomes[labels] = record
        except InputError as error:
            self.outcomes[labels] = Failure.of(error)

    def discard_outdated(self) -> None:
        """The results of a file that could not be read stay, in case it comes back unchanged."""
        current = {self.folder_of(k) for k, v in self.outcomes.items() if isinstance(v, dict)}
        for folder in (self.folder / BatchResult.SUBFOLDER).iterdir():
            record = None if folder in current or folder.is_symlink() else read_record(folder)
            if record is not None and _Labels(record["file"]) not in self.outcomes:
                discard(folder, self.inputs)


def run_analyses(spec: AnalysesSpec, folder: Path, execution: Execution) -> BatchResult:
    batch = _Batch(spec, folder)
    check_folder(folder, BatchResult.FILES, inputs=batch.inputs)
    with closing(as_finished(do_job, batch.jobs(), execution)) as finished:
        for (labels, key), outcome in finished:
            batch.finish(labels, key, outcome)
            waiting = sum(each is None for each in batch.outcomes.values())
            execution.report(len(batch.outcomes) - waiting, len(batch.outcomes))
    execution.report(len(batch.outcomes), len(batch.outcomes))
    failures = [
        outcome.named(", ".join(filter(None, labels)))
        for labels, outcome in batch.outcomes.items()
        if isinstance(outcome, Failure)
    ]
    if len(failures) == len(batch.outcomes):
        if all(failure.is_input for failure in failures):
            raise InputError(f"No analysis could run. {failures[0]}", "")
        raise TasksFailed(failures)
    result = _combine(batch, failures)
    write_folder(folder, result.writers(), inputs=batch.inputs)
    batch.discard_outdated()
    return result


def _settings(spec: AnalysesSpec) -> dict[str, object]:
    """The specification for results.json, with bare file names."""

    def bare(entry: object) -> object:
        if isinstance(entry, list):
            return [bare(each) for each in entry]
        return with_paths(entry, lambda p: Path(p).name) if isinstance(entry, dict) else entry

    return {key: bare(entry) for key, entry in spec.model_dump(exclude={"out"}).items()}


def _combine(batch: _Batch, failures: list[Failure]) -> BatchResult:
    records = {k: v for k, v in batch.outcomes.items() if isinstance(v, dict)}
    tables = {labels: unpack(record["table"]) for labels, record in records.items()}
    taken = {*_Labels._fields, *_FACTS, *(name for t in tables.values() for name in t.columns)}
    by = batch.spec.by
    names = {name: name for name in _Labels._fields if by or name != "value"}
    if by:
        names["value"] = f"by_{by}" if by in taken else by

    def named(labels: _Labels) -> dict[str, str | None]:
        return {name: getattr(labels, key) for key, name in names.items()}

    rows = []
    for labels, outcome in batch.outcomes.items():
        if isinstance(outcome, Failure):
            rows.append(named(labels) | {"error": batch.without_folders(outcome.message)})
            continue
        record, folder = records[labels], f"{BatchResult.SUBFOLDER}/{batch.folder_of(labels).name}"
        has_page = (batch.folder / folder / DOCUMENTS["html"]).is_file()
        page = DOCUMENTS["html"] if has_page else "items.csv"
        places = {"folder": folder, "opens": f"{folder}/{page}"}
        rows.append(named(labels) | record["facts"] | places)
    labelled = [
        table.select(*(pl.lit(v, pl.String).alias(k) for k, v in named(labels).items()), pl.all())
        for labels, table in tables.items()
    ]
    return BatchResult(
        table=pl.concat(labelled, how="diagonal_relaxed"),
        analyses=pl.from_dicts(rows, dict.fromkeys(names.values(), pl.String) | _FACTS),
        settings=_settings(batch.spec),
        notices=tuple(dict.fromkeys(batch.notices)),
        failures=tuple(failures),
        resumed=batch.resumed,
        folder=batch.folder,
    )
