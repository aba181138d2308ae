"""The calls to the library, which run in the worker process."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

import itemfair
from itemfair.api.several import AgreementResult, GroupsResult
from itemfair.app.worker import Say
from itemfair.attribution.attribute import balance_for
from itemfair.batch.record import analysis_spec, spec_text
from itemfair.data.reading.item_text import read_item_text
from itemfair.data.reading.preview import Preview, preview, sheet_names
from itemfair.data.study import Study
from itemfair.detection.methods import find_method
from itemfair.matching.options import BalanceOptions
from itemfair.report.blocks import Block
from itemfair.report.document import Section
from itemfair.report.formats.writers import DOCUMENTS
from itemfair.report.text.phrases import comparison
from itemfair.storage.files import csv_writer
from itemfair.storage.rerun import Run, command_line, python_code

DEMO_FILE = "simulated_responses.csv"
SIMULATED = "These data are simulated. No real person took this test."
ARCHIVE, SPECIFICATION = "itemfair-results.zip", "analysis.toml"

Options = dict[str, Any]


@dataclass(frozen=True)
class Reading:
    file: Path
    is_demo: bool
    options: Options


@dataclass(frozen=True)
class Setup:
    """All that the data check and the balance depend on."""

    reading: Reading
    roles: Options
    verb: str
    balancing: Options


@dataclass(frozen=True)
class Submission:
    setup: Setup
    testing: Options
    saving: Options


@dataclass(frozen=True)
class Opened:
    preview: Preview
    sheets: list[str]


@dataclass(frozen=True)
class Balance:
    """`figures` holds the SVG of each of the section's plots by its title."""

    section: Section
    problems: tuple[str, ...]
    figures: dict[str, bytes]


@dataclass(frozen=True)
class Checked:
    check: tuple[str, ...]
    balances: list[Balance]


@dataclass(frozen=True)
class Finished:
    """`files` are the downloads by name, and `reports` names those that are pages, by title."""

    files: dict[str, Path]
    reports: dict[str, str]
    overview: list[Block]
    command: str | None
    python: str


def write_demo(path: Path, say: Say) -> Options:
    """Write the simulated example, and return the choices that suit it."""
    from itemfair.simulation.demo import COVARIATES, GROUP, demo_study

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
    return Checked(study.check, [_balance(pair, setup.balancing, say) for pair in pairs])


def run(request: Submission, folder: Path, say: Say) -> Finished:
    setup = request.setup
    study = _load(setup, say)
    read_item_text(request.saving.get("item_text"), study.items)
    say(f"Testing {len(study.items):,} items")
    settings = setup.balancing | request.testing
    result = getattr(itemfair, setup.verb)(study, **settings)
    say("Writing the report")
    saved = result.save(folder / "results", **request.saving)
    again = Run.of(setup.verb, study.source, settings, **request.saving)
    spec = analysis_spec(
        again.verb, setup.reading.file.name, again.options, again.settings, again.saving
    )
    (saved / SPECIFICATION).write_text(spec_text(spec), encoding="utf-8", newline="\n")
    files = {path.name: path for path in sorted(saved.glob("[!.]*"))}
    shutil.make_archive(str((folder / ARCHIVE).with_suffix("")), "zip", saved)
    files[ARCHIVE] = folder / ARCHIVE
    if setup.reading.is_demo:
        files[DEMO_FILE] = setup.reading.file
    page = DOCUMENTS["html"]
    reports, overview = {"Report": page}, []
    if isinstance(result, GroupsResult | AgreementResult):
        pages = [name for name in files if name.endswith(f"-{page}")]
        pages.sort(key=lambda name: int(name.partition("-")[0]))
        titles = [
            comparison(part.study) if isinstance(result, GroupsResult) else find_method(name).title
            for name, part in result.results.items()
        ]
        reports, overview = dict(zip(titles, pages, strict=True)), result.blocks()[1:]
    return Finished(files, reports, overview, command_line(again), python_code(again))


def _load(setup: Setup, say: Say) -> Study:
    reading = setup.reading
    say(f"Checking {reading.file.name}")
    study = itemfair.load(reading.file, **setup.roles, **reading.options)
    return replace(study, check=(SIMULATED, *study.check)) if reading.is_demo else study


def _balance(study: Study, balancing: Options, say: Say) -> Balance:
    """The design that `analyze` will use, made without a look at the items."""
    from itemfair.report.plots.figures import image
    from itemfair.report.sections import balance_section

    say(f"Balancing {comparison(study)}")
    options = dict(balancing)
    design = balance_for(options.pop("procedure", "latent"), study, BalanceOptions(**options))
    section = balance_section(study, design)
    figures = {f"{plot.title}. {plot.note}": image(plot.draw(), "svg") for plot in section.plots}
    paragraphs = [text for text in section.paragraphs if text not in design.problems]
    words = Section(comparison(study), [*paragraphs, *design.notes], tables=section.tables)
    return Balance(words, design.problems, figures)
