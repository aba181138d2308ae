"""One analysis of a batch: done on any worker, and kept in its own folder as it ends.

The folder's record names the key of all that went into it, so the folder is the checkpoint.
"""

import codecs
import hashlib
import json
import re
import tempfile
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from itemfair.arrays import Ints
from itemfair.batch.methods import Analysis
from itemfair.data.study import Study
from itemfair.errors import InputError
from itemfair.execution import pack
from itemfair.results.comparison import AXES
from itemfair.storage.folder import MANIFEST, check_folder, write_folder

RECORD = ".itemfair-analysis.json"
_PEOPLE = "*matching.csv"

Files = dict[str, bytes]
Record = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """All that a worker needs: the scored `study`, and the bytes of the files that `save` names.

    `rows` are the places in the data file of the rows that the study was made from.
    """

    study: Study
    method: Analysis
    save: Mapping[str, Any]
    attached: Mapping[str, bytes]
    rows: Ints | None


def do_job(job: Job) -> tuple[Record, Files]:
    """The item table and a few facts, and the content of every file of the result."""
    result = job.method.apply(job.study)
    with tempfile.TemporaryDirectory() as scratch:
        save = dict(job.save)
        for option, content in job.attached.items():
            save[option] = Path(scratch, f"{option}-file", Path(save[option]).name)
            save[option].parent.mkdir()
            save[option].write_bytes(content)
        folder = Path(scratch, "result")
        result.save(folder, **save)
        if job.rows is not None:
            for path in folder.glob(_PEOPLE):
                _count_rows_as_in_file(path, job.rows)
        files = {p.name: p.read_bytes() for p in sorted(folder.iterdir()) if p.name != MANIFEST}
    decisions = pl.concat(each.decisions for each in result.comparisons)
    flagged = decisions.filter("flagged")["item"].unique(maintain_order=True)
    facts = {
        "people": job.study.n_persons,
        "items": len(job.study.items),
        "flagged": len(flagged),
        "undecided": result.long_table.filter(action="undecided")["item"].n_unique(),
        "flagged_items": ", ".join(flagged),
        "anchors_in_doubt": result.anchors_in_doubt,
    }
    reference = pl.lit(job.study.reference).alias("reference")
    scale = ["scale"] * bool(job.study.scales)
    table = result.long_table.select(*scale, "method", reference, "focal", pl.exclude(AXES))
    return {"facts": facts, "table": pack(table)}, files


def _count_rows_as_in_file(path: Path, rows: Ints) -> None:
    content = path.read_bytes()
    table = pl.read_csv(content, infer_schema=False)
    in_file = pl.Series(rows + 1).gather(table["row"].cast(pl.Int64) - 1)
    table.with_columns(row=in_file).write_csv(path, include_bom=content[:3] == codecs.BOM_UTF8)


def folder_name(labels: Iterable[str | None]) -> str:
    """Plain letters from the labels, and a hash that keeps apart those that then look alike."""
    texts = [label for label in labels if label is not None]
    plain = [unicodedata.normalize("NFKD", text).encode("ascii", "ignore") for text in texts]
    words = [re.sub("[^a-z0-9]+", "-", text.decode().lower())[:20].strip("-") for text in plain]
    return "_".join([*filter(None, words), hashlib.sha256(ascii(texts).encode()).hexdigest()[:8]])


def keep(folder: Path, record: Record, files: Files, inputs: Iterable[str]) -> None:
    files = {**files, RECORD: json.dumps(record).encode()}
    writers = {name: partial(Path.write_bytes, data=content) for name, content in files.items()}
    write_folder(folder, writers, inputs=inputs)


def read_record(folder: Path) -> Record | None:
    """None unless the folder has a record that is as itemfair wrote it."""
    with suppress(InputError, OSError, ValueError):
        check_folder(folder, [RECORD])
        return json.loads((folder / RECORD).read_bytes())
    return None


def kept(folder: Path, key: str) -> Record | None:
    record = read_record(folder)
    if record is None or record["key"] != key:
        return None
    return record if all((folder / name).is_file() for name in record["files"]) else None


def discard(folder: Path, inputs: Iterable[str]) -> None:
    """Remove what itemfair wrote in `folder`. A file that someone added or edited stays."""
    with suppress(InputError, OSError):
        write_folder(folder, {}, inputs=inputs)
        (folder / MANIFEST).unlink()
        folder.rmdir()
