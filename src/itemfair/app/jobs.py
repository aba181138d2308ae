"""The calls to the library, which run in the worker process."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import polars as pl

import itemfair
from itemfair.api.results.item_result import describe_run
from itemfair.app.fields import as_label
from itemfair.attribution.attribute import balance_for
from itemfair.batch.record import analysis_spec, spec_text
from itemfair.data.reading.item_text import read_item_text
from itemfair.data.reading.preview import Preview, preview
from itemfair.data.reading.readers import sheet_names
from itemfair.data.study import Study
from itemfair.messages import sentences
from itemfair.report.blocks import Block
from itemfair.report.document import Section
from itemfair.report.text.balance import describe_balance
from itemfair.report.text.overview import overview
from itemfair.report.text.phrases import comparison
from itemfair.results.study import StudySummary
from itemfair.simulation.demo import COVARIATES, GROUP, SIMULATED, demo_study
from itemfair.storage.files import csv_writer
from itemfair.storage.rerun import command_line, python_code

DEMO_FILE = "simulated_responses.csv"
ARCHIVE, SPECIFICATION = "itemfair-results.zip", "analysis.toml"

Values = dict[str, Any]
Say = Callable[[str], None]
Job = Callable[[Say], Any]
"""Work that can be pickled. It gets a function with which to say what it is doing."""


@dataclass(frozen=True)
class Reading:
    file: Path
    is_demo: bool
    options: Values


@dataclass(frozen=True)
class Setup:
    """All that the data check and the balance depend on."""

    reading: Reading
    roles: Values
    verb: str
    balancing: Values


@dataclass(frozen=True)
class Submission:
    setup: Setup
    testing: Values
    saving: Values


@dataclass(frozen=True)
class Opened:
    preview: Preview
    sheets: list[str]


@dataclass(frozen=True)
class BalanceCheck:
    """`figures` holds the SVG of each of the section's plots by its title."""

    section: Section
    problems: tuple[str, ...]
    figures: dict[str, bytes]


@dataclass(frozen=True)
class Checked:
    check: tuple[str, ...]
    balances: list[BalanceCheck]


@dataclass(frozen=True)
class Finished:
    """`files` are the downloads by name, and `reports` names those that are pages, by title."""

    files: dict[str, Path]
    reports: dict[str, str]
    overview: list[Block]
    command: str | None
    python: str


def write_demo(path: Path, say: Say) -> Values:
    """Write the simulated example, and return the choices that suit it."""
    say("Simulating the example")
    study = demo_study()
    csv_writer(study.to_frame().cast({pl.Float64: pl.Int8}))(path)
    return {"items": list(study.items), "group": GROUP, "covariates": list(COVARIATES)}


def open_file(reading: Reading, say: Say) -> Opened:
    say(f"Reading {reading.file.name}")
    return Opened(preview(reading.file, **reading.options), sheet_names(reading.file))


def check(setup: Setup, say: Say) -> Checked:
    study = _load(setup, say)
    pairs = map(study.comparison, study.labels[1:]) if setup.verb == "analyze" else ()
    balances = [_balance(pair, setup.balancing, say) for pair in pairs]
    return Checked(sentences(study.notices, as_label), balances)


def run(request: Submission, folder: Path, say: Say) -> Finished:
    setup = request.setup
    study = _load(setup, say)
    read_item_text(request.saving.get("item_text"), study.items)
    say(f"Testing {len(study.items):,} items")
    settings = setup.balancing | request.testing
    result = getattr(itemfair, setup.verb)(study, **settings)
    say("Writing the report")
    saved = result.save(folder / "results", **request.saving)
    again = describe_run(setup.verb, result.data, settings, request.saving)
    spec = analysis_spec(setup.verb, setup.reading.file.name, *again.given)
    (saved / SPECIFICATION).write_text(spec_text(spec), encoding="utf-8", newline="\n")
    files = {path.name: path for path in sorted(saved.glob("[!.]*"))}
    shutil.make_archive(str((folder / ARCHIVE).with_suffix("")), "zip", saved)
    files[ARCHIVE] = folder / ARCHIVE
    if setup.reading.is_demo:
        files[DEMO_FILE] = setup.reading.file
    blocks = overview(result.comparisons, result.omnibus, as_label) if result.axes else []
    return Finished(files, result.pages(), blocks, command_line(again), python_code(again))


def _load(setup: Setup, say: Say) -> Study:
    reading = setup.reading
    say(f"Checking {reading.file.name}")
    study = itemfair.load(reading.file, **setup.roles, **reading.options)
    return replace(study, notices=(SIMULATED, *study.notices)) if reading.is_demo else study


def _balance(study: Study, balancing: Values, say: Say) -> BalanceCheck:
    """The design that `analyze` will use, made without a look at the items."""
    from itemfair.report.plots.figures import image
    from itemfair.report.sections import balance_section

    data, options = StudySummary.of(study), cast(Any, dict(balancing))
    say(f"Balancing {comparison(data)}")
    balance = balance_for(options.pop("procedure"), study, options).balance
    section = balance_section(data, balance)
    figures = {f"{plot.title}. {plot.note}": image(plot.draw(), "svg") for plot in section.plots}
    paragraphs = [describe_balance(data, balance), *sentences(balance.notices, as_label)]
    words = Section(comparison(data), paragraphs, tables=section.tables)
    return BalanceCheck(words, sentences(balance.problems, as_label), figures)
