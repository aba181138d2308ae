"""From format 1 of results.json to format 2.

Format 1 has sentences where format 2 has notices, and holds no column types and no figures. The
phrases that are sought here are those that it was written with, and must never be reworded. For
the same reason format_1_methods.json keeps the methods' descriptions of that time.
"""

import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from itemfair.data.names import listing
from itemfair.messages import Notice, info, warning
from itemfair.results.comparison import untestable

Document = dict[str, Any]

_NOT_FILES = ("the data frame", "simulated data")
_PURIFIED = ("Purification settled", "In the second stage")
_CONTRASTS = {
    "dif_explained": "DIF, but no bias once the groups are balanced",
    "dif_unconfirmed": "DIF that the balanced comparison neither confirms as bias nor rules out",
}
_DESIGN = {
    "weights": r"^Weights come from ",
    "strata": r" gives ([\d,]+) strat(?:um|a)\.$",
    "clusters": r" gives ([\d,]+) clusters?\.$",
    "replicates": r"^Standard errors come from (\d+) replicate weights",
}
_NAMED_TYPES = {
    "String": "item bundle focal reference favours dif_favours raw_favours size bias_kind "
    "ets_class effect_group covariate term file comparison analysis flagged_items folder opens",
    "Boolean": "flagged dif agree in_model",
    "Int64": "stage",
}
_BALANCE_COLUMNS = ["covariate", "term", "in_model"] + [
    f"{measure}_{stage}"
    for stage in ("before", "after")
    for measure in ("mean_reference", "mean_focal", "smd", "variance_ratio")
]
_TABLES = "items bundles history summary balance omnibus analyses rates trials grid contrasts"
_SHIFTED = r" scored (from 0 in the order |.* in the data)"
_FROM_ZERO = info(
    "counted_from_zero",
    "In these results, totals and any cut score count each item from 0 in steps of 1. A new run "
    "takes and gives them in the file's own points.",
)
_NO_FIGURES = warning(
    "figures_not_stored",
    "These results were saved in format 1, which holds no item curves, answer shares or propensity "
    "scores, so the figures of those are left out. Run the analysis again to get them.",
)


def migrate(document: Document, folder: Path) -> Document:
    kind = document["kind"]
    names = [*_TABLES.split(), "table1", "table2", "table3"]
    tables = {name: rows for name in names if isinstance(rows := document.get(name), list)}
    added: Document = {"types": {name: _types(name, rows) for name, rows in tables.items()}}
    if kind == "run":
        added["notices"] = _stored(info("format_1", text) for text in document["notes"])
    if "input" in document:
        added["input"] = _input(document)
    if kind in ("analyze", "dif"):
        added |= _comparison(document)
    if kind == "several":
        added["parts"] = [_part(folder, k + 1, name) for k, name in enumerate(document["settings"])]
    return document | added


def _part(folder: Path, number: int, name: str) -> Document:
    prefix = f"{number}-{re.sub(r'[^A-Za-z0-9]+', '-', name)[:30]}-".replace("--", "-")
    return migrate(json.loads((folder / f"{prefix}results.json").read_bytes()), folder)


def _types(table: str, rows: list[Document]) -> dict[str, str]:
    named = {name: kind for kind, names in _NAMED_TYPES.items() for name in names.split()}
    if table == "analyses":
        named |= {"flagged": "Int64", "error": "String"}

    def kind(name: str) -> str:
        found = {type(row[name]) for row in rows if row[name] not in (None, "inf", "-inf")}
        by_value = {str: "String", float: "Float64", bool: "Boolean", int: "Int64"}
        return next((v for k, v in by_value.items() if k in found), named.get(name, "Float64"))

    return {name: kind(name) for name in (rows[0] if rows else _BALANCE_COLUMNS)}


def _input(document: Document) -> Document:
    stored, design = document["input"], {}
    for part, pattern in _DESIGN.items():
        for found in filter(None, (re.search(pattern, line) for line in stored["data_check"])):
            design[part] = int(found[1].replace(",", "")) if found.groups() else 1
    check = [info("format_1", line) for line in stored["data_check"]]
    check += [_FROM_ZERO] * any(re.search(_SHIFTED, line) for line in stored["data_check"])
    return stored | {
        "is_file": stored["name"] not in _NOT_FILES,
        "items": list(dict.fromkeys(row["item"] for row in document["items"])),
        "covariates": list(dict.fromkeys(row["covariate"] for row in document.get("balance", ()))),
        "design": design,
        "notices": _stored(check),
    }


def _comparison(document: Document) -> Document:
    rows, others = document["items"], []
    for code, phrase in _CONTRASTS.items():
        if items := [row["item"] for row in rows if phrase in row["note"]]:
            others.append(info(code, f"{phrase}: {listing(items)}.", items))
    reasons = {
        row["item"]: row["note"].removeprefix("untestable: ")
        for row in rows
        if row.get("verdict") == "untestable" or row.get("flagged", False) is None
    }
    remarks = [
        info("purified", text) if text.startswith(_PURIFIED) else warning("format_1", text)
        for text in document["remarks"]
    ]
    problems = [warning("format_1", text) for text in document.get("balance_problems", ())]
    notices = {
        "remarks": _stored(remarks),
        "others": _stored([*others, *untestable(reasons), _NO_FIGURES]),
        "balance": [],
        "balance_problems": _stored(problems),
    }
    absent = dict.fromkeys(("scale", "figures", "histograms", "n_sets"))
    version = document["itemfair_version"]
    return {"analysed_with": version, "method": _method(document), "notices": notices, **absent}


def _method(document: Document) -> Document:
    settings, rows = document["settings"], document["items"]
    name = settings.get("method") or settings["procedure"]
    if name == "mh" and "test" in rows[0]:
        name += ", ordinal" if all(row["test"] == "Mantel" for row in rows) else ", mixed"
    elif name == "logistic" and "model" in rows[0]:
        name += ", ordinal"
    return json.loads(Path(__file__).with_name("format_1_methods.json").read_bytes())[name]


def _stored(notices: Iterable[Notice]) -> list[Document]:
    return [dict(vars(notice)) for notice in notices]
