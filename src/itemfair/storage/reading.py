"""Read results.json back, in any format version, as the records that were saved."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import itemfair
from itemfair.arrays import Floats
from itemfair.errors import InputError
from itemfair.matching.balance import Balance, Overlap
from itemfair.messages import Mention, Notice
from itemfair.results.comparison import BiasComparison, DifComparison, MethodDescription
from itemfair.results.figures import ItemFigures, OptionShares, Profiles
from itemfair.results.study import StudySummary
from itemfair.results.test_level import Estimate, PassRates, TestLevel
from itemfair.storage import format_1
from itemfair.storage.files import RESULTS, RESULTS_FORMAT

Document = dict[str, Any]

_TYPES = {str(each): each for each in (pl.Float64, pl.Int64, pl.UInt32, pl.Boolean, pl.String)}


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Blame `path` for content that is not as itemfair writes it."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(
            f"Cannot read {error.filename}: {error.strerror}.",
            "Name a folder that itemfair saved, with all its files.",
        ) from error
    except (ValueError, LookupError, TypeError, AttributeError, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"{path} is not as itemfair wrote it ({type(error).__name__}: {error}).",
            "Restore the file, or run the analysis again.",
        ) from error


def read_json(path: Path) -> Document:
    return json.loads(path.read_text(encoding="utf-8-sig"))


def read_document(path: Path) -> Document:
    """The content of a results.json, migrated to the current format."""
    document = read_json(path)
    if document["format"] != RESULTS:
        raise ValueError(f"its format is {document['format']!r}")
    if (version := document["format_version"]) not in range(1, RESULTS_FORMAT + 1):
        raise InputError(
            f"{path} has format {version!r}, and itemfair {itemfair.__version__} reads up to "
            f"format {RESULTS_FORMAT}.",
            "Upgrade itemfair.",
        )
    return format_1.migrate(document, path.parent) if version == 1 else document


def table(document: Document, name: str) -> pl.DataFrame:
    def column(title: str, kind: str) -> pl.Series:
        cells = [row[title] for row in document[name]]
        if kind == "Float64":
            cells = [None if cell is None else float(cell) for cell in cells]
        return pl.Series(title, cells, _TYPES.get(kind))

    return pl.DataFrame([column(*each) for each in document["types"][name].items()])


def optional_table(document: Document, name: str) -> pl.DataFrame | None:
    return None if document.get(name) is None else table(document, name)


def notices(stored: list[Document]) -> tuple[Notice, ...]:
    def notice(code: str, severity: Any, parts: list, items: list, values: dict) -> Notice:
        message = tuple(part if isinstance(part, str) else Mention(*part) for part in parts)
        return Notice(code, severity, message, tuple(items), values)

    return tuple(notice(**each) for each in stored)


def study_summary(stored: Document) -> StudySummary:
    found = {key.name: stored[key.name] for key in fields(StudySummary) if key.name in stored}
    return StudySummary(**_tuples(found | {"notices": notices(stored["notices"])}))


def dif_comparison(document: Document) -> DifComparison:
    return DifComparison(**_shared(document), unstable=tuple(document["unstable"]))


def bias_comparison(document: Document) -> BiasComparison:
    shared, histograms = _shared(document), document["histograms"]
    overlap = {name: pair and _numbers(pair) for name, pair in document["overlap"].items()}
    balance = Balance(
        shared["settings"],
        table(document, "balance"),
        Overlap(**overlap),
        document["n_sets"],
        notices(document["notices"]["balance"]),
        notices(document["notices"]["balance_problems"]),
        histograms and (_array(histograms[0]), _array(histograms[1])),
    )
    level = document["test_level"] and _test_level(document["test_level"])
    return BiasComparison(
        **shared, balance=balance, summary=table(document, "summary"), test_level=level
    )


def _shared(document: Document) -> dict[str, Any]:
    settings, figures = dict(document["settings"]), document["figures"]
    if settings.get("anchors"):
        settings["anchors"] = tuple(settings["anchors"])
    if settings.get("caliper"):
        settings["caliper"] = math.inf if settings["caliper"] == "inf" else settings["caliper"]
    return {
        "study": study_summary(document["input"]),
        "method": MethodDescription(**_tuples(document["method"])),
        "settings": settings,
        "table": table(document, "items"),
        "history": optional_table(document, "history"),
        "bundles": optional_table(document, "bundles"),
        "groups": optional_table(document, "groups"),
        "camps": optional_table(document, "camps"),
        "anchors": tuple(document["anchors"]),
        "anchors_in_doubt": document["anchors_in_doubt"],
        "remarks": notices(document["notices"]["remarks"]),
        "notices": notices(document["notices"]["others"]),
        "make_figures": figures and _Constant(_figures(figures)),
        "version": document["analysed_with"],
    }


class _Constant:
    """Unlike a lambda, it can be pickled with its result."""

    def __init__(self, figures: ItemFigures) -> None:
        self._figures = figures

    def __call__(self) -> ItemFigures:
        return self._figures


def _figures(stored: Document) -> ItemFigures:
    profiles: Document = {
        k: _array(v) if isinstance(v, list) else v for k, v in stored["profiles"].items()
    }
    answers = tuple(
        each and OptionShares(tuple(each["options"]), tuple(each["key"]), _array(each["shares"]))
        for each in stored["answers"]
    )
    ranges, totals = tuple(map(tuple, stored["ranges"])), _array(stored["totals"])
    return ItemFigures(Profiles(**profiles), ranges, answers, totals, stored["n_summed"])


def _test_level(stored: Document) -> TestLevel:
    found: dict[str, Any] = {
        name: Estimate(*_numbers(value.values())) if isinstance(value, dict) else _number(value)
        for name, value in stored.items()
        if name != "pass_rates"
    }
    rates = stored["pass_rates"]
    return TestLevel(**found, pass_rates=rates and PassRates(**_tuples(rates)))


def _tuples(stored: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in stored.items()}


def _number(value: Any) -> Any:
    return math.nan if value is None else float(value) if isinstance(value, str) else value


def _numbers(values: Any) -> Any:
    return tuple(map(_number, values))


def _array(nested: list) -> Floats:
    return np.array(nested, dtype=float)
