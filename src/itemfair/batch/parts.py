"""From the files of a specification to one study for each file, comparison and value of `by`."""

import glob
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from itemfair.api.load import load
from itemfair.arrays import Ints
from itemfair.batch.methods import check_distinct
from itemfair.batch.spec import AnalysesSpec, Values, with_paths
from itemfair.data.names import entries, natural, people, select_one
from itemfair.data.people.groups import left_out
from itemfair.data.people.where import rows_where
from itemfair.data.reading.archives import require_file
from itemfair.data.reading.codes import Declared, show
from itemfair.data.reading.column import Column
from itemfair.data.reading.layout import PeopleTable, read_people
from itemfair.data.source import as_json, file_hash
from itemfair.data.study import Study
from itemfair.errors import InputError, reaching
from itemfair.messages import Notice, info, opt

MAX_VALUES = 1_000


@dataclass(frozen=True)
class DataFile:
    """`comparisons` holds, by name, all the options of `load` for each comparison in this file."""

    name: str
    path: Path
    comparisons: Mapping[str, Values]


@dataclass(frozen=True)
class Part:
    """The `rows` of a file that have one `value` of `by`. Both are None for the whole file."""

    value: str | None
    rows: Ints | None
    options: Values


def list_files(spec: AnalysesSpec) -> list[DataFile]:
    found = [(path, entry) for entry in spec.files for path in _expand(spec, entry["path"])]
    folders = [path.parent.resolve() for path, _ in found]
    shared = os.path.commonpath(folders) if len({f.drive for f in folders}) == 1 else None
    files = []
    for (path, entry), folder in zip(found, folders, strict=True):
        name = ((folder.relative_to(shared) if shared else folder) / path.name).as_posix()
        merged = [_merge(spec, entry, comparison) for comparison in spec.comparisons or [{}]]
        check_distinct("comparisons", [title for title, _ in merged])
        files.append(DataFile(entry.get("name", name), path, dict(merged)))
    check_distinct("files", [file.name for file in files])
    return files


def _expand(spec: AnalysesSpec, pattern: str) -> list[Path]:
    path = spec.locate(pattern)
    with reaching(path):
        if glob.escape(pattern) == pattern or path.exists():
            return [path]
    names = glob.glob(str(Path(pattern).expanduser()), root_dir=spec.locate("."))  # noqa: PTH207
    if not names:
        raise InputError(f"{opt('files')}: no file matches {path}.", "Check the pattern.")
    return [spec.locate(name) for name in sorted(names, key=natural)]


def _merge(spec: AnalysesSpec, file: Values, comparison: Values) -> tuple[str, Values]:
    """A file or comparison overrides [load], except that all their filters apply."""
    if both := sorted((file.keys() & comparison.keys()) - {"name", "where"}):
        raise InputError(
            f"Both the file {file['path']} and a comparison set {both[0]}.", "Keep one."
        )
    options = {**spec.load, **file, **comparison}
    filters = [each["where"] for each in (spec.load, file, comparison) if each.get("where")]
    if len(filters) > 1:
        if not all(isinstance(each, str) for each in filters):
            raise InputError(f"{opt('where')} is set in two places.", 'Write text: "grade = 8".')
        options["where"] = " and ".join(filters)
    if "group" not in options:
        raise InputError(
            f"{opt('group')} is missing.", "Name the column under [load] or in each comparison."
        )
    focal, reference = (
        ", ".join(map(str, entries(options.get(k)))) for k in ("focal", "reference")
    )
    words = [
        "/".join(map(str, entries(options["group"]))) + ":",
        focal,
        reference and f"against {reference}",
    ]
    title = comparison.get("name", " ".join(filter(None, words)))
    options = {key: value for key, value in options.items() if key not in ("name", "path")}
    return title, with_paths(options, spec.locate)


class OpenFile:
    """A file that is read once, for all its comparisons and parts."""

    def __init__(self, file: DataFile) -> None:
        first = next(iter(file.comparisons.values()))
        require_file(file.path)
        self.path, self._hashes = file.path, dict[Path, str]()
        self.sha256 = self._hash(file.path)
        paths = {"source": file.path, **_files(first)}
        self.table, self._id, self._long_items = read_people(file.path, paths, first)

    def identity(self, part: Part) -> list[Any]:
        """All that decides the study of `part`, wherever its files lie."""
        others = [self._hash(path) for path in _files(part.options).values()]
        return [self.path.name, self.sha256, others, part.value, as_json(part.options)]

    def split(self, by: str | None, options: Values, notices: list[Notice]) -> Iterator[Part]:
        """A part for each value of `by` among the rows that pass the filter."""
        if by is None:
            yield Part(None, None, options)
            return
        table, where = self.table, options.get("where")
        missing = Declared.parse("missing", options.get("missing"), table.columns)

        def read(name: str, as_labels: bool) -> Column:
            column = table.column(name, as_labels=as_labels)
            return column.without(missing.codes(name, is_item=False))

        rows = np.arange(table.n_rows)
        if where:
            rows = np.flatnonzero(rows_where(where, table.columns, read))
        column = read(select_one("by", by, table.columns), as_labels=True)
        if n_blank := column.is_blank.sum():
            notices.append(left_out("blank_by", n_blank, f"of {table.name} whose {by} is blank"))
        rows = rows[~column.is_blank[rows]]
        column = column.take(rows)
        tally = column.tally()
        if not 0 < len(tally.values) <= MAX_VALUES:
            raise InputError(
                f"{opt('by')}: {column.name} has {len(tally.values):,} values among "
                f"{people(len(rows))}.",
                f"Name a column with 1 to {MAX_VALUES:,}.",
            )
        labels = column.labels(tally.values)
        in_order = rows[np.argsort(tally.index, kind="stable")]
        parts = np.split(in_order, np.cumsum(tally.counts)[:-1])
        for value, label, kept in zip(tally.values, labels, parts, strict=True):
            yield Part(label, kept, options | {"where": _narrowed(where, column.name, show(value))})

    def study(self, part: Part) -> Study:
        """What `load(path, **part.options)` gives, but for the rows outside the part."""
        table, options = self.table, {k: v for k, v in part.options.items() if k != "background"}
        if part.rows is not None:
            note = f"They are those of its {table.n_rows:,} who meet {options.pop('where')}."
            table = replace(
                table,
                cells={name: cells.gather(part.rows) for name, cells in table.cells.items()},
                n_rows=len(part.rows),
                not_given={name: mask[part.rows] for name, mask in table.not_given.items()},
                notices=[info("part", note, rows=table.n_rows), *table.notices],
                whole=table,
            )
        study = load(PeopleTable(table, self._id, self._long_items), **options)
        files = _files(part.options)
        source = replace(
            study.source,
            sha256=self.sha256,
            paths=tuple(str(path.resolve()) for path in (self.path, *files.values())),
            options=as_json(part.options),
            other_sha256={option: self._hash(path) for option, path in files.items()},
        )
        return replace(study, source=source)

    def _hash(self, path: Path) -> str:
        if path not in self._hashes:
            try:
                self._hashes[path] = file_hash(path)
            except OSError as error:
                raise InputError(
                    f"Cannot read {path}: {error.strerror}.", "Check the name."
                ) from error
        return self._hashes[path]


def _files(options: Values) -> dict[str, Path]:
    return {name: value for name, value in options.items() if isinstance(value, Path)}


def _narrowed(where: Any, column: str, value: str) -> Any:
    if not where or isinstance(where, Mapping):
        return {**(where or {}), column: value}
    name, value = (f'"{text}"' if "'" in text else f"'{text}'" for text in (column, value))
    return f"{where} and {name} = {value}"
