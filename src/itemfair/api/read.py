"""`itemfair.read`: a saved folder, as the result that it was."""

import os
from dataclasses import replace
from pathlib import Path

from itemfair.api.results.analysis import AnalysisResult
from itemfair.api.results.batch import BatchResult
from itemfair.api.results.dif import DifResult
from itemfair.api.results.item_result import ITEM_TEXT, Origin
from itemfair.api.results.simulation import (
    Plan,
    ReplicationResult,
    SimulationResult,
    TaskResult,
    ValidationResult,
)
from itemfair.data.source import file_hash
from itemfair.errors import reaching
from itemfair.execution import Failure
from itemfair.options import public
from itemfair.storage import reading as stored
from itemfair.storage.reading import Document

_RESULTS = "results.json"


@public
def read(folder: str | os.PathLike[str]) -> AnalysisResult | DifResult | BatchResult | TaskResult:
    """Read a folder that any version of itemfair saved. It needs no person data.

    Parameters
    ----------
    folder : str or path
        The folder, or the results.json in it.

    Returns
    -------
    AnalysisResult, DifResult, or the result of a batch or a simulation
        It has the tables, words and figures of the original, and nothing about single people. If
        the folder is too old to hold some figures, its `notices` say so.

    Raises
    ------
    InputError
        If the folder holds no results, they are damaged, or a later version wrote them.

    Examples
    --------
    >>> import tempfile
    >>> import itemfair
    >>> result = itemfair.dif(itemfair.simulate(n_items=10, seed=1), method="mh")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     again = itemfair.read(result.save(folder, report=False))
    >>> again.table.equals(result.table)
    True
    """
    path = Path(folder).expanduser().absolute()
    with reaching(path):
        path = path if path.name == _RESULTS and not path.is_dir() else path / _RESULTS
    with stored.reading(path):
        document = stored.read_document(path)
        if document["kind"] in ("analyze", "dif", "several"):
            return _item_result(document, path.parent)
        return _batch(document, path.parent) if document["kind"] == "run" else _tasks(document)


def _item_result(document: Document, folder: Path) -> AnalysisResult | DifResult:
    parts, texts = document.get("parts", [document]), folder / ITEM_TEXT
    item_text = stored.read_json(texts) if texts.is_file() else None
    origin = Origin(file_hash(folder / _RESULTS), len(parts), item_text)
    data, omnibus = (
        stored.study_summary(document["input"]),
        stored.optional_table(document, "omnibus"),
    )
    if parts[0]["kind"] == AnalysisResult.VERB:
        return AnalysisResult(
            tuple(map(stored.bias_comparison, parts)), data, omnibus, None, origin
        )
    return DifResult(tuple(map(stored.dif_comparison, parts)), data, omnibus, None, origin)


def _batch(document: Document, folder: Path) -> BatchResult:
    items, analyses = stored.table(document, "items"), stored.table(document, "analyses")
    notices = stored.notices(document["notices"])
    batch = BatchResult(items, analyses, document["settings"], notices, (), folder)
    failed = analyses.drop_nulls("error").select("error", *batch.labels).rows()
    failures = (Failure(message, ", ".join(filter(None, names))) for message, *names in failed)
    return replace(batch, failures=tuple(failures))


def _tasks(document: Document) -> TaskResult:
    shared = {
        "settings": document["settings"],
        "failures": tuple(map(Failure, document["failures"])),
    }
    match document["kind"]:
        case SimulationResult.KIND:
            return SimulationResult(stored.table(document, "rates"), **shared)
        case ValidationResult.KIND:
            return ValidationResult(stored.table(document, "grid"), **shared)
        case ReplicationResult.KIND:
            tables = (stored.table(document, name) for name in ReplicationResult.TABLES)
            return ReplicationResult(*tables, **shared)
        case Plan.KIND:
            answer = {name: document[name] for name in ("n_reference", "n_focal", "power", "error")}
            return Plan(table=stored.table(document, "trials"), **answer, **shared)
    raise ValueError(f"its kind is {document['kind']!r}")
